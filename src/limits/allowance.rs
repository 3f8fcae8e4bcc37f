//! What the caller allows.

use super::memory::{Free, is_address_space_limited};
use super::threads::{pool, thread_count};
use crate::error::{Error, Result, require};
use crate::text;
use std::sync::atomic::{AtomicBool, Ordering};

/// By default, work may use every core and the memory that is free, and goes on to its end.
#[derive(Clone, Copy, Default)]
pub struct Limits<'a> {
    pub threads: Option<usize>,
    /// In bytes.
    pub memory: Option<u64>,
    pub stop: Option<&'a AtomicBool>,
}

impl Limits<'_> {
    /// Does `work` where rayon finds the allowed threads: in the caller's pool if it is in one, and else in a new pool.
    pub fn on_threads<T: Send>(self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if rayon::current_thread_index().is_some() { work() } else { pool(thread_count(self.threads)?)?.install(work) }
    }

    /// For buffers whose size is known beforehand.
    pub fn bytes(self) -> u64 {
        let Free { resident, address_space } = Free::now();
        // More address space than the limit cannot be had by asking for it.
        self.memory.unwrap_or(resident).min(address_space)
    }

    /// For lists that grow. They double, and so take up to twice the address space that they fill.
    pub fn bytes_to_grow(self) -> u64 {
        let Free { resident, address_space } = Free::now();
        self.memory.unwrap_or(resident).min(address_space / 2)
    }

    /// How much of [`Self::bytes`] some work takes that uses `resident` bytes, and reserves more.
    pub fn weigh(self, resident: u64, reserved: u64) -> u64 {
        if reserved <= resident || !is_address_space_limited() {
            return resident;
        }
        let share = reserved as f64 / Free::now().address_space.max(1) as f64;
        resident.max((share * self.bytes() as f64) as u64)
    }

    /// Refuses `what`, with some `advice`, unless so many bytes may be used.
    pub fn afford(self, bytes: u64, what: &str, advice: &str) -> Result<()> {
        let most = self.bytes();
        require!(
            bytes <= most,
            "{what} needs about {} of memory, and {} is available; {advice}",
            text::bytes(bytes),
            text::bytes(most)
        );
        Ok(())
    }

    pub fn is_stopped(self) -> bool {
        self.stop.is_some_and(|stop| stop.load(Ordering::Relaxed))
    }

    pub fn check_stop(self) -> Result<()> {
        if self.is_stopped() { Err(Error::Interrupted) } else { Ok(()) }
    }
}
