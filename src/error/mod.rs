//! The error type and its kinds. No message names a command-line flag: front ends add hints.

mod checkpoint;
mod gpu;
mod input;
mod proof;

use std::time::Duration;

use bytesize::ByteSize;

pub use checkpoint::{CheckpointError, CountIdentity, MergeProblem};
pub use gpu::{AdapterError, GpuError};
pub use input::InputError;
pub(crate) use input::{check_range, impl_names};
pub use proof::Proof;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job ended without its result. Any job can fail for memory, its device or its time limit,
/// and any output for I/O. A function lists only its other errors.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant's fields")]
pub enum Error {
    /// It is proved that no solution exists.
    #[error("impossible: {0}")]
    Impossible(Proof),
    /// The time limit expired. This proves nothing about whether a solution exists.
    #[error("gave up at the time limit of {0:?}")]
    GaveUp(Duration),
    /// The job's [`CancelToken`](crate::CancelToken) was cancelled.
    #[error("interrupted")]
    Cancelled,
    /// An argument is out of range or does not apply to the job.
    #[error(transparent)]
    InvalidInput(#[from] InputError),
    /// The job does not fit in host memory.
    #[error("not enough memory: this job needs {}, and {} is available", format_bytes(*.needed_bytes), format_bytes(*.available_bytes))]
    OutOfMemory { needed_bytes: u64, available_bytes: u64 },
    /// The job does not fit in device memory.
    #[error("not enough memory on the GPU: this job needs {} there", format_bytes(*.needed_bytes))]
    OutOfGpuMemory { needed_bytes: u64 },
    /// No adapter is available, or none matches the query.
    #[error(transparent)]
    NoAdapter(#[from] AdapterError),
    /// The device failed, or returned an incomplete or inconsistent result.
    #[error("the GPU failed: {0}")]
    GpuFailed(GpuError),
    /// A result violates an invariant and is withheld. The cause is a bug or faulty memory.
    #[error("internal error: {0}")]
    CheckFailed(Violation),
    /// A file does not hold a board. `line` counts from 1, if the fault is on one line.
    #[error("{}{cause}", .line.map(|line| format!("line {line}: ")).unwrap_or_default())]
    Unreadable { line: Option<u64>, cause: String },
    /// A file has two queens in one row, which no board can hold. The numbers are in its base.
    #[error("row {row} has two queens, in columns {} and {}", .cols[0], .cols[1])]
    SharedRow { row: u32, cols: [u32; 2] },
    /// A checkpoint cannot be used, or a set of shards is incomplete.
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    /// Reading or writing failed.
    #[error(transparent)]
    Io(std::io::Error),
}

/// The cause is in the message. As a `source` too, it would be printed twice.
impl From<GpuError> for Error {
    fn from(error: GpuError) -> Self {
        Self::GpuFailed(error)
    }
}

/// Unwraps an [`Error`] that a stream returned inside an I/O error, such as a cancellation.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

fn format_bytes(bytes: u64) -> impl std::fmt::Display {
    ByteSize(bytes).display().si()
}

/// A quantity that differs from the value that an invariant requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{quantity}: expected {expected}, found {found}")]
#[non_exhaustive]
pub struct Violation {
    /// The quantity that was checked, such as "distinct columns in the solution".
    pub quantity: &'static str,
    /// The required value.
    pub expected: u64,
    /// The actual value.
    pub found: u64,
}

/// Returns [`Error::CheckFailed`] unless `found` equals `expected`.
pub(crate) fn check_invariant(
    quantity: &'static str,
    expected: impl Into<u64>,
    found: impl Into<u64>,
) -> Result<()> {
    let (expected, found) = (expected.into(), found.into());
    let violation = Violation { quantity, expected, found };
    if expected == found { Ok(()) } else { Err(Error::CheckFailed(violation)) }
}
