//! An advisory lock on a file that is replaced by renaming.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::output_file::resolve_links;

/// A rename would detach a lock from the file's name, so the lock is on a hidden file beside it.
pub(crate) struct FileLock {
    path: PathBuf,
    _file: File,
}

impl FileLock {
    /// Fails with `ErrorKind::WouldBlock` if another holder has the lock.
    pub fn try_acquire(target: &Path) -> io::Result<Self> {
        let target = resolve_links(target)?;
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        let path = target.with_file_name(format!(".{name}.lock"));
        loop {
            let file = File::options().create(true).append(true).open(&path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Err(io::ErrorKind::WouldBlock.into()),
                // Some cluster file systems have no locks.
                Err(TryLockError::Error(error)) => {
                    log::warn!("cannot lock {}: {error}", path.display())
                }
                Ok(()) => {}
            }
            // The previous holder may have removed the file between the open and the lock.
            if !is_unlinked(&file)? {
                return Ok(Self { path, _file: file });
            }
        }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

fn is_unlinked(_file: &File) -> io::Result<bool> {
    #[cfg(unix)]
    return Ok(std::os::unix::fs::MetadataExt::nlink(&_file.metadata()?) == 0);
    #[cfg(not(unix))]
    Ok(false)
}
