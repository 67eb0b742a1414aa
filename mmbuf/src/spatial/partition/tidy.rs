//! Keeping chunks compact: splitting, joining, and moving instances to where they belong.

use super::grid::CELL;
use super::{Partition, Seat};
use crate::spatial::chunk::NOWHERE;
use crate::spatial::tree::{Kind, Place};

/// A chunk of several cells splits above this many instances, and two join below half of it.
pub(super) const SPARSE: usize = 256;

/// A chunk within one cell splits above this many, so that sending it stays cheap.
const CROWDED: usize = 4096;

/// An instance that has not changed for this many rounds counts as still again.
const AT_REST: u32 = 64;

/// The instances that a round may pass over to tidy, beyond a share of its changes.
const TIDYING: usize = 1024;

/// Moving an instance costs as much as passing over this many.
const MOVE_COST: usize = 16;

impl Partition {
    /// Does a share of the tidying, in proportion to what has changed.
    pub(crate) fn end_round(&mut self) {
        self.look_for_resting();
        let mut budget = TIDYING + self.changes.min(256) * 16 + self.changes / 2;
        while budget > 0
            && let Some(index) = self.untidy.pop_front()
        {
            self.chunks[index as usize].untidy = false;
            budget = budget.saturating_sub(self.tidy(index));
        }
        self.measure_unmeasured();
        (self.round, self.changes, self.promotions) = (self.round.wrapping_add(1), 0, 0);
    }

    pub(super) fn tidy_later(&mut self, index: u32) {
        if !std::mem::replace(&mut self.chunks[index as usize].untidy, true) {
            self.untidy.push_back(index);
        }
    }

    /// Queues the next chunk of moving instances, of a few that are tried.
    fn look_for_resting(&mut self) {
        if self.trees[1].root.is_none() {
            return;
        }
        for _ in 0..self.chunks.len().min(256) {
            self.resting_cursor = (self.resting_cursor + 1) % self.chunks.len();
            if self.chunks[self.resting_cursor].moving {
                return self.tidy_later(self.resting_cursor as u32);
            }
        }
    }

    /// Returns how much work it was.
    fn tidy(&mut self, index: u32) -> usize {
        let (stride, mut work) = (self.layout.stride(), self.chunks[index as usize].len() + 1);
        let margin = self.margin(&self.chunks[index as usize]);
        // While it is at it, all that are outside go, so that the next time is long in coming.
        let all_strays =
            !self.places(index).all(|place| self.chunks[index as usize].is_near(&place, margin));
        for slot in (0..self.chunks[index as usize].len()).rev() {
            let chunk = &self.chunks[index as usize];
            let Some(member) = chunk.members.get(slot) else { continue };
            let rests = chunk.moving && self.round.wrapping_sub(member.changed) > AT_REST;
            if rests
                || all_strays
                    && !chunk.is_near(&self.place_of(member.handle, chunk.record(slot, stride)), 0)
            {
                self.move_to(index, slot, chunk.moving && !rests);
                work += MOVE_COST;
            }
        }
        if self.chunks[index as usize].len() > 0 {
            self.shrink_home(index);
            self.remeasure(index);
            self.split_if_crowded(index);
            self.join_if_sparse(index);
            let chunk = &mut self.chunks[index as usize];
            chunk.records.shrink_to(2 * chunk.records.len());
        }
        work
    }

    fn places(&self, index: u32) -> impl Iterator<Item = Place> {
        let chunk = &self.chunks[index as usize];
        let records = chunk.records.chunks_exact(self.layout.stride());
        chunk
            .members
            .iter()
            .zip(records)
            .map(|(member, record)| self.place_of(member.handle, record))
    }

    /// An instance that has strayed counts as being at the edge of the home.
    fn shrink_home(&mut self, index: u32) {
        let home = self.chunks[index as usize].home;
        let [mut low, mut high] = NOWHERE;
        for place in self.places(index) {
            for axis in 0..4 {
                (low[axis], high[axis]) = (low[axis].min(place[axis]), high[axis].max(place[axis]));
            }
        }
        self.chunks[index as usize].home = [clamp(low, home), clamp(high, home)];
    }

    #[inline]
    fn is_crowded(&self, count: usize, side: u32) -> bool {
        side > self.grid.widest || count > if side >= CELL { SPARSE } else { CROWDED }
    }

    #[inline]
    pub(super) fn split_if_crowded(&mut self, index: u32) {
        let chunk = &self.chunks[index as usize];
        if self.is_crowded(chunk.len(), chunk.longest_side().1) {
            self.split(index);
        }
    }

    /// Cuts a chunk across its longest side, at the roundest coordinate.
    fn split(&mut self, index: u32) {
        self.shrink_home(index);
        let chunk = &self.chunks[index as usize];
        let (home, moving, (axis, side)) = (chunk.home, chunk.moving, chunk.longest_side());
        let axis = if side > 0 { axis } else { 3 };
        let ends = home.map(|place| place[axis]);
        if !self.is_crowded(chunk.len(), side) || ends[0] == ends[1] {
            return;
        }
        let (other, bit) = (self.add_chunk(moving), (ends[0] ^ ends[1]).ilog2());
        let node = self.trees[usize::from(moving)].branch(
            self.chunks[index as usize].node,
            axis,
            ends,
            other,
        );
        self.chunks[other as usize].node = node;
        self.chunks[index as usize].home = NOWHERE;
        for slot in (0..self.chunks[index as usize].len()).rev() {
            let chunk = &self.chunks[index as usize];
            let place =
                self.place_of(chunk.members[slot].handle, chunk.record(slot, self.layout.stride()));
            let place = clamp(place, home);
            let goes = place[axis] >> bit & 1 == 1;
            self.chunks[if goes { other } else { index } as usize].extend_home(&place);
            if goes {
                self.transfer(index, slot, other);
            }
        }
        for part in [index, other] {
            self.chunks[part as usize].unmeasured = true;
            self.send_later(part);
            self.split_if_crowded(part);
        }
    }

    fn join_if_sparse(&mut self, index: u32) {
        let chunk = &self.chunks[index as usize];
        let tree = &self.trees[usize::from(chunk.moving)];
        let Some(Kind::Leaf(other)) = tree.sibling(chunk.node).map(|node| tree.kind(node)) else {
            return;
        };
        let Ok([chunk, kept]) = self.chunks.get_disjoint_mut([index as usize, other as usize])
        else {
            return;
        };
        let home = kept.home;
        chunk.home.iter().for_each(|place| kept.extend_home(place));
        if chunk.len() + kept.len() > SPARSE / 2 || kept.longest_side().1 > self.grid.widest {
            kept.home = home;
            return;
        }
        kept.unmeasured = true;
        self.trees[usize::from(chunk.moving)].remove(chunk.node);
        for slot in (0..chunk.len()).rev() {
            self.transfer(index, slot, other);
        }
        self.vacate(index);
        self.send_later(other);
        self.tidy_later(other);
    }

    fn transfer(&mut self, from: u32, slot: usize, to: u32) {
        let stride = self.layout.stride();
        let Ok([source, target]) = self.chunks.get_disjoint_mut([from as usize, to as usize])
        else {
            return;
        };
        let (member, has_before) = (source.members[slot], !source.unsent.before.is_empty());
        self.seats[member.handle] = Seat { chunk: to, slot: target.len() as u32 };
        target.push(
            member,
            source.record(slot, stride),
            has_before.then(|| source.before(slot, stride)),
        );
        self.swap_remove(from, slot);
    }
}

fn clamp(place: Place, [low, high]: [Place; 2]) -> Place {
    std::array::from_fn(|axis| place[axis].max(low[axis]).min(high[axis]))
}
