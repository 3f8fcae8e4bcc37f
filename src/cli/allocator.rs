//! What happens when memory runs out in spite of the estimates.

#![allow(unsafe_code)]

use crate::store::remove_unfinished_files;
use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

/// The system's allocator, but a program that runs out of memory says so and ends with status 1, where Rust would abort.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: ringlab::cli::Allocator = ringlab::cli::Allocator;
/// # fn main() {}
/// ```
pub struct Allocator;

#[inline]
fn granted(block: *mut u8, bytes: usize) -> *mut u8 {
    if block.is_null() { give_up(bytes) } else { block }
}

/// Nothing here allocates.
#[cold]
fn give_up(bytes: usize) -> ! {
    let mut stderr = std::io::stderr().lock();
    let advice = "lower n or --threads, give less with --memory, or raise the limit (see `ulimit -a`)";
    writeln!(stderr, "error: out of memory, asking for {bytes} bytes more; {advice}").ok();
    remove_unfinished_files();
    signal_hook::low_level::exit(1)
}

// SAFETY: each method hands its caller's promises on to `System`, and returns what that gave or never returns.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { System.realloc(block, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

/// glibc reserves 64 MiB of address space for each thread that allocates. Under `ulimit -v` that may be all there is, so the
/// threads are made to share a twentieth of it. It must be called before any is started.
pub fn spare_address_space() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if let Some(limit) = crate::base::memory::address_space_limit() {
        const ARENA: u64 = 64 << 20;
        // SAFETY: it takes two integers, and sets a number in the allocator under the allocator's own lock.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, (1 + limit / 20 / ARENA).min(1 << 20) as i32) };
    }
}
