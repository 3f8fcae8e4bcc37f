//! What every layer needs: errors, text, bit sets, memory limits and cancelling.

pub mod bits;
pub mod cgroups;
pub mod diagnostic;
pub mod error;
pub mod law;
pub mod limits;
pub mod memory;
pub mod nfs;
pub mod slurm;
pub mod text;
