//! Keeps each record in the chunk for its key, and tracks which chunks must be sent.

mod cuts;
mod upkeep;

use std::collections::{BTreeMap, VecDeque};

use super::arena::Id;
use super::chunk::{Chunk, Member, Unsent, same_bits};
use super::policy::{self, Grid, Key};
use super::tree::Tree;
use crate::kernel::{BoundsBuilder, measure, prefetch};
use crate::layout::vector::origin;
use crate::layout::{Aabb, Layout};
use crate::plan::slots::is_finite;

/// Where an instance is, if the member there has its id.
#[derive(Clone, Copy, Default)]
struct Seat {
    chunk: u32,
    slot: u32,
}

pub(crate) struct Partition {
    pub(super) layout: Layout,
    pub(super) grid: Grid,
    /// The AABB that is measured under each transform. It holds the origin.
    mesh: Aabb,
    /// Whether chunks keep their last records, for motion vectors.
    pub(crate) keeps_motion: bool,
    pub(crate) chunks: Vec<Chunk>,
    /// The chunks that have instances, by the start of their spans.
    order: BTreeMap<Key, u32>,
    /// The others. The last is used first, and may still have a MultiMesh.
    vacant: Vec<u32>,
    pub(super) tree: Tree,
    /// By the index of the id. Instances that are not finite have none.
    seats: Vec<Seat>,
    unsent: Vec<u32>,
    /// The chunks that have gained or lost instances since the last upload.
    resized: Vec<u32>,
    upkeep: Upkeep,
}

/// The work that uploads share out.
#[derive(Default)]
struct Upkeep {
    upload: u16,
    /// How many instances have changed since the last upload.
    changes: usize,
    loose: VecDeque<u32>,
    /// Where the search for instances that have come to rest goes on.
    resting_from: Key,
}

impl Partition {
    pub(crate) fn new(layout: Layout) -> Self {
        Self {
            layout,
            grid: Grid::new(layout.transform, None),
            mesh: Aabb::default(),
            keeps_motion: false,
            chunks: Vec::new(),
            order: BTreeMap::new(),
            vacant: Vec::new(),
            tree: Tree::default(),
            seats: Vec::new(),
            unsent: Vec::new(),
            resized: Vec::new(),
            upkeep: Upkeep::default(),
        }
    }

    /// The indices of the chunks that have instances, in the order of their keys.
    pub(crate) fn in_order(&self) -> impl ExactSizeIterator<Item = u32> {
        self.order.values().copied()
    }

    pub(crate) fn mesh(&self) -> Aabb {
        self.mesh
    }

    /// Returns whether it has changed.
    pub(crate) fn set_mesh(&mut self, mesh: Aabb) -> bool {
        let old = self.mesh;
        self.mesh = mesh.union(Aabb::default());
        if self.mesh != old {
            for index in Vec::from_iter(self.in_order()) {
                self.measure(index);
            }
        }
        self.mesh != old
    }

    pub(super) fn reserve(&mut self, indices: usize) {
        self.seats.resize(indices, Seat::default());
    }

    /// Empties every chunk. Seated again, a like world gives each chunk the MultiMesh that it had.
    pub(super) fn clear(&mut self) {
        while let Some((_, &index)) = self.order.last_key_value() {
            self.vacate(index);
        }
    }

    /// The chunk and the slot of an instance.
    #[inline]
    pub(super) fn seat_of(&self, id: Id) -> Option<(u32, usize)> {
        let Seat { chunk, slot } = *self.seats.get(id.index as usize)?;
        let member = self.chunks.get(chunk as usize)?.members.get(slot as usize)?;
        (member.id == id).then_some((chunk, slot as usize))
    }

    /// Scattered instances miss the cache, and in a loop of their own those misses overlap.
    pub(super) fn prefetch(&self, ids: &[Id]) {
        let stride = self.layout.stride();
        for seat in ids.iter().map(|id| self.seats[id.index as usize]) {
            let slot = seat.slot as usize;
            if let Some(chunk) = self.chunks.get(seat.chunk as usize).filter(|it| slot < it.len()) {
                prefetch(&chunk.members[slot]);
                prefetch(chunk.record(slot, stride));
            }
        }
    }

    pub(super) fn record(&self, (index, slot): (u32, usize)) -> &[f32] {
        self.chunks[index as usize].record(slot, self.layout.stride())
    }

    #[inline]
    pub(super) fn place_of(&self, record: &[f32]) -> u64 {
        self.grid.place(origin(record, self.layout.transform.rows()))
    }

    /// Gives the instance in a seat this record.
    pub(super) fn set(&mut self, (index, slot): (u32, usize), record: &[f32]) {
        if same_bits(self.record((index, slot)), record) {
            return;
        } else if !is_finite(record, self.layout) {
            return self.unseat((index, slot));
        }
        let (old, new) = (self.aabb_of(self.record((index, slot))), self.aabb_of(record));
        let (place, upload) = (self.place_of(record), self.upkeep.upload);
        let chunk = &mut self.chunks[index as usize];
        let Member { id, changed, .. } = chunk.members[slot];
        let is_moving = chunk.is_moving() || self.grid.starts_moving(upload.wrapping_sub(changed));
        if self.keeps_motion {
            chunk.keep_before();
        }
        chunk.set(slot, record);
        chunk.members[slot].changed = upload;
        self.upkeep.changes += 1;
        self.may_shrink(index, old, new);
        if !self.reseat((index, slot), policy::key(is_moving, place, id.serial)) {
            self.set_aabb(index, self.chunks[index as usize].aabb.union(new));
        }
    }

    /// Takes an instance out of its chunk.
    pub(super) fn unseat(&mut self, (index, slot): (u32, usize)) {
        self.may_shrink(index, self.aabb_of(self.record((index, slot))), Aabb::EMPTY);
        self.upkeep.changes += 1;
        let chunk = &mut self.chunks[index as usize];
        chunk.swap_remove(slot, self.layout.stride());
        if let Some(last) = chunk.members.get(slot) {
            self.seats[last.id.index as usize].slot = slot as u32;
        }
        if chunk.len() == 0 { self.vacate(index) } else { self.note_resized(index) }
    }

    /// Adds new instances to the chunk that has admitted them.
    pub(super) fn seat_new(&mut self, index: u32, ids: impl Iterator<Item = Id>, records: &[f32]) {
        // An instance that is placed just after it is inserted is not moving for that.
        let changed = self.upkeep.upload.wrapping_sub(u16::MAX / 2);
        self.seat(index, ids.map(|id| Member { id, changed, band: None }), records, None);
    }

    /// Calls `send` with each chunk that has changed, of which an empty one is gone. A chunk for
    /// which that returns false is sent whole the next time.
    pub(crate) fn send(&mut self, mut send: impl FnMut(usize, &mut Chunk) -> bool) {
        let mut unsent = std::mem::take(&mut self.unsent);
        unsent.retain(|&index| {
            self.sort(index);
            let chunk = &mut self.chunks[index as usize];
            if !send(index as usize, chunk) {
                chunk.unsent.all_slots = true;
                return true;
            }
            let mut before = std::mem::take(&mut chunk.unsent).before;
            if chunk.len() == 0 {
                *chunk = Chunk { is_loose: chunk.is_loose, ..Chunk::default() };
            } else if chunk.is_moving() {
                before.clear();
                chunk.unsent = Unsent { before, ..Unsent::default() };
            }
            false
        });
        self.unsent = unsent;
    }

    #[inline]
    pub(crate) fn send_later(&mut self, index: u32) {
        let unsent = &mut self.chunks[index as usize].unsent;
        if !unsent.is_listed {
            unsent.is_listed = true;
            self.unsent.push(index);
        }
    }

    pub(super) fn has_unsent(&self) -> bool {
        !self.unsent.is_empty()
    }

    /// Makes the next `send` give every chunk.
    pub(crate) fn resend(&mut self) {
        for index in Vec::from_iter(self.in_order()) {
            self.send_later(index);
        }
    }

    pub(super) fn refresh_tree(&mut self) {
        if self.tree.is_stale() {
            let chunks =
                self.order.values().map(|&index| (index, self.chunks[index as usize].aabb));
            self.tree.build(chunks, self.chunks.len());
        }
    }

    fn seat(
        &mut self,
        index: u32,
        members: impl Iterator<Item = Member>,
        records: &[f32],
        before: Option<&[f32]>,
    ) {
        let chunk = &mut self.chunks[index as usize];
        let first = chunk.len();
        chunk.extend(members, records, before);
        for (slot, member) in (first as u32..).zip(&chunk.members[first..]) {
            self.seats[member.id.index as usize] = Seat { chunk: index, slot };
        }
        // A chunk that is sent whole anyway is cheaper to measure whole.
        if chunk.unsent.all_slots && first < policy::MOST_PATCHES * (chunk.len() - first) {
            chunk.is_unmeasured = true;
        } else {
            self.set_aabb(index, self.chunks[index as usize].aabb.union(self.aabb_of(records)));
        }
        self.note_resized(index);
    }

    /// Moves an instance to the chunk for its key. Returns whether that is another one.
    fn reseat(&mut self, (index, slot): (u32, usize), key: Key) -> bool {
        let [low, high] = self.chunks[index as usize].span;
        if (low..=high).contains(&key) {
            return false;
        }
        let (target, _) = self.admit(&[key], |&key| key);
        if target == index {
            // Its span has grown.
            self.note_resized(index);
            return false;
        }
        let (chunk, stride) = (&self.chunks[index as usize], self.layout.stride());
        let copy =
            |floats: &[f32]| arrayvec::ArrayVec::<f32, 20>::from_iter(floats.iter().copied());
        let (member, record) = (chunk.members[slot], copy(chunk.record(slot, stride)));
        let before = chunk.before(slot, stride).map(copy);
        self.unseat((index, slot));
        self.seat(target, [member].into_iter(), &record, before.as_deref());
        true
    }

    fn note_resized(&mut self, index: u32) {
        if self.resized.last() != Some(&index) {
            self.resized.push(index);
        }
        self.send_later(index);
    }

    fn measure(&mut self, index: u32) {
        self.chunks[index as usize].is_unmeasured = false;
        let aabb = self.aabb_of(&self.chunks[index as usize].records);
        if aabb != self.chunks[index as usize].aabb {
            self.set_aabb(index, aabb);
        }
    }

    fn set_aabb(&mut self, index: u32, aabb: Aabb) {
        self.chunks[index as usize].aabb = aabb;
        self.tree.set_aabb(index, aabb);
        self.send_later(index);
    }

    fn aabb_of(&self, records: &[f32]) -> Aabb {
        let mut bounds = BoundsBuilder::new(Some(self.mesh));
        measure(records, self.layout, &mut bounds);
        bounds.build().unwrap_or(Aabb::EMPTY)
    }
}
