//! Stages and finishes instances in one pass, with no trip through memory between the two.
//!
//! This is the fastest way, and is compiled for each of the user's structs at each SIMD level.

use bytemuck::Pod;
use fearless_simd::{Level, dispatch};

use super::block::{Block, Finisher};
use super::bounds_builder::BoundsBuilder;
use super::in_place::InPlace;
use super::math::{Math, Rows, Scalar};
use super::staging::Staging;

/// The widest block. Every other width divides it.
pub(crate) const BLOCK: usize = 16;

/// In instances.
pub(crate) const PREFETCH_DISTANCE: usize = 2 * BLOCK;

/// An instance as the kernels know it.
pub(crate) trait Stage {
    type Record: Pod;
    const STAGING: Staging;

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
    bounds: &mut BoundsBuilder<'_>,
) {
    dispatch!(level, simd => pack_on(simd, items, records, bounds));
}

/// Packs items one at a time, which is quickest for a handful.
#[inline]
pub(crate) fn pack_each<T: Stage>(
    items: &[T],
    records: &mut [T::Record],
    bounds: &mut BoundsBuilder<'_>,
) {
    pack_on(Scalar, items, records, bounds);
}

#[inline(always)]
fn pack_on<M: Math, T: Stage>(
    math: M,
    items: &[T],
    records: &mut [T::Record],
    bounds: &mut BoundsBuilder<'_>,
) {
    let mut finisher = Finisher::new(math, T::STAGING, bounds.mesh);
    let mut ahead = items.get(PREFETCH_DISTANCE..).unwrap_or_default().chunks_exact(M::WIDTH);
    for (items, records) in items.chunks_exact(M::WIDTH).zip(records.chunks_exact_mut(M::WIDTH)) {
        if let Some(ahead) = ahead.next() {
            ahead.iter().for_each(T::prefetch);
        }
        if const { T::STAGING.rows() == 2 } {
            finisher.transforms2d(&mut Fused { items, records });
        } else {
            finisher.transforms3d(&mut Fused { items, records });
        }
        if const { T::STAGING.srgb } {
            let stride = size_of::<T::Record>() / size_of::<f32>();
            let floats: &mut [f32] =
                &mut bytemuck::cast_slice_mut(records)[T::STAGING.rows() * 4..];
            finisher.colors(&mut InPlace { floats, stride, last: (M::WIDTH - 1) * stride });
        }
    }
    finisher.report(&mut bounds.total);
}

struct Fused<'a, T: Stage> {
    items: &'a [T],
    records: &'a mut [T::Record],
}

impl<T: Stage> Block for Fused<'_, T> {
    /// Also stores the rest of the record.
    #[inline(always)]
    fn read<const N: usize>(&mut self, index: usize) -> Rows<f32, N> {
        let staged = self.items[index].stage();
        let (rows, rest) = bytemuck::bytes_of(&staged).split_at(size_of::<Rows<f32, N>>());
        bytemuck::bytes_of_mut(&mut self.records[index])[rows.len()..].copy_from_slice(rest);
        bytemuck::pod_read_unaligned(rows)
    }

    #[inline(always)]
    fn write<const N: usize>(&mut self, index: usize, rows: Rows<f32, N>) {
        let rows: &[u8] = bytemuck::cast_slice(&rows);
        bytemuck::bytes_of_mut(&mut self.records[index])[..rows.len()].copy_from_slice(rows);
    }
}
