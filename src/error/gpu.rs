//! Failures of adapters and devices.

use std::time::Duration;

use super::Violation;

/// Why no adapter was selected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant's fields")]
pub enum AdapterError {
    /// No driver offers an adapter.
    #[error("no GPU adapter was found")]
    NoneFound,
    /// The `auto` backend found only a software adapter, which it does not use.
    #[error("there is no GPU, only {adapter}")]
    SoftwareOnly { adapter: String },
    /// No adapter has this index, or this text in its name.
    #[error("no adapter matches {query:?}; the adapters are {}", .available.join(", "))]
    NoMatch { query: String, available: Vec<String> },
}

/// How a device failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant's fields")]
pub enum GpuError {
    /// The driver refused to create a device.
    #[error("{adapter} did not open: {message}")]
    OpenFailed { adapter: String, message: String },
    /// The driver reported a lost device.
    #[error("the device was lost: {message}")]
    DeviceLost { message: String },
    /// wgpu or the driver reported another error, or panicked.
    #[error("driver error: {message}")]
    Driver { message: String },
    /// A submission did not complete in time.
    #[error("a submission did not complete within {0:?}")]
    Timeout(Duration),
    /// The device dropped or truncated work without reporting an error.
    #[error(
        "submission {serial} is incomplete: expected {expected} completed workgroups, found {found}"
    )]
    IncompleteSubmission { serial: u32, expected: u32, found: u32 },
    /// A result from the device violates an invariant.
    #[error("invalid result: {0}")]
    InvalidResult(Violation),
}
