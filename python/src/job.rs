//! Runs a job on another thread, while the calling thread handles signals and progress.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use nqueens::{CancelToken, Progress};
use pyo3::prelude::*;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// As much as a main thread has, since the job's thread takes part in its work.
const STACK_BYTES: usize = 8 << 20;

pub struct Job {
    token: CancelToken,
    latest_progress: Arc<Mutex<Option<Progress>>>,
}

impl Job {
    /// Returns the job, and a clone of `solver` that it controls.
    pub fn new(solver: &nqueens::Solver) -> (Self, nqueens::Solver) {
        let job = Self { token: CancelToken::new(), latest_progress: Arc::default() };
        let latest = job.latest_progress.clone();
        let store = move |progress| _ = latest.lock().map(|mut latest| *latest = Some(progress));
        let solver = solver.clone().cancel_token(job.token.clone()).on_progress(store);
        (job, solver)
    }

    /// Runs `work` without the GIL. An exception from a signal handler or from `callback` cancels it.
    pub fn run<T: Send>(
        &self,
        py: Python,
        callback: Option<&Py<PyAny>>,
        work: impl FnOnce() -> T + Send,
    ) -> PyResult<T> {
        let poll = || {
            Python::attach(|py| {
                py.check_signals()?;
                match (
                    callback,
                    self.latest_progress.lock().ok().and_then(|mut latest| latest.take()),
                ) {
                    (Some(callback), Some(Progress { phase, done, total, .. })) => {
                        callback.call1(py, (phase.name(), done, total)).map(drop)
                    }
                    _ => Ok(()),
                }
            })
        };
        py.detach(|| {
            std::thread::scope(|scope| {
                let (sender, receiver) = channel();
                std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, move || _ = sender.send(work()))?;
                loop {
                    let result = receiver.recv_timeout(POLL_INTERVAL);
                    poll().inspect_err(|_| self.token.cancel())?;
                    match result {
                        Ok(value) => return Ok(value),
                        Err(RecvTimeoutError::Timeout) => {}
                        // The scope propagates the panic.
                        Err(error) => return Err(std::io::Error::other(error).into()),
                    }
                }
            })
        })
    }
}
