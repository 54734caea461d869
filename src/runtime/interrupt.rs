//! Cancellation and deadlines.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// Cancels jobs from another thread. Clones share one flag, which stays set.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    /// Creates a token that is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Ends every job that holds this token with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Returns the previous state.
    pub(crate) fn set(&self, is_cancelled: bool) -> bool {
        self.0.swap(is_cancelled, Relaxed)
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// The conditions that end a job before its result.
#[derive(Clone, Debug, Default)]
pub(crate) struct Interrupt {
    pub cancel_token: CancelToken,
    pub time_limit: Option<Duration>,
    /// The instant from which `time_limit` runs. It does not expire while this is `None`.
    pub clock_start: Option<Instant>,
}

impl Interrupt {
    /// Starts the time limit, unless it is running already.
    pub fn start_clock(&mut self) {
        self.clock_start.get_or_insert_with(Instant::now);
    }

    pub fn check(&self) -> Result<()> {
        if self.cancel_token.is_cancelled() {
            return Err(Error::Cancelled);
        }
        match self.time_limit.zip(self.clock_start) {
            Some((limit, start)) if start.elapsed() >= limit => Err(Error::GaveUp(limit)),
            _ => Ok(()),
        }
    }
}
