//! Asking for memory ahead of its use, where the CPU's own guess falls short.

const CACHE_LINE: usize = 64;

/// Beyond this, most of a struct is state that is not packed.
const MOST_BYTES: usize = 8 * CACHE_LINE;

/// Starts loading `value` into the cache. Stable Rust offers this only on x86.
#[inline(always)]
pub(crate) fn prefetch<T: ?Sized>(value: &T) {
    prefetch_after(value, 0);
}

/// The same for the element that is `distance` after `value` in its slice, whether there is one or not.
#[inline(always)]
pub(crate) fn prefetch_after<T: ?Sized>(value: &T, distance: usize) {
    let start = std::ptr::from_ref(value).cast::<i8>().wrapping_add(distance * size_of_val(value));
    for offset in (0..size_of_val(value).min(MOST_BYTES)).step_by(CACHE_LINE) {
        let _line = start.wrapping_add(offset);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has SSE, and a prefetch never faults or changes memory.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_line);
        }
    }
}
