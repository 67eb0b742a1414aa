//! The AABB around a mesh under many transforms.
//!
//! The loops assume that every transform is finite, and check that once at the end. Records that
//! fail the check are measured again in smaller runs, down to the instances at fault.

use fearless_simd::{Level, dispatch};

use super::bounds_builder::BoundsBuilder;
use super::math::{Math, Scalar};
use super::scan::transforms;
use super::transpose::Rows;
use crate::layout::{Aabb, Layout};

/// The records that are measured again at a time, in the search for those that are not finite.
const RUN: usize = 64;

/// The bounds so far, kept apart for each element of a vector.
pub(super) struct Extent<M: Math> {
    min: [M::F; 3],
    max: [M::F; 3],
    /// Zero times each upper bound so far. That stays zero, but for an infinity or a NaN.
    probe: M::F,
}

impl<M: Math> Extent<M> {
    #[inline(always)]
    pub(super) fn new(math: M) -> Self {
        Self {
            min: [math.splat(f32::INFINITY); 3],
            max: [math.splat(f32::NEG_INFINITY); 3],
            probe: math.splat(0.),
        }
    }

    /// Takes in `mesh` under each instance's transform.
    ///
    /// Summing the lesser and the greater product of each axis gives the very floats that
    /// transforming the outermost corners would, so rounding cannot leave a corner outside.
    #[inline(always)]
    pub(super) fn cover<const ROWS: usize>(
        &mut self,
        math: M,
        mesh: &Aabb,
        rows: &Rows<M::F, ROWS>,
    ) {
        for (axis, row) in rows.iter().enumerate() {
            let [mut low, mut high] = reach(math, row[0], mesh, 0);
            for (column, &entry) in row[..ROWS].iter().enumerate().skip(1) {
                let [lesser, greater] = reach(math, entry, mesh, column);
                low = low + lesser;
                high = high + greater;
            }
            low = low + row[3];
            high = high + row[3];
            self.min[axis] = math.min(self.min[axis], low);
            self.max[axis] = math.max(self.max[axis], high);
            self.probe = self.probe * high;
        }
    }

    /// Grows `bounds` by the finite ones among `records`, which are those that were covered.
    #[inline(always)]
    pub(super) fn add_to(&self, bounds: &mut BoundsBuilder, math: M, records: Strided<'_>) {
        // A 2D transform leaves Z as the mesh has it.
        let Some(mut covered) = bounds.mesh else { return };
        let mut is_finite = math.all(math.less(self.probe, math.splat(1.)));
        for axis in 0..records.rows {
            covered.min[axis] = math.least(self.min[axis]);
            covered.max[axis] = math.greatest(self.max[axis]);
            is_finite &= covered.min[axis] > f32::NEG_INFINITY;
        }
        if !is_finite {
            return measure_in_parts(records, bounds);
        }
        let total = &mut bounds.total;
        for axis in 0..3 {
            total.min[axis] = Scalar.min(total.min[axis], covered.min[axis]);
            total.max[axis] = Scalar.max(total.max[axis], covered.max[axis]);
        }
    }
}

/// How far down and up one entry of the basis carries the mesh.
#[inline(always)]
fn reach<M: Math>(math: M, entry: M::F, mesh: &Aabb, column: usize) -> [M::F; 2] {
    let (from, to) = (entry * mesh.min[column], entry * mesh.max[column]);
    [math.min(from, to), math.max(from, to)]
}

/// Finished records of `stride` floats, each of which starts with a transform of so many `rows`.
#[derive(Clone, Copy)]
pub(super) struct Strided<'a> {
    pub(super) floats: &'a [f32],
    pub(super) stride: usize,
    pub(super) rows: usize,
}

/// Adds finished records to `bounds`.
pub(crate) fn measure(floats: &[f32], layout: Layout, bounds: &mut BoundsBuilder) {
    let records = Strided { floats, stride: layout.stride(), rows: layout.transform.rows() };
    measure_strided(records, bounds);
}

fn measure_strided(records: Strided<'_>, bounds: &mut BoundsBuilder) {
    match (records.rows, records.floats.len() == records.stride) {
        (2, true) => measure_on::<_, 2>(Scalar, records, bounds),
        (_, true) => measure_on::<_, 3>(Scalar, records, bounds),
        (2, false) => dispatch!(Level::new(), simd => measure_on::<_, 2>(simd, records, bounds)),
        (_, false) => dispatch!(Level::new(), simd => measure_on::<_, 3>(simd, records, bounds)),
    }
}

#[inline(always)]
fn measure_on<M: Math, const N: usize>(math: M, records: Strided<'_>, bounds: &mut BoundsBuilder) {
    let Some(mesh) = bounds.mesh else { return };
    let mut extent = Extent::new(math);
    for block in records.floats.chunks(M::WIDTH * records.stride) {
        extent.cover(math, &mesh, &transforms::<M, N>(math, block, records.stride));
    }
    extent.add_to(bounds, math, Strided { rows: N, ..records });
}

/// Measures records of which some are not finite, and leaves those out.
#[cold]
fn measure_in_parts(records: Strided<'_>, bounds: &mut BoundsBuilder) {
    bounds.left_out = true;
    let part = match records.floats.len() / records.stride {
        0 | 1 => return,
        2..=RUN => 1,
        _ => RUN,
    };
    for floats in records.floats.chunks(part * records.stride) {
        measure_strided(Strided { floats, ..records }, bounds);
    }
}
