//! Finishes records that were staged in the output.
//!
//! This is not generic over the user's struct. So it is compiled once, and stays optimised when
//! the user's crate is not.

use fearless_simd::{Level, dispatch};

use super::block::{Block, Finisher};
use super::coverage::Coverage;
use super::lanes::{Lanes, Rows, Single};
use super::recipe::Recipe;

/// Finishes the records in `floats`.
pub(crate) fn finish(
    level: Level,
    recipe: Recipe,
    floats: &mut [f32],
    stride: usize,
    coverage: &mut Coverage<'_>,
) {
    // Unoptimised, each SIMD operation is several calls, and one lane is three times as fast.
    if cfg!(all(unoptimised, not(test))) {
        finish_on(Single, recipe, floats, stride, coverage);
    } else {
        dispatch!(level, simd => finish_on(simd, recipe, floats, stride, coverage));
    }
}

/// Finishes one record. Inlined with a constant recipe, only that recipe's formula remains.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn finish_one(recipe: Recipe, record: &mut [f32]) {
    finish_on(Single, recipe, record, record.len(), &mut Coverage::unwanted());
}

#[inline(always)]
fn finish_on<L: Lanes>(
    lanes: L,
    recipe: Recipe,
    mut floats: &mut [f32],
    stride: usize,
    coverage: &mut Coverage<'_>,
) {
    let mut finisher = Finisher::new(lanes, recipe, coverage.mesh);
    while !floats.is_empty() {
        let records: &mut [f32];
        (records, floats) = floats.split_at_mut(floats.len().min(L::WIDTH * stride));
        let last = records.len() - stride;
        match recipe.rows() {
            2 => finisher.transforms2d(&mut InPlace { floats: records, stride, last }),
            _ => finisher.transforms3d(&mut InPlace { floats: records, stride, last }),
        }
        if recipe.srgb {
            finisher.colors(&mut InPlace {
                floats: &mut records[recipe.rows() * 4..],
                stride,
                last,
            });
        }
    }
    finisher.report(&mut coverage.total);
}

/// Rows that stand `stride` floats apart, the last of them at `last`.
pub(super) struct InPlace<'a> {
    pub(super) floats: &'a mut [f32],
    pub(super) stride: usize,
    pub(super) last: usize,
}

impl InPlace<'_> {
    /// Lanes past the end repeat the last record, which changes neither it nor the bounds.
    #[inline(always)]
    fn rows<const N: usize>(&mut self, lane: usize) -> &mut [[f32; 4]] {
        let floats = &mut self.floats[..self.last + N * 4];
        floats[self.last.min(lane * self.stride)..][..N * 4].as_chunks_mut().0
    }
}

impl Block for InPlace<'_> {
    #[inline(always)]
    fn read<const N: usize>(&mut self, lane: usize) -> Rows<f32, N> {
        let mut rows = [[0.; 4]; N];
        rows.copy_from_slice(self.rows::<N>(lane));
        rows
    }

    #[inline(always)]
    fn write<const N: usize>(&mut self, lane: usize, rows: Rows<f32, N>) {
        self.rows::<N>(lane).copy_from_slice(&rows);
    }
}
