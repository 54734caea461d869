//! The device memory that a process can use without paging.
//!
//! Most drivers grant more than the card has and keep the excess in host memory, where a scattered
//! access crosses PCIe. wgpu can enforce the driver's budget, and does so here for DX12. On Vulkan
//! it would also refuse every upload buffer while the 256 MB host-visible heap of a card without
//! resizable BAR is busy, so there the budget is queried directly.

/// The share of the driver's budget that jobs may use.
pub(super) const USABLE_PERCENT: u8 = 95;

/// The unused budget of the largest device-local heap, if `adapter` is Vulkan's and reports one.
#[cfg(any(target_os = "linux", windows))]
pub(super) fn get_available_bytes(adapter: &wgpu::Adapter) -> Option<u64> {
    use ash::vk;

    let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
    let mut properties = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budget);
    // SAFETY: `adapter` keeps its instance and physical device alive, and the query changes neither.
    // Vulkan 1.1 has the command, and the extension defines the chained struct.
    unsafe {
        let adapter = adapter.as_hal::<wgpu::hal::api::Vulkan>()?;
        let instance = adapter.shared_instance();
        let capabilities = adapter.physical_device_capabilities();
        let has_budget = capabilities.supports_extension(ash::ext::memory_budget::NAME);
        (has_budget && instance.instance_api_version() >= vk::API_VERSION_1_1).then_some(())?;
        let (instance, device) = (instance.raw_instance(), adapter.raw_physical_device());
        instance.get_physical_device_memory_properties2(device, &mut properties);
    }
    let heaps = properties.memory_properties.memory_heaps_as_slice().iter().enumerate();
    let (index, _) = heaps
        .filter(|(_, heap)| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL))
        .max_by_key(|(_, heap)| heap.size)?;
    let usable_bytes = budget.heap_budget[index] / 100 * u64::from(USABLE_PERCENT);
    Some(usable_bytes.saturating_sub(budget.heap_usage[index]))
}

#[cfg(not(any(target_os = "linux", windows)))]
pub(super) fn get_available_bytes(_: &wgpu::Adapter) -> Option<u64> {
    None
}
