//! Files that are replaced atomically, and locks on them.

mod file_lock;
mod output_file;

pub(crate) use file_lock::FileLock;
pub use output_file::OutputFile;
