//! The work on one block of instances, as many as a SIMD vector holds.

use super::bounds::Extent;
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
        let mut rows: Rows<M::F, 2> = load(self.math, block);
        if let Staged::Transform2d(Some(rotation)) = self.staging.transform {
            rows = compose2d(self.math, rotation, rows);
        }
        // Even unchanged, rows store faster from vectors than from the scalars that staged them.
        store(self.math, rows, block);
        self.cover(&rows);
    }

    #[inline(always)]
    pub(crate) fn transforms3d(&mut self, block: &mut impl Block) {
        let mut rows: Rows<M::F, 3> = load(self.math, block);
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

    /// Grows `bounds` by the bounds of the blocks so far.
    #[inline(always)]
    pub(crate) fn report(&self, bounds: &mut BoundsBuilder) {
        if let Some(mesh) = &self.mesh {
            self.extent.add_to(bounds, self.math, mesh, self.staging.rows());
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

#[inline(always)]
fn store<M: Math, const N: usize>(math: M, rows: Rows<M::F, N>, block: &mut impl Block) {
    math.store(
        rows,
        #[inline(always)]
        |index, rows| block.write(index, rows),
    );
}
