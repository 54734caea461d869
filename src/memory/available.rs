//! The memory that the process can still allocate.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::error::{Error, Result};

/// Querying the system takes 0.2 ms, which is significant for a smaller allocation.
const MIN_CHECKED_BYTES: u64 = 6 << 20;

/// The allocator maps up to this much more than it is asked for.
const ALLOCATOR_RESERVE_BYTES: u64 = 2 << 20;

/// Fails if `needed_bytes` are not available. Without this check, a system that overcommits
/// grants the allocation and kills the process when it touches the pages.
pub(crate) fn check_available_memory(needed_bytes: u64) -> Result<()> {
    if needed_bytes > MIN_CHECKED_BYTES && needed_bytes > get_available_bytes() {
        return Err(out_of_memory_error(needed_bytes));
    }
    Ok(())
}

pub(super) fn out_of_memory_error(needed_bytes: u64) -> Error {
    Error::OutOfMemory { needed_bytes, available_bytes: get_available_bytes() }
}

/// The minimum of free memory, the container's limit and the address-space limit.
fn get_available_bytes() -> u64 {
    let (Ok(pid), Ok(mut system)) = (sysinfo::get_current_pid(), System::new()) else {
        return u64::MAX;
    };
    system.refresh_memory();
    let memory_only = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory_only);
    let Some(process) = system.process(pid) else { return u64::MAX };

    let container = super::cgroup::get_available_bytes();
    let address_space = get_address_space_limit()
        .map(|limit| limit.saturating_sub(process.virtual_memory() + ALLOCATOR_RESERVE_BYTES));
    // On macOS, `available_memory` would count the active pages of other processes.
    let unused_bytes = system.total_memory().saturating_sub(system.used_memory());
    [container, address_space].into_iter().flatten().fold(unused_bytes, u64::min)
}

fn get_address_space_limit() -> Option<u64> {
    #[cfg(target_os = "linux")]
    return rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(target_os = "linux"))]
    None
}
