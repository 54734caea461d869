//! An advisory lock on a file that is replaced by renaming.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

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
            // Windows cannot lock a file that is open only for appending.
            let file =
                File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Err(io::ErrorKind::WouldBlock.into()),
                // Some cluster file systems have no locks.
                Err(error) => log::error!(
                    "cannot lock {target:?}, so another process may overwrite it: {error}"
                ),
                Ok(()) => {}
            }
            // The previous holder may have removed the file between the open and the lock.
            if is_at_path(&file, &path)? {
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

/// Compares identities, since on NFS a removed file that is open keeps a link under another name.
fn is_at_path(file: &File, path: &Path) -> io::Result<bool> {
    match Handle::from_path(path) {
        Ok(handle) => Ok(handle == Handle::from_file(file.try_clone()?)?),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error),
    }
}

#[test]
fn file_that_keeps_a_link_elsewhere_is_not_at_its_old_path() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("lock");
    let file = File::create(&path).unwrap();
    assert!(is_at_path(&file, &path).unwrap());
    fs::rename(&path, directory.path().join(".nfs0001")).unwrap();
    assert!(!is_at_path(&file, &path).unwrap());
    File::create(&path).unwrap();
    assert!(!is_at_path(&file, &path).unwrap());
}
