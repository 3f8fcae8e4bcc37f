//! How much more memory this process can have.

use super::{cgroups, slurm};
use std::fs;
use std::path::Path;
use sysinfo::System;

/// In bytes, less a tenth for everything that is not reckoned.
pub struct Free {
    /// The least of what the machine has free, and what its control groups and Slurm leave to this process.
    pub resident: u64,
    /// What `ulimit -v` and `ulimit -d` leave. They count what is reserved, even if it is never touched.
    pub address_space: u64,
}

impl Free {
    pub fn now() -> Self {
        // Only Linux says what is in use. Elsewhere the whole of a limit counts as free.
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let left =
            |limit: Option<u64>, used: &str| Some(limit?.saturating_sub(1024 * figure(&status, used).unwrap_or(0)));
        let least = |limits: &[Option<u64>]| limits.iter().flatten().min().map_or(u64::MAX, |least| least / 10 * 9);
        let of_slurm = left(slurm::memory(&slurm::of_this_process), "VmRSS:");
        Self {
            resident: least(&[machine(), cgroups::room(Path::new("/")), of_slurm]),
            address_space: least(&[left(address_space_limit(), "VmSize:"), left(data_limit(), "VmData:")]),
        }
    }
}

/// The number that follows `name` at the beginning of a line.
fn figure(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

/// The soft limits of `ulimit -v` and `ulimit -d`, in bytes.
#[cfg(unix)]
fn ulimits() -> [Option<u64>; 2] {
    use rustix::process::{Resource, getrlimit};
    [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current)
}

#[cfg(not(unix))]
fn ulimits() -> [Option<u64>; 2] {
    [None; 2]
}

/// `ulimit -v`, which some batch systems set.
pub fn address_space_limit() -> Option<u64> {
    ulimits()[0]
}

fn data_limit() -> Option<u64> {
    ulimits()[1]
}

/// It is far quicker than [`Free::now`].
pub fn is_address_space_limited() -> bool {
    address_space_limit().or_else(data_limit).is_some()
}

fn machine() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    Some(system.available_memory()).filter(|&bytes| bytes > 0)
}
