//! Stages and finishes instances in one pass, with no trip through memory between the two.
//!
//! This is the fastest loop, and is compiled for each of the user's structs at each SIMD level.

use fearless_simd::{Level, dispatch};

use super::room::{Room, stride_of};
use crate::instance::{MultiMeshInstance, extra_words};
use crate::kernel::{
    Block, BoundsBuilder, Finisher, InPlace, Math, Rows, Scalar, prefetch_scattered,
};

/// The widest block. Every other width divides it.
pub(crate) const BLOCK: usize = 16;

/// How many instances ahead their memory is prefetched.
pub(super) const PREFETCH_DISTANCE: usize = 2 * BLOCK;

/// The machine's best SIMD level, but AVX2 in place of AVX-512. Wider vectors take more shuffles to
/// fill and to empty than they save in arithmetic.
#[inline]
pub(super) fn fastest_level() -> Level {
    let level = Level::new();
    #[cfg(target_arch = "x86_64")]
    let level = level.as_avx2().map_or(level, Level::Avx2);
    level
}

/// Fills a multiple of [`BLOCK`] records from the front of `items`.
#[inline(never)]
pub(super) fn pack_blocks<T: MultiMeshInstance>(
    level: Level,
    items: &[T],
    room: Room<'_, T>,
    bounds: &mut BoundsBuilder,
) {
    dispatch!(level, simd => pack_on(simd, items, room, bounds));
}

/// Packs items one at a time, which is quickest for a handful.
#[inline]
pub(super) fn pack_each<T: MultiMeshInstance>(
    items: &[T],
    room: Room<'_, T>,
    bounds: &mut BoundsBuilder,
) {
    pack_on(Scalar, items, room, bounds);
}

#[inline(always)]
fn pack_on<M: Math, T: MultiMeshInstance>(
    math: M,
    items: &[T],
    room: Room<'_, T>,
    bounds: &mut BoundsBuilder,
) {
    let stride = stride_of::<T::Packed>();
    let mut finisher = Finisher::new(math, T::__DESCRIPTION.staging, bounds.mesh);
    let mut ahead = items.get(PREFETCH_DISTANCE..).unwrap_or_default().chunks_exact(M::WIDTH);
    let mut extras = room.extras.chunks_exact_mut(M::WIDTH * extra_words::<T>().max(1));
    let blocks = room.records.chunks_exact_mut(M::WIDTH);
    for (items, records) in items.chunks_exact(M::WIDTH).zip(blocks) {
        if let Some(ahead) = ahead.next() {
            prefetch_scattered(ahead, T::__memory);
        }
        if const { T::__DESCRIPTION.staging.rows() == 2 } {
            finisher.transforms2d(&mut Fused { items, records });
        } else {
            finisher.transforms3d(&mut Fused { items, records });
        }
        if const { T::__DESCRIPTION.staging.srgb } {
            let floats =
                &mut bytemuck::cast_slice_mut(records)[T::__DESCRIPTION.staging.rows() * 4..];
            finisher.colors(&mut InPlace { floats, stride, last: (M::WIDTH - 1) * stride });
        }
        if const { extra_words::<T>() > 0 }
            && let Some(extras) = extras.next()
        {
            for (item, words) in items.iter().zip(extras.chunks_exact_mut(extra_words::<T>())) {
                item.__extras(words);
            }
        }
    }
    finisher.report(bounds, bytemuck::cast_slice(room.records), stride);
}

struct Fused<'a, T: MultiMeshInstance> {
    items: &'a [T],
    records: &'a mut [T::Packed],
}

impl<T: MultiMeshInstance> Block for Fused<'_, T> {
    /// Stages an item, stores its color and custom data, and returns its rows.
    #[inline(always)]
    fn read<const N: usize>(&mut self, index: usize) -> Rows<f32, N> {
        let staged = self.items[index].__stage();
        let (rows, rest) = bytemuck::bytes_of(&staged).split_at(size_of::<Rows<f32, N>>());
        bytemuck::bytes_of_mut(&mut self.records[index])[rows.len()..].copy_from_slice(rest);
        bytemuck::pod_read_unaligned(rows)
    }

    #[inline(always)]
    fn write<const N: usize>(&mut self, index: usize, rows: Rows<f32, N>) {
        let rows = bytemuck::cast_slice(&rows);
        bytemuck::bytes_of_mut(&mut self.records[index])[..rows.len()].copy_from_slice(rows);
    }
}
