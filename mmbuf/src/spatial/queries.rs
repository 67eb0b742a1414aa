//! Finds instances by a ray or an AABB, through the tree over the chunks.

use super::arena::Id;
use super::chunk::Chunk;
use super::partition::Partition;
use crate::layout::Aabb;
use crate::layout::vector::origin;
use crate::ray::Ray;

impl Partition {
    /// The chunks whose AABBs `meets` accepts, in the order of their keys.
    pub(crate) fn search(&mut self, meets: impl Fn(&Aabb) -> bool) -> Vec<u32> {
        self.refresh_tree();
        let mut found = Vec::new();
        self.tree.search(&meets, &mut |index| found.push(index));
        found
    }

    /// The nearest hit along a ray. `enter` gives the distance at which the ray enters an AABB, and
    /// `cast` gives the slot and distance of the nearest hit in a chunk. A tie goes to the chunk
    /// that is drawn last.
    pub(crate) fn nearest(
        &mut self,
        enter: impl Fn(&Aabb) -> Option<f64>,
        mut cast: impl FnMut(usize, &Chunk) -> Option<(usize, f64)>,
    ) -> Option<(Id, f64)> {
        self.refresh_tree();
        let mut nearest: Option<(Id, f64, u32)> = None;
        self.tree.trace(&enter, &mut |index| {
            let chunk = &self.chunks[index as usize];
            let rank = self.tree.rank(index);
            if let Some((slot, distance)) = cast(index as usize, chunk)
                && nearest.is_none_or(|(_, best, best_rank)| {
                    distance < best || distance == best && rank > best_rank
                })
            {
                nearest = Some((chunk.members[slot].id, distance, rank));
            }
            nearest.map_or(f64::INFINITY, |(_, distance, _)| distance)
        });
        nearest.map(|(id, distance, _)| (id, distance))
    }

    /// The nearest instance that the ray hits. The ray's mesh AABB must lie within the partition's.
    pub(crate) fn raycast(&mut self, ray: Ray) -> Option<(Id, f64)> {
        let layout = self.layout;
        if self.grid.orders_drawing() {
            for index in self.search(|aabb| ray.enter(aabb).is_some()) {
                self.sort(index);
            }
        }
        self.nearest(|aabb| ray.enter(aabb), |_, chunk| ray.cast(&chunk.records, layout))
    }

    /// The instances whose origins are in an AABB.
    pub(crate) fn within(&mut self, region: Aabb) -> Vec<Id> {
        let mut ids = Vec::new();
        for index in self.search(|aabb| intersects(aabb, &region)) {
            let chunk = &self.chunks[index as usize];
            ids.extend(self.slots_within(chunk, region).map(|slot| chunk.members[slot].id));
        }
        ids
    }

    /// Removes the instances whose origins are in an AABB, and calls `removed` with each.
    pub(super) fn remove_within(&mut self, region: Aabb, mut removed: impl FnMut(Id)) {
        let mut slots = Vec::new();
        for index in self.search(|aabb| intersects(aabb, &region)) {
            let chunk = &self.chunks[index as usize];
            slots.clear();
            slots.extend(self.slots_within(chunk, region));
            for &slot in &slots {
                removed(chunk.members[slot].id);
            }
            if slots.len() == chunk.len() {
                self.vacate(index);
            } else {
                for &slot in slots.iter().rev() {
                    self.remove((index, slot));
                }
            }
        }
    }

    fn slots_within(&self, chunk: &Chunk, region: Aabb) -> impl Iterator<Item = usize> {
        let is_all_inside = region.union(chunk.aabb) == region;
        let stride = self.layout.stride();
        let rows = self.layout.transform.rows();
        (0..chunk.len()).filter(move |&slot| {
            is_all_inside || {
                let at = origin(chunk.record(slot, stride), rows);
                intersects(&Aabb { min: at, max: at }, &region)
            }
        })
    }
}

fn intersects(a: &Aabb, b: &Aabb) -> bool {
    (0..3).all(|axis| a.min[axis] <= b.max[axis] && b.min[axis] <= a.max[axis])
}
