//! A Vulkan driver for tests. It forwards to lavapipe, reports a discrete GPU, and injects faults.
//!
//! `MOCK_DRIVER_LIBRARY` names lavapipe's library. `MOCK_DRIVER_SETTINGS` is a comma-separated
//! list of `name=value`. Submissions and dispatches are numbered from 0.
//!
//! | Setting | Effect |
//! |---|---|
//! | `drop_submission=K` | Submission K signals completion and runs nothing |
//! | `drop_dispatch=K` | Dispatch K is not recorded |
//! | `drop_copy_bytes=B` | The first copy of B bytes between buffers is not recorded |
//! | `lose_device=K` | From submission K on, every wait reports a lost device |
//! | `hang=K` | From submission K on, no wait ends |
//! | `memory_bytes=B` | An allocation of more than B bytes fails |
//! | `refuse_device=0` | The device does not open |
//! | `corrupt_params=B` | In kernel parameters of B bytes, the last word has a bit flipped |
//! | `zero_timestamps=1` | Every timestamp is zero |
//! | `budget_bytes=B` | With `busy_heap`, the large heap has a budget of B bytes, and grants more |
//! | `busy_heap=1` | The host-visible heap reports 99% of its budget as used |
//! | `webgpu_limits=1` | The limits are WebGPU's defaults |
//! | `binding_bytes=B` | The largest storage binding is B bytes |
//! | `compile_ms=T` | Each pipeline takes T more milliseconds to compile |
//! | `speedup=S` | Timestamps report work as S times as fast as it is |
//!
//! Each injected fault prints `mock driver: injected` to stderr. A copy of this library is a second
//! adapter with numbers of its own, and a fault strikes only the copy that reaches it first.
//!
//! SAFETY, for the whole file: the Vulkan loader calls each function with arguments that are valid
//! for the Vulkan command of the same name, and each forwards them to lavapipe's command.

#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use ash::vk;

static LAVAPIPE: LazyLock<libloading::Library> = LazyLock::new(|| unsafe {
    libloading::Library::new(std::env::var("MOCK_DRIVER_LIBRARY").unwrap()).unwrap()
});
/// The addresses of lavapipe's implementations of the intercepted commands.
static ORIGINALS: LazyLock<Mutex<HashMap<CString, usize>>> = LazyLock::new(Mutex::default);

static SUBMISSION_COUNT: AtomicU64 = AtomicU64::new(0);
static DISPATCH_COUNT: AtomicU64 = AtomicU64::new(0);
static IS_LOST: AtomicBool = AtomicBool::new(false);
static IS_HUNG: AtomicBool = AtomicBool::new(false);

fn get_setting(name: &str) -> Option<u64> {
    let settings = std::env::var("MOCK_DRIVER_SETTINGS").ok()?;
    settings.split(',').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
}

fn should_inject(name: &str, index: u64) -> bool {
    let claim_fault = || std::fs::create_dir(format!("fault-{}", std::process::id())).is_ok();
    let is_due = get_setting(name) == Some(index) && claim_fault();
    if is_due {
        eprintln!("mock driver: injected {name}");
    }
    is_due
}

/// Defines the intercepted commands. In a body, `$original` calls lavapipe.
macro_rules! intercept {
    ($original:ident; $(fn $name:ident($($argument:ident: $type:ty),*) $(-> $output:ty)? $body:block)*) => {
        $(#[allow(non_snake_case)]
        unsafe extern "system" fn $name($($argument: $type),*) $(-> $output)? {
            let address = ORIGINALS.lock().unwrap()[&CString::new(stringify!($name)).unwrap()];
            let $original = std::mem::transmute::<usize, unsafe extern "system" fn($($type),*) $(-> $output)?>(address);
            $body
        })*

        unsafe fn wrap_command(name: *const c_char, command: vk::PFN_vkVoidFunction) -> vk::PFN_vkVoidFunction {
            let name = CStr::from_ptr(name).to_str().unwrap().trim_end_matches("KHR");
            let wrapper = match name {
                $(stringify!($name) => $name as *const (),)*
                _ => return command,
            };
            ORIGINALS.lock().unwrap().insert(CString::new(name).unwrap(), command? as usize);
            std::mem::transmute::<*const (), vk::PFN_vkVoidFunction>(wrapper)
        }
    };
}

intercept! { original;
    fn vkGetDeviceProcAddr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
        wrap_command(name, original(device, name))
    }

    fn vkGetPhysicalDeviceProperties(adapter: vk::PhysicalDevice, properties: *mut vk::PhysicalDeviceProperties) {
        original(adapter, properties);
        patch_properties(&mut *properties);
    }

    fn vkGetPhysicalDeviceProperties2(adapter: vk::PhysicalDevice, properties: *mut vk::PhysicalDeviceProperties2) {
        original(adapter, properties);
        patch_properties(&mut (*properties).properties);
    }

    fn vkEnumerateDeviceExtensionProperties(adapter: vk::PhysicalDevice, layer: *const c_char, count: *mut u32, extensions: *mut vk::ExtensionProperties) -> vk::Result {
        let result = original(adapter, layer, count, extensions);
        // The budget extension replaces one that a compute program does not use.
        for index in (0..*count as usize).filter(|_| !extensions.is_null() && has_busy_heap()) {
            let extension = &mut *extensions.add(index);
            if extension.extension_name_as_c_str() == Ok(ash::ext::transform_feedback::NAME) {
                *extension = extension.extension_name(ash::ext::memory_budget::NAME).unwrap();
            }
        }
        result
    }

    fn vkCreateDevice(adapter: vk::PhysicalDevice, info: *const vk::DeviceCreateInfo, allocator: *const c_void, device: *mut vk::Device) -> vk::Result {
        if should_inject("refuse_device", 0) {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        }
        let mut names = std::slice::from_raw_parts((*info).pp_enabled_extension_names, (*info).enabled_extension_count as usize).to_vec();
        names.retain(|&name| !has_busy_heap() || CStr::from_ptr(name) != ash::ext::memory_budget::NAME);
        original(adapter, &(*info).enabled_extension_names(&names), allocator, device)
    }

    fn vkGetPhysicalDeviceMemoryProperties2(adapter: vk::PhysicalDevice, properties: *mut vk::PhysicalDeviceMemoryProperties2) {
        original(adapter, properties);
        if has_busy_heap() {
            add_busy_heap(&mut *properties);
        }
    }

    fn vkAllocateMemory(device: vk::Device, info: *const vk::MemoryAllocateInfo, allocator: *const c_void, memory: *mut vk::DeviceMemory) -> vk::Result {
        if get_setting("memory_bytes").is_some_and(|limit| (*info).allocation_size > limit) {
            return vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
        }
        original(device, info, allocator, memory)
    }

    fn vkCreateComputePipelines(device: vk::Device, cache: vk::PipelineCache, count: u32, infos: *const c_void, allocator: *const c_void, pipelines: *mut vk::Pipeline) -> vk::Result {
        std::thread::sleep(Duration::from_millis(get_setting("compile_ms").unwrap_or(0)));
        original(device, cache, count, infos, allocator, pipelines)
    }

    fn vkCmdPushConstants(commands: vk::CommandBuffer, layout: vk::PipelineLayout, stages: vk::ShaderStageFlags, offset: u32, size: u32, values: *const u32) {
        let mut words = std::slice::from_raw_parts(values, size as usize / 4).to_vec();
        if get_setting("corrupt_params") == Some(size.into()) {
            *words.last_mut().unwrap() ^= 1;
        }
        original(commands, layout, stages, offset, size, words.as_ptr())
    }

    fn vkCmdFillBuffer(commands: vk::CommandBuffer, buffer: vk::Buffer, offset: u64, size: u64, value: u32) {
        original(commands, buffer, offset, size, value)
    }

    fn vkCmdCopyQueryPoolResults(commands: vk::CommandBuffer, pool: vk::QueryPool, first: u32, count: u32, buffer: vk::Buffer, offset: u64, stride: u64, flags: vk::QueryResultFlags) {
        match get_setting("zero_timestamps") {
            Some(_) => vkCmdFillBuffer(commands, buffer, offset, stride * u64::from(count), 0),
            None => original(commands, pool, first, count, buffer, offset, stride, flags),
        }
    }

    fn vkCmdCopyBuffer(commands: vk::CommandBuffer, source: vk::Buffer, target: vk::Buffer, count: u32, regions: *const vk::BufferCopy) {
        if !should_inject("drop_copy_bytes", (*regions).size) {
            original(commands, source, target, count, regions);
        }
    }

    fn vkCmdDispatch(commands: vk::CommandBuffer, x: u32, y: u32, z: u32) {
        if !should_inject("drop_dispatch", DISPATCH_COUNT.fetch_add(1, SeqCst)) {
            original(commands, x, y, z);
        }
    }

    fn vkQueueSubmit(queue: vk::Queue, count: u32, infos: *const vk::SubmitInfo, fence: vk::Fence) -> vk::Result {
        let index = SUBMISSION_COUNT.fetch_add(1, SeqCst);
        IS_LOST.fetch_or(should_inject("lose_device", index), SeqCst);
        IS_HUNG.fetch_or(should_inject("hang", index), SeqCst);
        // A lost device runs nothing, so its buffers may be freed at once.
        if IS_LOST.load(SeqCst) {
            let result = original(queue, 1, &(*infos).command_buffers(&[]), fence);
            _ = vkQueueWaitIdle(queue);
            return result;
        }
        if should_inject("drop_submission", index) {
            return original(queue, 1, &(*infos).command_buffers(&[]), fence);
        }
        original(queue, count, infos, fence)
    }

    fn vkWaitSemaphores(device: vk::Device, info: *const c_void, timeout_ns: u64) -> vk::Result {
        inject_wait_fault(timeout_ns).unwrap_or_else(|| original(device, info, timeout_ns))
    }

    fn vkQueueWaitIdle(queue: vk::Queue) -> vk::Result {
        let result = original(queue);
        inject_wait_fault(u64::MAX).unwrap_or(result)
    }

    fn vkGetSemaphoreCounterValue(device: vk::Device, semaphore: vk::Semaphore, value: *mut u64) -> vk::Result {
        let result = original(device, semaphore, value);
        if IS_HUNG.load(SeqCst) {
            *value = 0;
        }
        if IS_LOST.load(SeqCst) { vk::Result::ERROR_DEVICE_LOST } else { result }
    }
}

fn inject_wait_fault(timeout_ns: u64) -> Option<vk::Result> {
    if IS_HUNG.load(SeqCst) {
        std::thread::sleep(Duration::from_nanos(timeout_ns));
        return Some(vk::Result::TIMEOUT);
    }
    IS_LOST.load(SeqCst).then_some(vk::Result::ERROR_DEVICE_LOST)
}

fn patch_properties(properties: &mut vk::PhysicalDeviceProperties) {
    properties.device_type = vk::PhysicalDeviceType::DISCRETE_GPU;
    let limits = &mut properties.limits;
    limits.timestamp_period /= get_setting("speedup").unwrap_or(1) as f32;
    if get_setting("webgpu_limits").is_some() {
        limits.max_compute_shared_memory_size = 16_384;
        limits.max_compute_work_group_invocations = 256;
        limits.max_per_stage_descriptor_storage_buffers = 8;
        limits.max_push_constants_size = 64;
        limits.min_storage_buffer_offset_alignment = 256;
    }
    if let Some(bytes) = get_setting("binding_bytes") {
        limits.max_storage_buffer_range = bytes as u32;
    }
}

fn has_busy_heap() -> bool {
    get_setting("busy_heap").is_some()
}

/// Describes a card without resizable BAR: a large idle heap, and a small busy host-visible one.
unsafe fn add_busy_heap(properties: &mut vk::PhysicalDeviceMemoryProperties2) {
    const SMALL_HEAP_BYTES: u64 = 256 << 20;
    let memory = &mut properties.memory_properties;
    memory.memory_heap_count = 2;
    memory.memory_heaps[1] = memory.memory_heaps[0].size(SMALL_HEAP_BYTES);
    memory.memory_types[0].heap_index = 1;
    let mut next = properties.p_next.cast::<vk::BaseOutStructure>();
    while let Some(extension) = next.as_mut() {
        if extension.s_type == vk::StructureType::PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT {
            let budget = &mut *next.cast::<vk::PhysicalDeviceMemoryBudgetPropertiesEXT>();
            let large_bytes = get_setting("budget_bytes").unwrap_or(memory.memory_heaps[0].size);
            budget.heap_budget[..2].copy_from_slice(&[large_bytes, SMALL_HEAP_BYTES]);
            budget.heap_usage[..2].copy_from_slice(&[0, SMALL_HEAP_BYTES / 100 * 99]);
        }
        next = extension.p_next;
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(
    version: *mut u32,
) -> vk::Result {
    type Negotiate = unsafe extern "system" fn(*mut u32) -> vk::Result;
    *version = (*version).min(5);
    LAVAPIPE.get::<Negotiate>(b"vk_icdNegotiateLoaderICDInterfaceVersion").unwrap()(version)
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    let original =
        LAVAPIPE.get::<vk::PFN_vkGetInstanceProcAddr>(b"vk_icdGetInstanceProcAddr").unwrap();
    wrap_command(name, original(instance, name))
}
