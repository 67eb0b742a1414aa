//! Stages and finishes instances in one pass, with no trip through memory between the two.
//!
//! This is the fastest way, and is compiled for each of the user's structs at each SIMD level.

use bytemuck::Pod;
use fearless_simd::{Level, dispatch};

use super::block::{Block, Finisher};
use super::coverage::Coverage;
use super::in_place::InPlace;
use super::lanes::{Lanes, Rows, Single};
use super::recipe::Recipe;

/// The widest block. Every other width divides it.
pub(crate) const BLOCK: usize = 16;

/// In instances.
pub(crate) const PREFETCH_DISTANCE: usize = 2 * BLOCK;

/// An instance as the kernels know it.
pub(crate) trait Stage {
    type Record: Pod;
    const RECIPE: Recipe;

    fn stage(&self) -> Self::Record;
    /// Starts loading what `stage` will read.
    fn prefetch(&self);
}

/// Fills a multiple of [`BLOCK`] records from the front of `items`.
#[inline(never)]
pub(crate) fn pack_blocks<T: Stage>(
    level: Level,
    items: &[T],
    records: &mut [T::Record],
    coverage: &mut Coverage<'_>,
) {
    dispatch!(level, simd => pack_on(simd, items, records, coverage));
}

/// Packs items one at a time, which is quickest for a handful.
#[inline]
pub(crate) fn pack_each<T: Stage>(
    items: &[T],
    records: &mut [T::Record],
    coverage: &mut Coverage<'_>,
) {
    pack_on(Single, items, records, coverage);
}

#[inline(always)]
fn pack_on<L: Lanes, T: Stage>(
    lanes: L,
    items: &[T],
    records: &mut [T::Record],
    coverage: &mut Coverage<'_>,
) {
    let mut finisher = Finisher::new(lanes, T::RECIPE, coverage.mesh);
    let mut ahead = items.get(PREFETCH_DISTANCE..).unwrap_or_default().chunks_exact(L::WIDTH);
    for (items, records) in items.chunks_exact(L::WIDTH).zip(records.chunks_exact_mut(L::WIDTH)) {
        if let Some(ahead) = ahead.next() {
            ahead.iter().for_each(T::prefetch);
        }
        if const { T::RECIPE.rows() == 2 } {
            finisher.transforms2d(&mut Fused { items, records });
        } else {
            finisher.transforms3d(&mut Fused { items, records });
        }
        if const { T::RECIPE.srgb } {
            let stride = size_of::<T::Record>() / size_of::<f32>();
            let floats: &mut [f32] = &mut bytemuck::cast_slice_mut(records)[T::RECIPE.rows() * 4..];
            finisher.colors(&mut InPlace { floats, stride, last: (L::WIDTH - 1) * stride });
        }
    }
    finisher.report(&mut coverage.total);
}

struct Fused<'a, T: Stage> {
    items: &'a [T],
    records: &'a mut [T::Record],
}

impl<T: Stage> Block for Fused<'_, T> {
    /// Also stores the rest of the record.
    #[inline(always)]
    fn read<const N: usize>(&mut self, lane: usize) -> Rows<f32, N> {
        let staged = self.items[lane].stage();
        let (rows, rest) = bytemuck::bytes_of(&staged).split_at(size_of::<Rows<f32, N>>());
        bytemuck::bytes_of_mut(&mut self.records[lane])[rows.len()..].copy_from_slice(rest);
        bytemuck::pod_read_unaligned(rows)
    }

    #[inline(always)]
    fn write<const N: usize>(&mut self, lane: usize, rows: Rows<f32, N>) {
        let rows: &[u8] = bytemuck::cast_slice(&rows);
        bytemuck::bytes_of_mut(&mut self.records[lane])[..rows.len()].copy_from_slice(rows);
    }
}
