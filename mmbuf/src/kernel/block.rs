//! The work on one block of instances, as many as a SIMD vector holds.

use super::bounds::{Extent, Strided};
use super::bounds_builder::BoundsBuilder;
use super::math::Math;
use super::srgb;
use super::staging::{Staged, Staging};
use super::transform::{compose2d, compose3d};
use super::transpose::Rows;
use crate::layout::Aabb;

/// Where a block's staged rows come from, and where its finished rows go.
pub(crate) trait Block {
    fn read<const N: usize>(&mut self, index: usize) -> Rows<f32, N>;
    fn write<const N: usize>(&mut self, index: usize, rows: Rows<f32, N>);
}

/// Finishes blocks of staged records, and keeps their bounds.
pub(crate) struct Finisher<M: Math> {
    math: M,
    staging: Staging,
    mesh: Option<Aabb>,
    extent: Extent<M>,
}

impl<M: Math> Finisher<M> {
    #[inline(always)]
    pub(crate) fn new(math: M, staging: Staging, mesh: Option<Aabb>) -> Self {
        Self { math, staging, mesh, extent: Extent::new(math) }
    }

    #[inline(always)]
    pub(crate) fn transforms2d(&mut self, block: &mut impl Block) {
        let mut rows: Rows<M::F, 2> = if self.staging.is_read_by_axes() {
            load_axes2d(self.math, block)
        } else {
            load(self.math, block)
        };
        if let Staged::Transform2d(Some(rotation)) = self.staging.transform {
            rows = compose2d(self.math, rotation, rows);
        }
        // Even rows that needed no arithmetic are stored faster as vectors than float by float.
        store(self.math, rows, block);
        self.cover(&rows);
    }

    #[inline(always)]
    pub(crate) fn transforms3d(&mut self, block: &mut impl Block) {
        let mut rows: Rows<M::F, 3> = if self.staging.is_read_by_axes() {
            load_axes3d(self.math, block)
        } else {
            load(self.math, block)
        };
        if let Staged::Transform3d(Some(rotation)) = self.staging.transform {
            rows = compose3d(self.math, rotation, rows);
        }
        store(self.math, rows, block);
        self.cover(&rows);
    }

    /// Converts sRGB colors, given a block whose rows start at the color.
    #[inline(always)]
    pub(crate) fn colors(&self, block: &mut impl Block) {
        let [color]: Rows<M::F, 1> = load(self.math, block);
        store(self.math, [srgb::to_linear(self.math, color)], block);
    }

    /// Grows `bounds` by the blocks so far, whose records are `floats`.
    #[inline(always)]
    pub(crate) fn report(&self, bounds: &mut BoundsBuilder, floats: &[f32], stride: usize) {
        if self.mesh.is_some() {
            let records = Strided { floats, stride, rows: self.staging.rows() };
            self.extent.add_to(bounds, self.math, records);
        }
    }

    #[inline(always)]
    fn cover<const N: usize>(&mut self, rows: &Rows<M::F, N>) {
        if let Some(mesh) = &self.mesh {
            self.extent.cover(self.math, mesh, rows);
        }
    }
}

#[inline(always)]
fn load<M: Math, const N: usize>(math: M, block: &mut impl Block) -> Rows<M::F, N> {
    math.load(
        #[inline(always)]
        |index| block.read(index),
    )
}

/// Like `load`, for rows that were just made from axes. Reading the rows as axes again lets the
/// compiler drop the shuffles that made the rows.
#[inline(always)]
fn load_axes2d<M: Math>(math: M, block: &mut impl Block) -> Rows<M::F, 2> {
    let [[xx, xy, yx, yy], [ox, oy, x_padding, y_padding]] = math.load(
        #[inline(always)]
        |index| {
            let [x, y] = block.read(index);
            [[x[0], y[0], x[1], y[1]], [x[3], y[3], x[2], y[2]]]
        },
    );
    [[xx, yx, x_padding, ox], [xy, yy, y_padding, oy]]
}

/// Like [`load_axes2d`].
#[inline(always)]
fn load_axes3d<M: Math>(math: M, block: &mut impl Block) -> Rows<M::F, 3> {
    let [x, y, z, origin] = math.load(
        #[inline(always)]
        |index| {
            let [x, y, z] = block.read(index);
            [
                [x[0], y[0], z[0], 0.],
                [x[1], y[1], z[1], 0.],
                [x[2], y[2], z[2], 0.],
                [x[3], y[3], z[3], 0.],
            ]
        },
    );
    [[x[0], y[0], z[0], origin[0]], [x[1], y[1], z[1], origin[1]], [x[2], y[2], z[2], origin[2]]]
}

#[inline(always)]
fn store<M: Math, const N: usize>(math: M, rows: Rows<M::F, N>, block: &mut impl Block) {
    math.store(
        rows,
        #[inline(always)]
        |index, rows| block.write(index, rows),
    );
}
