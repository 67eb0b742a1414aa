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

/// Where an instance is. A location is stale unless the member there has the instance's id.
#[derive(Clone, Copy, Default)]
struct Location {
    chunk: u32,
    slot: u32,
}

pub(crate) struct Partition {
    pub(super) layout: Layout,
    pub(super) grid: Grid,
    /// The AABB that is measured under each transform. It always contains the origin.
    mesh: Aabb,
    /// Whether chunks keep their last records, for motion vectors.
    pub(crate) keeps_motion: bool,
    pub(crate) chunks: Vec<Chunk>,
    /// The chunks that have instances, by the start of their spans.
    order: BTreeMap<Key, u32>,
    /// The empty chunks. The last one is reused first, and may still have a MultiMesh.
    vacant: Vec<u32>,
    pub(super) tree: Tree,
    /// Indexed by `Id::index`. An instance that is not finite is in no chunk, so its entry is
    /// stale.
    locations: Vec<Location>,
    unsent: Vec<u32>,
    /// The chunks that have gained or lost instances since the last upload.
    resized: Vec<u32>,
    upkeep: Upkeep,
}

/// The state of the housekeeping that is spread over many uploads.
#[derive(Default)]
struct Upkeep {
    /// The number of the current upload, which wraps.
    upload: u16,
    /// How many instances have changed since the last upload.
    changes: usize,
    /// The chunks whose AABBs may shrink.
    loose: VecDeque<u32>,
    /// The key at which the search for instances that have come to rest continues.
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
            locations: Vec::new(),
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

    /// Returns whether the AABB has changed.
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

    pub(super) fn reserve(&mut self, index_count: usize) {
        self.locations.resize(index_count, Location::default());
    }

    /// Empties every chunk, from the last to the first. If a similar world is then added, each
    /// chunk gets the MultiMesh that it had before.
    pub(super) fn clear(&mut self) {
        while let Some((_, &index)) = self.order.last_key_value() {
            self.vacate(index);
        }
    }

    /// The chunk and the slot of an instance.
    #[inline]
    pub(super) fn location_of(&self, id: Id) -> Option<(u32, usize)> {
        let Location { chunk, slot } = *self.locations.get(id.index as usize)?;
        let member = self.chunks.get(chunk as usize)?.members.get(slot as usize)?;
        (member.id == id).then_some((chunk, slot as usize))
    }

    /// Prefetches these instances. They are scattered, and a loop of its own lets their cache
    /// misses overlap.
    pub(super) fn prefetch(&self, ids: &[Id]) {
        let stride = self.layout.stride();
        for location in ids.iter().map(|id| self.locations[id.index as usize]) {
            let slot = location.slot as usize;
            if let Some(chunk) =
                self.chunks.get(location.chunk as usize).filter(|it| slot < it.len())
            {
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

    /// Replaces an instance's record, and moves the instance to another chunk if its key requires.
    pub(super) fn set(&mut self, (index, slot): (u32, usize), record: &[f32]) {
        if same_bits(self.record((index, slot)), record) {
            return;
        }
        if !is_finite(record, self.layout) {
            self.remove((index, slot));
            return;
        }
        let (old, new) = (self.aabb_of(self.record((index, slot))), self.aabb_of(record));
        let place = self.place_of(record);
        let upload = self.upkeep.upload;
        let chunk = &mut self.chunks[index as usize];
        let Member { id, changed, .. } = chunk.members[slot];
        let is_moving = chunk.is_moving() || self.grid.starts_moving(upload.wrapping_sub(changed));
        if self.keeps_motion {
            chunk.keep_before();
        }
        chunk.set(slot, record);
        chunk.members[slot].changed = upload;
        self.upkeep.changes += 1;
        self.queue_if_loose(index, old, new);
        let key = policy::key(is_moving, place, id.serial);
        let has_left = self.move_to_chunk_for((index, slot), key);
        if !has_left {
            self.set_aabb(index, self.chunks[index as usize].aabb.union(new));
        }
    }

    /// Takes an instance out of its chunk.
    pub(super) fn remove(&mut self, (index, slot): (u32, usize)) {
        self.queue_if_loose(index, self.aabb_of(self.record((index, slot))), Aabb::EMPTY);
        self.upkeep.changes += 1;
        let chunk = &mut self.chunks[index as usize];
        chunk.swap_remove(slot, self.layout.stride());
        if let Some(last) = chunk.members.get(slot) {
            self.locations[last.id.index as usize].slot = slot as u32;
        }
        if chunk.len() == 0 { self.vacate(index) } else { self.note_resized(index) }
    }

    /// Adds new instances to the chunk that `assign_chunk` has returned for them.
    pub(super) fn add_new(&mut self, index: u32, ids: impl Iterator<Item = Id>, records: &[f32]) {
        // Backdate the change, so that positioning an instance just after inserting it does not
        // count as moving.
        let changed = self.upkeep.upload.wrapping_sub(u16::MAX / 2);
        self.add_members(index, ids.map(|id| Member { id, changed, band: None }), records, None);
    }

    /// Calls `send` with each chunk that has changed. An empty chunk has been removed. If `send`
    /// returns false, the chunk is sent whole the next time.
    pub(crate) fn send(&mut self, mut send: impl FnMut(usize, &mut Chunk) -> bool) {
        let mut unsent = std::mem::take(&mut self.unsent);
        unsent.retain(|&index| {
            self.sort(index);
            let chunk = &mut self.chunks[index as usize];
            let was_sent = send(index as usize, chunk);
            if !was_sent {
                chunk.unsent.all_slots = true;
                return true;
            }
            let mut before = std::mem::take(&mut chunk.unsent.before);
            chunk.unsent = Unsent::default();
            if chunk.len() == 0 {
                *chunk = Chunk { is_loose: chunk.is_loose, ..Chunk::default() };
            } else if chunk.is_moving() {
                // A moving chunk will need this memory again soon.
                before.clear();
                chunk.unsent.before = before;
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

    /// Makes the next `send` visit every chunk.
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

    fn add_members(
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
            self.locations[member.id.index as usize] = Location { chunk: index, slot };
        }
        // A chunk that is sent whole anyway is cheaper to measure whole.
        if chunk.unsent.all_slots && first < policy::MOST_PATCHES * (chunk.len() - first) {
            chunk.is_unmeasured = true;
        } else {
            self.set_aabb(index, self.chunks[index as usize].aabb.union(self.aabb_of(records)));
        }
        self.note_resized(index);
    }

    /// Moves an instance to the chunk for `key`, and returns whether that is a different chunk.
    fn move_to_chunk_for(&mut self, (index, slot): (u32, usize), key: Key) -> bool {
        let [low, high] = self.chunks[index as usize].span;
        if (low..=high).contains(&key) {
            return false;
        }
        let (target, _) = self.assign_chunk(&[key], |&key| key);
        if target == index {
            // The chunk's span has grown to include the key.
            self.note_resized(index);
            return false;
        }
        let chunk = &self.chunks[index as usize];
        let stride = self.layout.stride();
        let copy =
            |floats: &[f32]| arrayvec::ArrayVec::<f32, 20>::from_iter(floats.iter().copied());
        let member = chunk.members[slot];
        let record = copy(chunk.record(slot, stride));
        let before = chunk.before(slot, stride).map(copy);
        self.remove((index, slot));
        self.add_members(target, [member].into_iter(), &record, before.as_deref());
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
