//! Files that are replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::runtime::lock;

/// A file being written. Until [`commit`](Self::commit), an old file of that name stays as it
/// was, whatever happens. Pipes and devices, which cannot be replaced, are written directly.
#[derive(Debug)]
pub struct OutputFile(Sink);

/// The temporary file is created at the first write, so that a process killed before then leaves none.
#[derive(Debug)]
enum Sink {
    Direct(File),
    Replacing { temp_file: Option<TempFile>, target: PathBuf },
}

impl OutputFile {
    /// Checks that `path` is writable, so that an invalid one fails before any long work.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        match File::options().append(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() || is_descriptor(path) => {
                return Ok(Self(Sink::Direct(file)));
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ if path.to_string_lossy().ends_with(std::path::is_separator) => {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            _ => {}
        }
        // The file that a link points to is replaced, not the link.
        let target = resolve_links(path)?;
        TempFile::create(&target)?;
        Ok(Self(Sink::Replacing { temp_file: None, target }))
    }

    /// Checks that the file system has room for `bytes`, so that a full one fails before any work, with
    /// `ErrorKind::StorageFull`.
    pub fn check_free_space(&self, bytes: u64) -> io::Result<()> {
        let Sink::Replacing { target, .. } = &self.0 else { return Ok(()) };
        let free_bytes = get_free_bytes(get_directory(target)).filter(|&free| free < bytes);
        let Some(free_bytes) = free_bytes else { return Ok(()) };
        let [needed, free] = [bytes, free_bytes].map(|it| bytesize::ByteSize(it).display().si());
        let message =
            format!("not enough space: the file needs at least {needed}, and {free} is free");
        Err(io::Error::new(io::ErrorKind::StorageFull, message))
    }

    /// Replaces the old file with the new one, and syncs it. A file that a rename cannot replace, or
    /// only by changing its owner, is overwritten. A mount point is such a file.
    ///
    /// # Errors
    /// If the data does not reach the disk; the old file then stays. If overwriting fails, the
    /// complete new file is kept, and the message has its path.
    pub fn commit(self) -> io::Result<()> {
        let Sink::Replacing { temp_file, target } = self.0 else { return Ok(()) };
        let temp_file = temp_file.map_or_else(|| TempFile::create(&target), Ok)?;
        temp_file.file.sync_all()?;
        if temp_file.has_target_owner && fs::rename(&temp_file.path, &target).is_ok() {
            // Not every system can sync a directory.
            _ = File::open(get_directory(&target)).and_then(|directory| directory.sync_all());
            return Ok(());
        }
        // From here on, the temporary file may be the only complete copy.
        let path = temp_file.keep();
        let note = format!("the result is kept in {}", path.display());
        overwrite(&path, &target)
            .map_err(|it| io::Error::new(it.kind(), format!("{it}; {note}")))?;
        fs::remove_file(path)
    }

    /// Removes the temporary files of all uncommitted outputs, for a process that is about to exit
    /// without running destructors.
    pub fn remove_temporary_files() {
        lock(&TEMP_PATHS).drain(..).for_each(|path| _ = fs::remove_file(path));
    }
}

fn overwrite(source: &Path, target: &Path) -> io::Result<()> {
    let mut file = File::options().write(true).truncate(true).open(target)?;
    io::copy(&mut File::open(source)?, &mut file)?;
    file.sync_all()
}

fn get_directory(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

fn get_free_bytes(_directory: &Path) -> Option<u64> {
    // A file system without a size, such as ramfs, reports no blocks.
    #[cfg(target_os = "linux")]
    let stat = rustix::fs::statvfs(_directory).ok().filter(|stat| stat.f_blocks > 0)?;
    #[cfg(target_os = "linux")]
    return Some(stat.f_bavail.saturating_mul(stat.f_frsize));
    #[cfg(not(target_os = "linux"))]
    None
}

/// The absolute path of the file that `path` names, which need not exist.
pub(super) fn resolve_links(path: &Path) -> io::Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut target = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(link) = fs::read_link(&target) else { break };
        target = target.with_file_name(link);
    }
    Ok(target)
}

/// The temporary files that are to be removed.
static TEMP_PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

#[derive(Debug)]
struct TempFile {
    file: File,
    path: PathBuf,
    has_target_owner: bool,
}

impl TempFile {
    fn create(target: &Path) -> io::Result<Self> {
        let mut paths = lock(&TEMP_PATHS);
        // Opened as any new file is, where a temporary one would be private to its owner.
        let named = tempfile::Builder::new()
            .prefix(".nqueens-")
            .make_in(get_directory(target), |path| File::create_new(path))?;
        let mut has_target_owner = true;
        if let Ok(old) = target.metadata() {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                has_target_owner =
                    fchown(named.as_file(), Some(old.uid()), Some(old.gid())).is_ok();
            }
            named.as_file().set_permissions(old.permissions())?;
        }
        let (file, path) = named.keep()?;
        paths.push(path.clone());
        Ok(Self { file, path, has_target_owner })
    }

    fn keep(mut self) -> PathBuf {
        lock(&TEMP_PATHS).retain(|path| *path != self.path);
        std::mem::take(&mut self.path)
    }
}

impl Drop for TempFile {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
        lock(&TEMP_PATHS).retain(|path| *path != self.path);
    }
}

/// `/dev/stdout` and its like name a stream that the shell opened, even if that leads to a file.
fn is_descriptor(path: &Path) -> bool {
    let prefixes = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    prefixes.iter().any(|prefix| path.starts_with(prefix))
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.0 {
            Sink::Direct(file) => file.write(bytes),
            Sink::Replacing { temp_file: Some(temp_file), .. } => temp_file.file.write(bytes),
            Sink::Replacing { temp_file, target } => {
                temp_file.insert(TempFile::create(target)?).file.write(bytes)
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
