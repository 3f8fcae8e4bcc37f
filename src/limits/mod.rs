//! What some work may use, and when it is to stop.

mod abandon;
mod allowance;
mod cgroups;
mod memory;
mod slurm;
mod threads;

pub use abandon::{catch_panic, leave_if_abandoned, unless_stopped};
pub use allowance::Limits;
pub use memory::address_space_limit;
pub use threads::{pool, thread_count};
