//! How much more memory this process can have.

use super::cgroups;
use std::{env, fs, path::Path};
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
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let left = |limit: Option<u64>, used: &str| Some(limit?.saturating_sub(1024 * figure(&status, used)?));
        let least = |limits: &[Option<u64>]| limits.iter().flatten().min().map_or(u64::MAX, |least| least / 10 * 9);
        let of_slurm = left(slurm(|name| env::var(name).ok()), "VmRSS:");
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

fn ulimit(name: &str) -> Option<u64> {
    figure(&fs::read_to_string("/proc/self/limits").ok()?, name)
}

/// `ulimit -v`, which some batch systems set.
pub fn address_space_limit() -> Option<u64> {
    ulimit("Max address space")
}

fn data_limit() -> Option<u64> {
    ulimit("Max data size")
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

/// A task's share of `--mem` or `--mem-per-cpu`. A site without control groups enforces them by killing the job.
fn slurm(variable: impl Fn(&str) -> Option<String>) -> Option<u64> {
    // The tasks of each node are written like `4(x2),3`, and `--mem=0` means all there is.
    let number = |name| variable(name)?.split(['(', ',']).next()?.parse::<u64>().ok().filter(|&number| number > 0);
    let of_node = number("SLURM_MEM_PER_NODE").or_else(|| {
        let cpus = number("SLURM_CPUS_ON_NODE").or(number("SLURM_CPUS_PER_TASK")).unwrap_or(1);
        Some(number("SLURM_MEM_PER_CPU")?.saturating_mul(cpus))
    })?;
    const MEBIBYTE: u64 = 1 << 20;
    Some(of_node.saturating_mul(MEBIBYTE) / number("SLURM_STEP_TASKS_PER_NODE").unwrap_or(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_gets_its_share_of_what_slurm_gave_the_node() {
        let mebibytes = |variables: &str| {
            let value = |name: &str| variables.split(' ').find_map(|pair| pair.strip_prefix(&format!("{name}=")));
            slurm(|name| value(name).map(String::from)).map(|bytes| bytes >> 20)
        };
        assert_eq!(mebibytes("SLURM_MEM_PER_NODE=500"), Some(500));
        assert_eq!(mebibytes("SLURM_MEM_PER_CPU=100 SLURM_CPUS_ON_NODE=8"), Some(800));
        assert_eq!(mebibytes("SLURM_MEM_PER_NODE=800 SLURM_STEP_TASKS_PER_NODE=4(x2),3"), Some(200));
        assert_eq!(mebibytes("SLURM_MEM_PER_NODE=0"), None);
        assert_eq!(mebibytes("SLURM_CPUS_ON_NODE=8"), None);
    }
}
