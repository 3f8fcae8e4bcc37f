//! What some work may use, and when it is to stop.

mod allowance;
mod cgroups;
mod memory;

pub use allowance::Limits;
pub use memory::address_space_limit;
