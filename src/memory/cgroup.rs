//! The memory that the control groups of the process still allow.

use std::fs;
use std::path::Path;

/// The file names of one version of the memory controller.
struct Controller {
    directory: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The keys of `memory.stat` that the kernel can reclaim. They exclude tmpfs.
    reclaimable: &'static [&'static str],
}

const VERSION_1: Controller = Controller {
    directory: "memory",
    limit: "memory.limit_in_bytes",
    usage: "memory.usage_in_bytes",
    reclaimable: &["total_active_file", "total_inactive_file"],
};

const VERSION_2: Controller = Controller {
    directory: "",
    limit: "memory.max",
    usage: "memory.current",
    reclaimable: &["active_file", "inactive_file", "slab_reclaimable"],
};

pub(super) fn get_available_bytes() -> Option<u64> {
    find_minimum(&fs::read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
}

/// The minimum over the groups in `memberships` and all their ancestors.
fn find_minimum(memberships: &str, mount_point: &Path) -> Option<u64> {
    let minima = memberships.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let controller = match controllers {
            "" => &VERSION_2,
            _ if controllers.split(',').any(|name| name == "memory") => &VERSION_1,
            _ => return None,
        };
        let root = mount_point.join(controller.directory);
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        groups.filter_map(|group| controller.read_available_bytes(&root.join(group))).min()
    });
    minima.min()
}

impl Controller {
    fn read_available_bytes(&self, group: &Path) -> Option<u64> {
        let read = |name| fs::read_to_string(group.join(name)).ok();
        let limit: u64 = read(self.limit)?.trim().parse().ok()?;
        let usage: u64 = read(self.usage)?.trim().parse().ok()?;
        let statistics = read("memory.stat").unwrap_or_default();
        let entries = statistics.lines().filter_map(|line| line.split_once(' '));
        let reclaimable = entries.filter(|(key, _)| self.reclaimable.contains(key));
        let bytes = reclaimable.filter_map(|(_, bytes)| bytes.parse::<u64>().ok()).sum();
        Some(limit.saturating_sub(usage.saturating_sub(bytes)))
    }
}

#[test]
fn siblings_and_tmpfs_count_and_the_page_cache_does_not() {
    let root = tempfile::tempdir().unwrap();
    for (name, contents) in [
        ("pod/memory.max", "1000\n"),
        ("pod/memory.current", "900\n"),
        ("pod/memory.stat", "anon 400\nfile 500\nshmem 300\nactive_file 50\ninactive_file 150\n"),
        ("pod/job/memory.max", "800\n"),
        ("pod/job/memory.current", "10\n"),
        ("pod/job/task/memory.max", "max\n"),
        ("memory/memory.limit_in_bytes", "500\n"),
        ("memory/memory.usage_in_bytes", "450\n"),
        ("memory/memory.stat", "inactive_file 1\ntotal_inactive_file 20\n"),
    ] {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    assert_eq!(find_minimum("0::/pod/job/task\n", root.path()), Some(300));
    assert_eq!(find_minimum("3:cpu:/\n4:memory:/docker/unmounted\n", root.path()), Some(70));
    assert_eq!(find_minimum("0::/\n", root.path()), None);
}
