//! The box around a mesh under many transforms.

use super::lanes::{Lanes, Rows, Single};
use crate::layout::Aabb;

/// The bounds so far, kept apart for each lane.
pub(super) struct Extent<L: Lanes> {
    min: [L::F; 3],
    max: [L::F; 3],
}

impl<L: Lanes> Extent<L> {
    #[inline(always)]
    pub(super) fn new(lanes: L) -> Self {
        Self { min: [lanes.splat(f32::INFINITY); 3], max: [lanes.splat(f32::NEG_INFINITY); 3] }
    }

    /// Takes in `mesh` under each lane's transform, unless the result is not finite.
    ///
    /// Summing the lesser and the greater product of each axis gives the very floats that
    /// transforming the outermost corners would, so rounding cannot leave a corner outside.
    #[inline(always)]
    pub(super) fn cover<const ROWS: usize>(
        &mut self,
        lanes: L,
        mesh: &Aabb,
        rows: &Rows<L::F, ROWS>,
    ) {
        let (mut lows, mut highs) = (self.min, self.max);
        // Zero times anything stays zero, but for an infinity or a NaN.
        let mut probe = lanes.splat(0.);
        for (axis, row) in rows.iter().enumerate() {
            let [mut low, mut high] = reach(lanes, row[0], mesh, 0);
            for (column, &entry) in row[..ROWS].iter().enumerate().skip(1) {
                let [lesser, greater] = reach(lanes, entry, mesh, column);
                (low, high) = (low + lesser, high + greater);
            }
            (lows[axis], highs[axis]) = (low + row[3], high + row[3]);
            probe = probe * lows[axis] * highs[axis];
        }
        let finite = lanes.less(probe, lanes.splat(1.));
        if !lanes.all(finite) {
            for axis in 0..ROWS {
                lows[axis] = lanes.select(finite, lows[axis], self.min[axis]);
                highs[axis] = lanes.select(finite, highs[axis], self.max[axis]);
            }
        }
        for axis in 0..ROWS {
            self.min[axis] = lanes.min(self.min[axis], lows[axis]);
            self.max[axis] = lanes.max(self.max[axis], highs[axis]);
        }
    }

    /// Grows `total` by the bounds of all lanes.
    #[inline(always)]
    pub(super) fn add_to(&self, total: &mut Aabb, lanes: L, mesh: &Aabb, axes: usize) {
        for axis in 0..3 {
            let (min, max) = if axis < axes {
                (lanes.least(self.min[axis]), lanes.greatest(self.max[axis]))
            } else {
                // A 2D transform leaves Z as the mesh has it.
                (mesh.min[axis], mesh.max[axis])
            };
            total.min[axis] = Single.min(total.min[axis], min);
            total.max[axis] = Single.max(total.max[axis], max);
        }
    }
}

/// How far down and up one entry of the basis carries the mesh.
#[inline(always)]
fn reach<L: Lanes>(lanes: L, entry: L::F, mesh: &Aabb, column: usize) -> [L::F; 2] {
    let (from, to) = (entry * mesh.min[column], entry * mesh.max[column]);
    [lanes.min(from, to), lanes.max(from, to)]
}
