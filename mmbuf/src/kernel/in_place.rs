//! Finishes records that were staged in the output.
//!
//! This loop is not generic over the user's struct. So it is compiled once, and stays optimised when
//! the user's crate is not.

use fearless_simd::{Level, dispatch};

use super::block::{Block, Finisher};
use super::bounds_builder::BoundsBuilder;
use super::math::{Math, Scalar};
use super::staging::{Given, Staging};
use super::transpose::Rows;

/// Finishes the records in `floats`.
pub(crate) fn finish(
    level: Level,
    staging: Staging,
    floats: &mut [f32],
    stride: usize,
    bounds: &mut BoundsBuilder,
) {
    // Unoptimised, each SIMD operation is several calls, and `Scalar` is three times as fast.
    if cfg!(all(unoptimised, not(test))) {
        finish_on(Scalar, staging, floats, stride, bounds);
    } else {
        dispatch!(level, simd => finish_on(simd, staging, floats, stride, bounds));
    }
}

/// Finishes one record. Inlined with a constant `staging`, only its own formula remains.
#[inline(always)]
pub(crate) fn finish_one(staging: Staging, record: &mut [f32]) {
    finish_on(Scalar, staging, record, record.len(), &mut BoundsBuilder::new(None));
}

/// `finish_one` as mmbuf compiled it, for a caller that is not optimised.
#[inline(never)]
pub(crate) fn finish_one_out_of_line(staging: Staging, record: &mut [f32]) {
    finish_one(staging, record);
}

#[inline(always)]
fn finish_on<M: Math>(
    math: M,
    staging: Staging,
    floats: &mut [f32],
    stride: usize,
    bounds: &mut BoundsBuilder,
) {
    // Whatever the struct held, the rows are in memory by now.
    let staging = Staging { given: Given::InRows, ..staging };
    let mut finisher = Finisher::new(math, staging, bounds.mesh);
    let mut rest = &mut *floats;
    while !rest.is_empty() {
        let (records, later) = rest.split_at_mut(rest.len().min(M::WIDTH * stride));
        rest = later;
        let last = records.len() - stride;
        match staging.rows() {
            2 => finisher.transforms2d(&mut InPlace { floats: records, stride, last }),
            _ => finisher.transforms3d(&mut InPlace { floats: records, stride, last }),
        }
        if staging.srgb {
            finisher.colors(&mut InPlace {
                floats: &mut records[staging.rows() * 4..],
                stride,
                last,
            });
        }
    }
    finisher.report(bounds, floats, stride);
}

/// Rows that stand `stride` floats apart, the last of them at `last`.
pub(crate) struct InPlace<'a> {
    pub(crate) floats: &'a mut [f32],
    pub(crate) stride: usize,
    pub(crate) last: usize,
}

impl InPlace<'_> {
    /// Indices past the end repeat the last record, which changes neither that record nor the bounds.
    #[inline(always)]
    fn rows<const N: usize>(&mut self, index: usize) -> &mut [[f32; 4]] {
        let floats = &mut self.floats[..self.last + N * 4];
        floats[self.last.min(index * self.stride)..][..N * 4].as_chunks_mut().0
    }
}

impl Block for InPlace<'_> {
    #[inline(always)]
    fn read<const N: usize>(&mut self, index: usize) -> Rows<f32, N> {
        let mut rows = [[0.; 4]; N];
        rows.copy_from_slice(self.rows::<N>(index));
        rows
    }

    #[inline(always)]
    fn write<const N: usize>(&mut self, index: usize, rows: Rows<f32, N>) {
        self.rows::<N>(index).copy_from_slice(&rows);
    }
}
