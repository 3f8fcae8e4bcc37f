//! Arrays for random access on huge rings, where the time goes to cache misses and page faults.

use bytemuck::Pod;
use memmap2::MmapMut;

/// Up to this size a ring stays in the cache.
pub const CACHED: usize = 1 << 17;

/// A zeroed array on huge pages, where the system has them. Only the part that is written takes memory.
pub enum Slab<T> {
    Mapped(MmapMut),
    /// The system refused the mapping. If memory has run out, the allocator says so.
    Allocated(Vec<T>),
}

impl<T: Pod> Slab<T> {
    pub fn new(length: usize) -> Self {
        let Ok(map) = MmapMut::map_anon(length * size_of::<T>()) else {
            return Self::Allocated(vec![T::zeroed(); length]);
        };
        #[cfg(target_os = "linux")]
        if length > CACHED {
            map.advise(memmap2::Advice::HugePage).ok();
        }
        Self::Mapped(map)
    }

    pub fn as_mut_slice(&mut self) -> &mut [T] {
        match self {
            Self::Mapped(map) => bytemuck::cast_slice_mut(map),
            Self::Allocated(items) => items,
        }
    }
}

/// Asks for `items[index]` to be brought into the cache. The index may be out of bounds.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    // SAFETY: a prefetch is a hint that cannot fault, whatever the address, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}
