//! Housekeeping that only improves speed, so each upload does just a share of it. AABBs shrink, and
//! instances that have come to rest return to the chunks for still instances.

use super::Partition;
use crate::layout::Aabb;
use crate::spatial::chunk::Member;
use crate::spatial::policy::{self, MOVING};

impl Partition {
    /// Gets the chunks ready to send, and does a share of the housekeeping.
    pub(in crate::spatial) fn end_upload(&mut self) {
        self.bring_back_resting();
        self.recut();
        let mut budget = policy::tidying_budget(self.upkeep.changes);
        while budget > 0 {
            let Some(index) = self.upkeep.loose.pop_front() else { break };
            let chunk = &mut self.chunks[index as usize];
            chunk.is_loose = false;
            chunk.records.shrink_to(2 * chunk.records.len());
            budget = budget.saturating_sub(chunk.len());
            if chunk.len() > 0 {
                self.measure(index);
            }
        }
        self.upkeep.upload = self.upkeep.upload.wrapping_add(1);
        self.upkeep.changes = 0;
    }

    /// Searches the next few chunks of moving instances for instances that have come to rest.
    fn bring_back_resting(&mut self) {
        let mut budget = policy::RESTING_BUDGET;
        while budget > 0 {
            let next = self.order.range(self.upkeep.resting_from.max(MOVING)..).next();
            self.upkeep.resting_from = next.map_or(MOVING, |(start, _)| start + 1);
            let Some((_, &index)) = next else { return };
            budget = budget.saturating_sub(self.chunks[index as usize].len());
            self.bring_back_from(index);
        }
    }

    fn bring_back_from(&mut self, index: u32) {
        for slot in (0..self.chunks[index as usize].len()).rev() {
            let Member { id, changed, .. } = self.chunks[index as usize].members[slot];
            if policy::has_come_to_rest(self.upkeep.upload.wrapping_sub(changed)) {
                let place = self.place_of(self.record((index, slot)));
                self.move_to_chunk_for((index, slot), policy::key(false, place, id.serial));
            }
        }
    }

    /// Queues a chunk to be measured again if an instance's AABB touched a face of the chunk's
    /// AABB, and no longer does.
    pub(super) fn queue_if_loose(&mut self, index: u32, old: Aabb, new: Aabb) {
        let chunk = &mut self.chunks[index as usize];
        let Aabb { min, max } = chunk.aabb;
        let leaves_face = |axis: usize| {
            old.min[axis] <= min[axis] && new.min[axis] > min[axis]
                || old.max[axis] >= max[axis] && new.max[axis] < max[axis]
        };
        if !chunk.is_loose && (0..3).any(leaves_face) {
            chunk.is_loose = true;
            self.upkeep.loose.push_back(index);
        }
    }
}
