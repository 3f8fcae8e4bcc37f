//! The memory that Linux's control groups leave to this process. The files are those of the kernel's "Control Group v2" and
//! "Memory Resource Controller".

use std::fs;
use std::path::{Path, PathBuf};

/// The names in one version of the interface.
struct Version {
    file_system: &'static str,
    /// As /proc/self/cgroup and the mount's options have it. Version 2 has one hierarchy, and names none.
    controller: Option<&'static str>,
    /// Above `memory.high` a process is not killed, but throttled until it hardly moves.
    limits: &'static [&'static str],
    /// The file with the memory that a group uses together with its descendants, and so with this process's siblings.
    usage: &'static str,
    /// The entries of `memory.stat` that count as used, and yield when asked. Shared memory and tmpfs are not among them.
    reclaimable: &'static [&'static str],
}

const VERSIONS: [Version; 2] = [
    Version {
        file_system: "cgroup",
        controller: Some("memory"),
        limits: &["memory.limit_in_bytes"],
        usage: "memory.usage_in_bytes",
        reclaimable: &["total_active_file", "total_inactive_file"],
    },
    Version {
        file_system: "cgroup2",
        controller: None,
        limits: &["memory.max", "memory.high"],
        usage: "memory.current",
        reclaimable: &["active_file", "inactive_file", "slab_reclaimable"],
    },
];

/// The least that this process's group, or any above it, has left. `root` is that of the file system.
pub fn room(root: &Path) -> Option<u64> {
    let read = |name| fs::read_to_string(root.join("proc/self").join(name)).ok();
    let (membership, mounts) = (read("cgroup")?, read("mountinfo")?);
    let of_version = |version: &Version| {
        let groups = mounts.lines().flat_map(|mount| version.groups(&membership, mount).unwrap_or_default());
        groups.filter_map(|group| version.room(&root.join(group))).min()
    };
    VERSIONS.iter().filter_map(of_version).min()
}

impl Version {
    /// The folders of this process's group and those above it, if a line of mountinfo is of this version.
    fn groups(&self, membership: &str, mount: &str) -> Option<Vec<PathBuf>> {
        let (places, kind) = mount.split_once(" - ")?;
        let [_, _, _, top, point, ..] = places.split(' ').collect::<Vec<_>>()[..] else { return None };
        let [file_system, _, options] = kind.split(' ').collect::<Vec<_>>()[..] else { return None };
        let lists = |names: &str, controller| names.split(',').any(|name| name == controller);
        if file_system != self.file_system || self.controller.is_some_and(|controller| !lists(options, controller)) {
            return None;
        }
        let mut lines = membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        let (_, own) = lines.find(|(controllers, _)| lists(controllers, self.controller.unwrap_or("")))?;
        // A container may have only its own part of the hierarchy mounted.
        let below = Path::new(own).strip_prefix(top).ok()?;
        Some(below.ancestors().map(|group| Path::new(point.trim_start_matches('/')).join(group)).collect())
    }

    /// Nothing if the group has no limit, or no memory controller.
    fn room(&self, group: &Path) -> Option<u64> {
        let number = |name: &str| fs::read_to_string(group.join(name)).ok()?.trim().parse::<u64>().ok();
        let statistics = fs::read_to_string(group.join("memory.stat")).unwrap_or_default();
        let entry =
            |name: &str| statistics.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok());
        // Version 1 also tells of a limit above what is mounted.
        let limit =
            self.limits.iter().filter_map(|name| number(name)).chain(entry("hierarchical_memory_limit")).min()?;
        let reclaimable: u64 = self.reclaimable.iter().filter_map(|name| entry(name)).sum();
        Some(limit.saturating_sub(number(self.usage).unwrap_or(0).saturating_sub(reclaimable)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `files` are below /sys/fs/cgroup.
    fn room_with(membership: &str, mount: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        let own = [("proc/self/cgroup".into(), membership), ("proc/self/mountinfo".into(), mount)];
        for (name, text) in files.iter().map(|&(name, text)| (format!("sys/fs/cgroup/{name}"), text)).chain(own) {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
        room(root.path())
    }

    #[test]
    fn version_2_counts_parents_siblings_and_the_throttle() {
        let room =
            |files| room_with("0::/job/step/task", "9 1 0:2 / /sys/fs/cgroup rw shared:4 - cgroup2 none rw", files);
        assert_eq!(room(&[("job/memory.max", "max"), ("job/memory.current", "5")]), None);
        // The leaf has no controller, and a sibling uses most of the parent's limit.
        let crowded = [
            ("job/memory.max", "1000"),
            ("job/memory.current", "900"),
            ("job/memory.stat", "file 500\nshmem 350\ninactive_file 100\nactive_file 50"),
            ("job/step/memory.max", "800"),
            ("job/step/memory.current", "10"),
        ];
        assert_eq!(room(&crowded), Some(250));
        assert_eq!(room(&[("job/step/task/memory.max", "1000"), ("job/step/task/memory.high", "300")]), Some(300));
        assert_eq!(room(&[("job/memory.high", "300"), ("job/memory.current", "400")]), Some(0));
    }

    #[test]
    fn version_1_is_found_in_a_container_that_sees_only_its_own_group() {
        let mounts = "8 1 0:1 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n\
                      9 1 0:2 /docker/a /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory";
        let files = [
            ("memory/memory.limit_in_bytes", "9223372036854771712"),
            ("memory/memory.usage_in_bytes", "300"),
            ("memory/memory.stat", "inactive_file 7\nhierarchical_memory_limit 1000\ntotal_inactive_file 100"),
        ];
        assert_eq!(room_with("5:cpu:/\n4:memory:/docker/a\n0::/", mounts, &files), Some(800));
    }
}
