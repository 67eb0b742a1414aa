//! The work on one block of instances, as many as the lanes are wide.

use super::bounds::Extent;
use super::lanes::{Lanes, Rows};
use super::recipe::{Recipe, Staged};
use super::srgb;
use super::transform::{compose2d, compose3d};
use crate::layout::Aabb;

/// Where a block's staged rows come from, and where its finished rows go.
pub(super) trait Block {
    fn read<const N: usize>(&mut self, lane: usize) -> Rows<f32, N>;
    fn write<const N: usize>(&mut self, lane: usize, rows: Rows<f32, N>);
}

/// Takes blocks through a recipe, and keeps their bounds.
pub(super) struct Finisher<'a, L: Lanes> {
    lanes: L,
    recipe: Recipe,
    mesh: Option<&'a Aabb>,
    extent: Extent<L>,
}

impl<'a, L: Lanes> Finisher<'a, L> {
    #[inline(always)]
    pub(super) fn new(lanes: L, recipe: Recipe, mesh: Option<&'a Aabb>) -> Self {
        Self { lanes, recipe, mesh, extent: Extent::new(lanes) }
    }

    #[inline(always)]
    pub(super) fn transforms2d(&mut self, block: &mut impl Block) {
        let mut rows: Rows<L::F, 2> = load(self.lanes, block);
        if let Staged::Transform2d(Some(turn)) = self.recipe.transform {
            rows = compose2d(self.lanes, turn, rows);
        }
        // Even unchanged, rows store faster from vectors than from the scalars that staged them.
        store(self.lanes, rows, block);
        self.cover(&rows);
    }

    #[inline(always)]
    pub(super) fn transforms3d(&mut self, block: &mut impl Block) {
        let mut rows: Rows<L::F, 3> = load(self.lanes, block);
        if let Staged::Transform3d(Some(turn)) = self.recipe.transform {
            rows = compose3d(self.lanes, turn, rows);
        }
        store(self.lanes, rows, block);
        self.cover(&rows);
    }

    /// Converts sRGB colors, given a block whose rows start at the color.
    #[inline(always)]
    pub(super) fn colors(&self, block: &mut impl Block) {
        let [color]: Rows<L::F, 1> = load(self.lanes, block);
        store(self.lanes, [srgb::to_linear(self.lanes, color)], block);
    }

    /// Grows `total` by the bounds of the blocks so far.
    #[inline(always)]
    pub(super) fn report(&self, total: &mut Aabb) {
        if let Some(mesh) = self.mesh {
            self.extent.add_to(total, self.lanes, mesh, self.recipe.rows());
        }
    }

    #[inline(always)]
    fn cover<const N: usize>(&mut self, rows: &Rows<L::F, N>) {
        if let Some(mesh) = self.mesh {
            self.extent.cover(self.lanes, mesh, rows);
        }
    }
}

#[inline(always)]
fn load<L: Lanes, const N: usize>(lanes: L, block: &mut impl Block) -> Rows<L::F, N> {
    lanes.load(
        #[inline(always)]
        |lane| block.read(lane),
    )
}

#[inline(always)]
fn store<L: Lanes, const N: usize>(lanes: L, rows: Rows<L::F, N>, block: &mut impl Block) {
    lanes.store(
        rows,
        #[inline(always)]
        |lane, rows| block.write(lane, rows),
    );
}
