//! From positions to places, and how chunks are cut.

use slotmap::Key;

use super::Partition;
use crate::layout::TransformFormat;
use crate::layout::vector::origin;
use crate::spatial::chunk::Chunk;
use crate::spatial::dense::Handle;
use crate::spatial::tree::Place;

/// The steps of a [`Place`] along the side of a cell.
pub(super) const CELL: u32 = 1 << 12;

/// How chunks are cut.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Grid {
    /// The side of a cell. A chunk is part of one cell only if that is crowded.
    cell: f32,
    /// No chunk's origins are farther apart than this, in steps.
    pub(super) widest: u32,
}

impl Grid {
    /// Sparse cells join up, but stay small beside the `range` at which chunks change level.
    pub(crate) fn adaptive(transform: TransformFormat, range: f32) -> Self {
        // In metres and in pixels, this is about as fine as culling pays for a draw call.
        let cell = if transform == TransformFormat::Transform3d { 32. } else { 512. };
        // A power of two, so that small changes of the range do not cut the world anew.
        let widest = (range / 2. / cell * CELL as f32).log2().round().exp2() as u32;
        Self { cell, widest: widest.max(CELL / 8) - 1 }
    }

    pub(crate) fn fixed(cell: f32) -> Self {
        Self { cell, widest: CELL - 1 }
    }
}

impl Partition {
    /// How far an instance may be outside its chunk's home. Without that, one that sways at a
    /// border would change chunks in every round.
    pub(super) fn margin(&self, chunk: &Chunk) -> u32 {
        chunk.longest_side().1 / 4 + self.grid.widest.min(CELL) / 16
    }

    #[inline]
    pub(super) fn place_of(&self, handle: Handle, record: &[f32]) -> Place {
        // The low half of a handle is its index among the live ones.
        self.place_at(origin(record, self.layout.transform.rows()), handle.data().as_ffi() as u32)
    }

    /// A number for a record's cell on the ground, which is close to those of its neighbours.
    pub(in crate::spatial) fn cell_of(&self, record: &[f32]) -> u32 {
        let rows = self.layout.transform.rows();
        let place = self.place_at(origin(record, rows), 0);
        let spread = |at: u32| {
            let steps = [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)];
            steps
                .into_iter()
                .fold((at / CELL) & 0xffff, |bits, (shift, mask)| (bits | bits << shift) & mask)
        };
        spread(place[0]) | spread(place[rows - 1]) << 1
    }

    /// Beyond half a million cells from the origin, places are those of the edge.
    #[inline]
    pub(super) fn place_at(&self, origin: [f32; 3], serial: u32) -> Place {
        let scale = f64::from(CELL) / f64::from(self.grid.cell);
        let [x, y, z] = origin.map(|at| (f64::from(at) * scale + f64::from(1_u32 << 31)) as u32);
        [x, y, z, serial]
    }
}
