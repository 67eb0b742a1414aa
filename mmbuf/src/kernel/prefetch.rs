//! Asking for memory ahead of its use, where the CPU's own guess falls short.

const CACHE_LINE: usize = 64;

/// Beyond this, most of a struct is state that is not packed.
const MOST_BYTES: usize = 8 * CACHE_LINE;

/// The CPU follows reads that ascend by up to this many bytes, and prefetching only disturbs it.
const LONGEST_STEP: usize = 2 * CACHE_LINE;

#[inline(always)]
pub(crate) fn memory_of<T: ?Sized>(value: &T) -> *const [u8] {
    std::ptr::slice_from_raw_parts(std::ptr::from_ref(value).cast(), size_of_val(value))
}

/// Starts loading `value` into the cache.
#[cfg(any(feature = "godot", feature = "gdnative", test))]
#[inline(always)]
pub(crate) fn prefetch<T: ?Sized>(value: &T) {
    prefetch_memory(memory_of(value));
}

/// Prefetches the element that is `distance` after `value` in its slice, whether there is one or not.
#[cfg(any(feature = "godot", test))]
#[inline(always)]
pub(crate) fn prefetch_after<T>(value: &T, distance: usize) {
    let element = std::ptr::from_ref(value).wrapping_add(distance);
    prefetch_memory(std::ptr::slice_from_raw_parts(element.cast(), size_of::<T>()));
}

/// Prefetches the memory of each item, if that is scattered or far apart.
#[inline(always)]
pub(crate) fn prefetch_scattered<T>(items: &[T], memory: impl Fn(&T) -> *const [u8]) {
    let [first, .., last] = items else { return };
    if memory(last).addr().wrapping_sub(memory(first).addr()) > items.len() * LONGEST_STEP {
        for item in items {
            prefetch_memory(memory(item));
        }
    }
}

/// Loads into the L2 cache, which can wait for more lines at once than the L1 cache can. Stable
/// Rust offers this only on x86.
#[inline(always)]
fn prefetch_memory(memory: *const [u8]) {
    let start = memory.cast::<i8>();
    for offset in (0..memory.len().min(MOST_BYTES)).step_by(CACHE_LINE) {
        let _line = start.wrapping_add(offset);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has SSE, and a prefetch never faults or changes memory.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_line);
        }
    }
}
