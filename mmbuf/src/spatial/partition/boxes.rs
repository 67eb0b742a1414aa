//! The boxes of chunks, which grow at once and shrink when they are measured again.

use super::Partition;
use crate::kernel::{BoundsBuilder, measure};
use crate::layout::Aabb;

impl Partition {
    pub(super) fn grow(&mut self, index: u32, aabb: Aabb) {
        self.set_aabb(index, self.chunks[index as usize].aabb.union(aabb));
    }

    /// Queues a chunk if an instance's box has let go of a face of the chunk's.
    pub(super) fn may_shrink(&mut self, index: u32, old: Aabb, new: Aabb) {
        let aabb = self.chunks[index as usize].aabb;
        let lets_go = |axis: usize| {
            old.min[axis] <= aabb.min[axis] && new.min[axis] > aabb.min[axis]
                || old.max[axis] >= aabb.max[axis] && new.max[axis] < aabb.max[axis]
        };
        if (0..3).any(lets_go) {
            self.tidy_later(index);
        }
    }

    /// Measures the chunks that have taken instances without growing their boxes.
    pub(in crate::spatial) fn measure_unmeasured(&mut self) {
        for at in 0..self.unsent.len() {
            if self.chunks[self.unsent[at] as usize].unmeasured {
                self.remeasure(self.unsent[at]);
            }
        }
    }

    pub(super) fn remeasure(&mut self, index: u32) {
        let chunk = &mut self.chunks[index as usize];
        chunk.unmeasured = false;
        let aabb = self.box_of(&self.chunks[index as usize].records);
        if aabb != self.chunks[index as usize].aabb {
            self.set_aabb(index, aabb);
        }
    }

    pub(super) fn set_aabb(&mut self, index: u32, aabb: Aabb) {
        let chunk = &mut self.chunks[index as usize];
        chunk.aabb = aabb;
        self.trees[usize::from(chunk.moving)].set_aabb(chunk.node, aabb);
        self.send_later(index);
    }

    pub(super) fn box_of(&self, records: &[f32]) -> Aabb {
        let mut bounds = BoundsBuilder::new(Some(self.mesh));
        measure(records, self.layout, &mut bounds);
        bounds.build().unwrap_or(Aabb::EMPTY)
    }
}
