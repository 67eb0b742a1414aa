//! The box around a mesh under many transforms.

use super::bounds_builder::BoundsBuilder;
use super::math::{Math, Scalar};
use super::transpose::Rows;
use crate::layout::Aabb;

/// The bounds so far, kept apart for each element of a vector.
pub(super) struct Extent<M: Math> {
    min: [M::F; 3],
    max: [M::F; 3],
    left_out: bool,
}

impl<M: Math> Extent<M> {
    #[inline(always)]
    pub(super) fn new(math: M) -> Self {
        Self {
            min: [math.splat(f32::INFINITY); 3],
            max: [math.splat(f32::NEG_INFINITY); 3],
            left_out: false,
        }
    }

    /// Takes in `mesh` under each instance's transform, unless the result is not finite.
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
        let (mut lows, mut highs) = (self.min, self.max);
        // The sum is finite if all its terms are, unless they are huge.
        let mut probe = math.splat(-0.);
        for (axis, row) in rows.iter().enumerate() {
            let [mut low, mut high] = reach(math, row[0], mesh, 0);
            for (column, &entry) in row[..ROWS].iter().enumerate().skip(1) {
                let [lesser, greater] = reach(math, entry, mesh, column);
                (low, high) = (low + lesser, high + greater);
            }
            (lows[axis], highs[axis]) = (low + row[3], high + row[3]);
            probe = probe + (lows[axis] + highs[axis]);
        }
        if !math.all(math.less(math.abs(probe), math.splat(f32::INFINITY))) {
            // Zero times anything stays zero, but for an infinity or a NaN.
            probe = math.splat(0.);
            for axis in 0..ROWS {
                probe = probe * lows[axis] * highs[axis];
            }
            let finite = math.less(probe, math.splat(1.));
            self.left_out |= !math.all(finite);
            for axis in 0..ROWS {
                lows[axis] = math.select(finite, lows[axis], self.min[axis]);
                highs[axis] = math.select(finite, highs[axis], self.max[axis]);
            }
        }
        for axis in 0..ROWS {
            self.min[axis] = math.min(self.min[axis], lows[axis]);
            self.max[axis] = math.max(self.max[axis], highs[axis]);
        }
    }

    /// Grows `bounds` by the bounds of all elements.
    #[inline(always)]
    pub(super) fn add_to(&self, bounds: &mut BoundsBuilder, math: M, mesh: &Aabb, axes: usize) {
        bounds.left_out |= self.left_out;
        let total = &mut bounds.total;
        for axis in 0..3 {
            let (min, max) = if axis < axes {
                (math.least(self.min[axis]), math.greatest(self.max[axis]))
            } else {
                // A 2D transform leaves Z as the mesh has it.
                (mesh.min[axis], mesh.max[axis])
            };
            total.min[axis] = Scalar.min(total.min[axis], min);
            total.max[axis] = Scalar.max(total.max[axis], max);
        }
    }
}

/// How far down and up one entry of the basis carries the mesh.
#[inline(always)]
fn reach<M: Math>(math: M, entry: M::F, mesh: &Aabb, column: usize) -> [M::F; 2] {
    let (from, to) = (entry * mesh.min[column], entry * mesh.max[column]);
    [math.min(from, to), math.max(from, to)]
}
