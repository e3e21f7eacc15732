//! From `sysconf`, and Linux's `/proc` and `/sys`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

/// Bytes of physical memory, or the cgroup's limit if that is lower.
pub fn memory() -> u64 {
    let physical = configuration(libc::_SC_PHYS_PAGES) * configuration(libc::_SC_PAGESIZE);
    let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    cgroup_memory_limit(&memberships, Path::new("/sys/fs/cgroup")).map_or(physical, |limit| limit.min(physical))
}

fn configuration(name: libc::c_int) -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(name) }.try_into().unwrap_or(0)
}

/// The lowest limit on any of the process's groups or their ancestors, in either version of cgroups.
fn cgroup_memory_limit(memberships: &str, mount: &Path) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (hierarchy, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            "memory" => (mount.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group| fs::read_to_string(hierarchy.join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(read).min()
    };
    memberships.lines().filter_map(limit_of).min()
}

pub fn processor_name() -> Option<String> {
    processor_field("model name")
}

pub fn megahertz() -> Option<u32> {
    processor_field("cpu MHz")?.split('.').next()?.parse().ok()
}

/// A field of the first processor in `/proc/cpuinfo`.
fn processor_field(name: &str) -> Option<String> {
    let lines = BufReader::new(File::open("/proc/cpuinfo").ok()?).lines().map_while(Result::ok);
    lines.take_while(|line| !line.is_empty()).find_map(|line| {
        let (key, value) = line.split_once(':')?;
        (key.trim() == name).then(|| value.trim().to_owned())
    })
}

/// Bytes in the first processor's largest cache.
pub fn cache_size() -> Option<u64> {
    let size = |index| {
        let text = fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/size")).ok()?;
        text.trim().strip_suffix('K')?.parse::<u64>().ok()
    };
    (0..).map_while(size).max().map(|kibibytes| kibibytes << 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_among_a_group_and_its_ancestors_applies() {
        let mount = std::env::temp_dir().join(format!("oxcl-cgroup-{}", std::process::id()));
        let files =
            [("a/b/memory.max", "max\n"), ("a/memory.max", "4096\n"), ("memory/memory.limit_in_bytes", "8192\n")];
        for (file, limit) in files {
            fs::create_dir_all(mount.join(file).parent().unwrap()).unwrap();
            fs::write(mount.join(file), limit).unwrap();
        }
        assert_eq!(cgroup_memory_limit("0::/a/b\n", &mount), Some(4096));
        assert_eq!(cgroup_memory_limit("4:memory:/outside/the/container\n1:cpu:/a\n", &mount), Some(8192));
        assert_eq!(cgroup_memory_limit("0::/\n", &mount), None);
        fs::remove_dir_all(mount).unwrap();
    }
}
