//! What a running job uses: threads, cancellation, progress, timing and atomic files.

mod context;
mod file_lock;
mod interrupt;
mod method;
mod output_file;
mod progress;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use context::Context;
pub(crate) use file_lock::FileLock;
pub use interrupt::CancelToken;
pub(crate) use interrupt::{Interrupt, Preemption};
pub use method::Method;
pub use output_file::OutputFile;
pub(crate) use progress::{Callback, Observers};
pub use progress::{Phase, Progress, TracePoint};

/// Locks `mutex` even if it is poisoned, so that a panic in one job does not fail later jobs.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
