//! An open device: its buffers, its compiled programs and its first failure.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use wgpu::{Buffer, BufferDescriptor, BufferUsages};

use super::adapter::AdapterEntry;
use super::{Adapter, AdapterKind, Program, Shader, memory_budget};
use crate::error::{Error, GpuError, Result};
use crate::memory;
use crate::runtime::lock;
use crate::util::chunk_ranges;

/// Host memory that a software or integrated adapter needs beyond a job's buffers.
const DRIVER_OVERHEAD_BYTES: u64 = 128 << 20;

/// Some drivers fail at exactly their advertised limits, so a segment stays this far below the
/// largest buffer, and below 2 GiB.
const BUFFER_MARGIN_BYTES: u64 = 16 << 20;

/// How long dropping a device waits for its queue.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(300);

thread_local! {
    static IS_POLLING: Cell<bool> = const { Cell::new(false) };
}

pub(crate) struct Device {
    pub adapter: Adapter,
    handle: wgpu::Adapter,
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    /// The largest segment of a [`SegmentedBuffer`].
    pub max_segment_bytes: u64,
    /// Scattered atomic updates per second, once [probed](super::probe).
    pub(super) access_rate: OnceLock<f64>,
    failure: Arc<OnceLock<GpuError>>,
    programs: Mutex<HashMap<Shader, Arc<Program>>>,
}

impl Device {
    pub fn open((adapter, handle): &AdapterEntry, max_segment_bytes: Option<u64>) -> Result<Self> {
        // Some drivers crash when two threads create devices at once.
        static OPEN_LOCK: Mutex<()> = Mutex::new(());
        let _guard = lock(&OPEN_LOCK);
        let descriptor = wgpu::DeviceDescriptor {
            required_features: wgpu::Features::IMMEDIATES
                | handle.features() & wgpu::Features::TIMESTAMP_QUERY,
            required_limits: handle.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let result = catch_panic(|| pollster::block_on(handle.request_device(&descriptor)))?;
        let describe = |message| GpuError::OpenFailed { adapter: adapter.to_string(), message };
        let (device, queue) = result.map_err(|error| describe(error.to_string()))?;

        let failure = Arc::new(OnceLock::new());
        let (error_slot, loss_slot) = (failure.clone(), failure.clone());
        device.on_uncaptured_error(Arc::new(move |error| {
            _ = error_slot.set(GpuError::Driver { message: error.to_string() });
        }));
        device.set_device_lost_callback(move |_, message| {
            _ = loss_slot.set(GpuError::DeviceLost { message });
            // If this returned, `poll` would panic and print. Unwinding skips the panic hook.
            if IS_POLLING.get() {
                resume_unwind(Box::new(()));
            }
        });
        let max_buffer_bytes =
            adapter.max_buffer_bytes.min(2 << 30).saturating_sub(BUFFER_MARGIN_BYTES);
        let max_bytes = max_buffer_bytes.min(adapter.max_binding_bytes);
        log::debug!("opened {adapter}, {}, {}", adapter.api, adapter.driver);
        Ok(Self {
            adapter: adapter.clone(),
            handle: handle.clone(),
            device,
            queue,
            max_segment_bytes: max_segment_bytes.unwrap_or(u64::MAX).min(max_bytes),
            access_rate: OnceLock::new(),
            failure,
            programs: Mutex::default(),
        })
    }

    /// The most rows of a board that are transferred or hashed together.
    pub fn get_batch_len(&self) -> u32 {
        if self.adapter.kind == AdapterKind::Software { 1 << 21 } else { 1 << 24 }
    }

    /// Whether the host's cores run the shaders, even if the driver reports a card.
    pub fn is_emulated(&self) -> bool {
        self.adapter.kind == AdapterKind::Software || self.adapter.name.starts_with("llvmpipe")
    }

    pub fn get_max_workgroup_bytes(&self) -> u32 {
        self.device.limits().max_compute_workgroup_storage_size
    }

    /// Fails if the device has reported an error.
    pub(super) fn check_failure(&self) -> Result<(), GpuError> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Runs wgpu calls, and returns any failure that the device has reported before or during them.
    pub(super) fn guard<T>(&self, calls: impl FnOnce() -> T) -> Result<T, GpuError> {
        self.check_failure()?;
        let result = catch_panic(calls).inspect_err(|error| _ = self.failure.set(error.clone()));
        self.check_failure().and(result)
    }

    /// Runs the callbacks of completed work. Returns whether the work of `poll_type` is complete.
    pub(super) fn poll(&self, poll_type: wgpu::PollType) -> Result<bool, GpuError> {
        IS_POLLING.set(true);
        let result = self.guard(|| self.device.poll(poll_type));
        IS_POLLING.set(false);
        Ok(result?.is_ok())
    }

    /// Runs `create`, which creates storage buffers of `needed_bytes` in total, and fails if they do
    /// not fit.
    pub fn allocate<T>(&self, needed_bytes: u64, create: impl FnOnce() -> T) -> Result<T> {
        if self.adapter.kind == AdapterKind::Discrete
            && let Some(available_bytes) = memory_budget::get_available_bytes(&self.handle)
            && needed_bytes > available_bytes
        {
            log::warn!("cannot allocate {needed_bytes} bytes: the budget has {available_bytes}");
            return Err(Error::OutOfGpuMemory { needed_bytes });
        }
        self.allocate_in_any_heap(needed_bytes, create)
    }

    /// Allocates a zeroed storage buffer for each label and number of 32-bit words.
    pub fn allocate_buffers<const N: usize>(&self, sizes: [(&str, u32); N]) -> Result<[Buffer; N]> {
        let bytes = sizes.iter().map(|&(_, word_count)| 4 * u64::from(word_count)).sum();
        self.allocate(bytes, || sizes.map(|(label, len)| self.create_storage_buffer(label, len)))
    }

    /// As [`allocate`](Self::allocate), for buffers that may be in host memory.
    pub fn allocate_in_any_heap<T>(&self, bytes: u64, create: impl FnOnce() -> T) -> Result<T> {
        // A software adapter may grant memory that the host lacks, and crash on first use.
        if self.adapter.kind != AdapterKind::Discrete {
            memory::check_available_memory(bytes + DRIVER_OVERHEAD_BYTES)?;
        }
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let buffers = create();
        if let Some(error) = pollster::block_on(scope.pop()) {
            log::warn!("cannot allocate {bytes} bytes: {error}");
            return Err(Error::OutOfGpuMemory { needed_bytes: bytes });
        }
        self.check_failure()?;
        Ok(buffers)
    }

    /// Creates a zeroed storage buffer of at least `word_count` 32-bit words.
    pub fn create_storage_buffer(&self, label: &str, word_count: u32) -> Buffer {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        // At least one element of any array type must fit.
        self.create_buffer(label, 4 * u64::from(word_count.max(1)).next_multiple_of(64), usage)
    }

    /// A buffer with `MAP_WRITE` is created mapped.
    pub(super) fn create_buffer(&self, label: &str, size: u64, usage: BufferUsages) -> Buffer {
        let (label, mapped_at_creation) = (Some(label), usage.contains(BufferUsages::MAP_WRITE));
        self.device.create_buffer(&BufferDescriptor { label, size, usage, mapped_at_creation })
    }

    pub(super) fn is_compiled(&self, shader: &Shader) -> bool {
        lock(&self.programs).contains_key(shader)
    }

    /// Compiles `shader` on its first use.
    pub fn get_program(&self, shader: &Shader) -> Result<Arc<Program>, GpuError> {
        if let Some(program) = lock(&self.programs).get(shader) {
            return Ok(program.clone());
        }
        let program = Arc::new(self.guard(|| Program::compile(&self.device, shader))?);
        log::debug!("compiled {:?}", shader.list_kernels());
        Ok(lock(&self.programs).entry(shader.clone()).or_insert(program).clone())
    }
}

/// wgpu's queue waits for an idle device without a timeout when it is dropped, so the queue of a
/// hung or failed device is leaked.
impl Drop for Device {
    fn drop(&mut self) {
        let wait = wgpu::PollType::Wait { submission_index: None, timeout: Some(SHUTDOWN_TIMEOUT) };
        if self.poll(wait) != Ok(true) {
            std::mem::forget(self.queue.clone());
        }
    }
}

fn catch_panic<T>(calls: impl FnOnce() -> T) -> Result<T, GpuError> {
    catch_unwind(AssertUnwindSafe(calls)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map_or("no message", String::as_str);
        GpuError::Driver { message: format!("wgpu panicked: {text}") }
    })
}

/// An array of any length, in segments that each fit one binding. A kernel sees one at a time.
pub(crate) struct SegmentedBuffer {
    pub segments: Vec<Segment>,
}

pub(crate) struct Segment {
    pub items: Range<u32>,
    pub buffer: wgpu::Buffer,
}

impl SegmentedBuffer {
    /// Creates an array of `len` items of `item_bits` each, with `segment_len` items per segment.
    pub fn new(device: &Device, label: &str, len: u32, segment_len: u32, item_bits: u32) -> Self {
        let create_segment = |items: Range<u32>| {
            let word_count = (items.len() as u64 * u64::from(item_bits)).div_ceil(32) as u32;
            Segment { items, buffer: device.create_storage_buffer(label, word_count) }
        };
        Self { segments: chunk_ranges(len, segment_len).map(create_segment).collect() }
    }
}
