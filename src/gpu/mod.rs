//! The GPU backend's infrastructure: adapters, devices, command streams and transfers.
//! Nothing here is specific to queens.

mod adapter;
mod budget;
mod device;
mod handle;
mod memory_budget;
mod probe;
#[cfg(test)]
pub(crate) mod reflection;
mod shader;
mod stream;
mod timestamps;
mod transfer;

pub use adapter::{Adapter, AdapterKind, adapters, are_drivers_loaded};
pub(crate) use adapter::{UNKNOWN_API, find_adapter};
pub(crate) use budget::WorkBudgets;
pub(crate) use device::{Device, Segment, SegmentedBuffer};
pub(crate) use handle::{DeviceCache, Gpu, ShaderList};
pub(crate) use shader::*;
pub(crate) use stream::{Dispatch, Stream};
pub(crate) use transfer::{Downloader, Uploader};
