//! What a running job uses: threads, cancellation, progress and timing.

mod context;
mod interrupt;
mod progress;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use context::{Context, History};
pub use interrupt::CancelToken;
pub(crate) use interrupt::Interrupt;
pub(crate) use progress::Callback;
pub use progress::{Method, Phase, Progress, TracePoint};

/// The CPU backend. Each algorithm implements its backend trait for this type and for `Gpu`.
pub(crate) struct Cpu;

pub(crate) fn count_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Locks `mutex` even if it is poisoned, so that a panic in one job does not fail later jobs.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
