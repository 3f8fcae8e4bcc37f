//! Arrays for random access on huge rings, where the time goes to cache misses and page faults.

use bytemuck::Pod;
use memmap2::MmapMut;
use std::marker::PhantomData;

/// Up to this size a ring stays in the cache.
pub const CACHED: usize = 1 << 17;

/// A zeroed array on huge pages, where the system has them. Only the part that is written takes memory.
pub struct Slab<T> {
    map: MmapMut,
    element: PhantomData<T>,
}

impl<T: Pod> Slab<T> {
    pub fn new(length: usize) -> Self {
        let layout = std::alloc::Layout::array::<T>(length).expect("rings are far smaller than the address space");
        let map = MmapMut::map_anon(layout.size()).unwrap_or_else(|_| std::alloc::handle_alloc_error(layout));
        #[cfg(target_os = "linux")]
        if length > CACHED {
            map.advise(memmap2::Advice::HugePage).ok();
        }
        Self { map, element: PhantomData }
    }

    pub fn as_mut_slice(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.map)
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
