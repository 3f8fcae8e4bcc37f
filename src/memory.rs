//! How much memory the trials or the solver may use.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// The least of what the machine has free, what this process's control group or container allows, and what its limit
/// on address space does, less a tenth for everything else.
pub fn available() -> u64 {
    let Ok(mut system) = System::new() else { return address_space().unwrap_or(u64::MAX) };
    system.refresh_memory();
    let own = sysinfo::get_current_pid().ok().and_then(|pid| {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
        system.process(pid)?.cgroup_limits()
    });
    // A group's page cache counts as used, but yields when asked.
    let groups =
        [own, system.cgroup_limits()].into_iter().flatten().map(|group| group.total_memory.saturating_sub(group.rss));
    let machine = Some(system.available_memory()).filter(|&bytes| bytes > 0);
    groups.chain(machine).chain(address_space()).min().unwrap_or(u64::MAX) / 10 * 9
}

/// `ulimit -v`, which some batch systems set.
fn address_space() -> Option<u64> {
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    limits.lines().find_map(|line| line.strip_prefix("Max address space"))?.split_whitespace().next()?.parse().ok()
}
