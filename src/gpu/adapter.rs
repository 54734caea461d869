//! Finding and describing adapters.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use derive_more::Display;
use serde::{Deserialize, Deserializer, Serialize};

use super::memory_budget;
use crate::error::{AdapterError, Result};

/// A GPU, or a driver that imitates one.
#[derive(Clone, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[display("{name} [{kind}]")]
#[non_exhaustive]
pub struct Adapter {
    /// Its index in the list of [`adapters`].
    pub index: usize,
    /// The name that its driver gives it.
    pub name: String,
    /// What it is.
    pub kind: AdapterKind,
    /// `vulkan`, `metal` or `dx12`.
    #[serde(deserialize_with = "deserialize_api")]
    pub api: ApiName,
    /// The driver and its version.
    pub driver: String,
    /// The largest buffer.
    pub max_buffer_bytes: u64,
    /// The largest storage binding.
    pub max_binding_bytes: u64,
}

/// The alias stops `Deserialize` from borrowing the name from its input.
type ApiName = &'static str;

pub(crate) const UNKNOWN_API: ApiName = "unknown";

fn deserialize_api<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ApiName, D::Error> {
    let name = String::deserialize(deserializer)?;
    let mut known_names = wgpu::Backend::ALL.into_iter().map(wgpu::Backend::to_str);
    Ok(known_names.find(|known| *known == name).unwrap_or(UNKNOWN_API))
}

/// What an adapter is, in order of preference.
#[derive(
    Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AdapterKind {
    /// A card with its own memory.
    #[display("discrete GPU")]
    Discrete,
    /// A GPU that shares the host's memory.
    #[display("integrated GPU")]
    Integrated,
    /// A virtual or unknown GPU.
    #[display("GPU")]
    Other,
    /// A driver that runs shaders on the CPU. Its times say nothing about a GPU.
    #[display("software adapter")]
    Software,
}

/// Lists the adapters, the preferred one first. `WGPU_BACKEND` and `WGPU_POWER_PREF` apply.
pub fn adapters() -> Vec<Adapter> {
    enumerate_adapters().iter().map(|(adapter, _)| adapter.clone()).collect()
}

static ARE_DRIVERS_LOADED: AtomicBool = AtomicBool::new(false);

/// Whether this process has begun to load GPU drivers. A child that it forks afterwards can use
/// only [`Backend::Cpu`](crate::Backend::Cpu).
pub fn are_drivers_loaded() -> bool {
    ARE_DRIVERS_LOADED.load(Relaxed)
}

pub(super) type AdapterEntry = (Adapter, wgpu::Adapter);

/// Loads the drivers once for the process: some crash if two threads do so at the same time.
fn enumerate_adapters() -> &'static [AdapterEntry] {
    static ADAPTERS: OnceLock<Vec<AdapterEntry>> = OnceLock::new();
    ARE_DRIVERS_LOADED.store(true, Relaxed);
    ADAPTERS.get_or_init(|| {
        let handles = [wgpu::Backends::DX12.complement(), wgpu::Backends::DX12].map(list_handles);
        let mut found =
            Vec::from_iter(handles.concat().into_iter().map(|it| (describe_adapter(&it), it)));

        let low_power = wgpu::PowerPreference::from_env() == Some(wgpu::PowerPreference::LowPower);
        found.sort_by_key(|(it, _)| (low_power && it.kind != AdapterKind::Integrated, it.kind));
        for (index, (adapter, _)) in found.iter_mut().enumerate() {
            adapter.index = index;
        }
        found
    })
}

fn list_handles(apis: wgpu::Backends) -> Vec<wgpu::Adapter> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    descriptor.backends &= apis;
    // No dispatch is indirect, and this validation compiles two pipelines when a device opens.
    descriptor.flags.remove(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL);
    descriptor.memory_budget_thresholds.for_resource_creation =
        (apis == wgpu::Backends::DX12).then_some(memory_budget::USABLE_PERCENT);
    pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(apis))
}

fn describe_adapter(handle: &wgpu::Adapter) -> Adapter {
    let (info, limits) = (handle.get_info(), handle.limits());
    Adapter {
        index: 0,
        kind: match info.device_type {
            wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
            wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
            wgpu::DeviceType::Cpu => AdapterKind::Software,
            _ => AdapterKind::Other,
        },
        api: info.backend.to_str(),
        driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
        name: info.name,
        max_buffer_bytes: limits.max_buffer_size,
        max_binding_bytes: limits.max_storage_buffer_binding_size,
    }
}

/// The adapter whose index is `query` or whose name contains it. The default query is
/// `WGPU_ADAPTER_NAME`, and an empty one matches the first adapter.
pub(crate) fn find_adapter(query: Option<&String>) -> Result<&'static AdapterEntry, AdapterError> {
    let adapters = enumerate_adapters();
    let query = query.cloned().or(std::env::var("WGPU_ADAPTER_NAME").ok()).unwrap_or_default();
    // A number that is too large for an index is part of a name, as in "4090".
    let index = query.parse().ok().filter(|&index: &usize| index < adapters.len().max(10));
    let is_match = |adapter: &Adapter| match index {
        Some(index) => adapter.index == index,
        None => adapter.name.to_lowercase().contains(&query.to_lowercase()),
    };
    let available = adapters.iter().map(|(adapter, _)| format!("{}: {adapter}", adapter.index));
    adapters.iter().find(|(adapter, _)| is_match(adapter)).ok_or_else(|| match adapters {
        [] => AdapterError::NoneFound,
        _ => AdapterError::NoMatch { query, available: available.collect() },
    })
}

/// The adapters of a count: those of `queries`, or else every card, or else the default adapter.
pub(super) fn select_adapters(queries: &[String], needs_hardware: bool) -> Result<Vec<Adapter>> {
    let first = &find_adapter(queries.first())?.0;
    let named = queries.iter().map(|query| Ok(find_adapter(Some(query))?.0.index));
    let named = named.collect::<Result<Vec<_>>>()?;
    let is_default = queries.is_empty() && std::env::var_os("WGPU_ADAPTER_NAME").is_none();
    let mut selected = adapters();
    selected.retain(|adapter| {
        let is_hardware = adapter.kind != AdapterKind::Software;
        // Another API would list the same cards again.
        let is_implied = is_default && is_hardware && adapter.api == first.api;
        let is_selected = adapter == first || named.contains(&adapter.index) || is_implied;
        is_selected && (is_hardware || !needs_hardware)
    });
    if selected.is_empty() {
        return Err(AdapterError::SoftwareOnly { adapter: first.to_string() }.into());
    }
    Ok(selected)
}
