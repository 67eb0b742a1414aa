//! Spreads records over chunks by place, and tracks which chunks must be sent.
//!
//! Instances that keep moving live in a second tree, so that still ones are not sent with them.
//! Boxes grow at once. Whatever takes a pass over a whole chunk waits in a queue, of which each
//! round does a share.

mod boxes;
mod grid;
mod queries;
mod tidy;

use std::array::from_fn;
use std::collections::VecDeque;

use slotmap::SecondaryMap;

use super::chunk::{Chunk, Member, Unsent, same_bits};
use super::dense::Handle;
use super::tree::Tree;
use crate::kernel::{BoundsBuilder, prefetch};
use crate::layout::vector::origin;
use crate::layout::{Aabb, Layout};
use crate::plan::slots::is_finite;
pub(crate) use grid::Grid;

/// An instance that changes again within this many rounds counts as moving.
const BRIEFLY: u32 = 8;

/// So many instances may start to count as moving in one round, beyond a share of the changes.
const PROMOTIONS: usize = 4096;

#[derive(Clone, Copy)]
struct Seat {
    chunk: u32,
    slot: u32,
}

/// An instance on its way to a chunk.
struct Traveller<'a> {
    member: Member,
    record: &'a [f32],
    /// Its record as it was last sent, if motion is kept and that differs.
    before: Option<&'a [f32]>,
}

pub(crate) struct Partition {
    layout: Layout,
    grid: Grid,
    /// The box that is measured under each transform. It holds the origin.
    mesh: Aabb,
    /// Whether chunks keep their last records, for motion vectors.
    pub(crate) keeps_motion: bool,
    /// An empty chunk is in no tree, and is reused once the engine has heard of it.
    pub(crate) chunks: Vec<Chunk>,
    free_chunks: Vec<u32>,
    /// Those of the still and of the moving instances.
    trees: [Tree; 2],
    /// Instances that are not finite have none.
    seats: SecondaryMap<Handle, Seat>,
    seated: usize,
    /// Whether it has dropped all instances, and must be given them again.
    pub(super) emptied: bool,
    unsent: Vec<u32>,
    untidy: VecDeque<u32>,
    /// Where the search for instances that have come to rest goes on.
    resting_cursor: usize,
    round: u32,
    changes: usize,
    promotions: usize,
}

impl Partition {
    pub(crate) fn new(layout: Layout) -> Self {
        Self {
            layout,
            grid: Grid::adaptive(layout.transform, f32::INFINITY),
            mesh: Aabb::default(),
            keeps_motion: false,
            chunks: Vec::new(),
            free_chunks: Vec::new(),
            trees: Default::default(),
            seats: SecondaryMap::new(),
            seated: 0,
            emptied: false,
            unsent: Vec::new(),
            untidy: VecDeque::new(),
            resting_cursor: 0,
            round: 0,
            changes: 0,
            promotions: 0,
        }
    }

    pub(crate) fn set_grid(&mut self, grid: Grid) {
        if std::mem::replace(&mut self.grid, grid) != grid {
            self.clear();
        }
    }

    pub(crate) fn mesh(&self) -> Aabb {
        self.mesh
    }

    /// Returns whether it has changed.
    pub(crate) fn set_mesh(&mut self, mesh: Aabb) -> bool {
        let mesh = mesh.union(Aabb::default());
        let changed = std::mem::replace(&mut self.mesh, mesh) != mesh;
        if changed {
            (0..self.chunks.len() as u32).for_each(|chunk| self.remeasure(chunk));
        }
        changed
    }

    /// How many instances have changed in this round.
    pub(super) fn changes(&self) -> usize {
        self.changes
    }

    pub(super) fn seated(&self) -> usize {
        self.seated
    }

    pub(super) fn has(&self, handle: Handle) -> bool {
        self.seats.contains_key(handle)
    }

    pub(super) fn reserve(&mut self, handles: usize) {
        self.seats.set_capacity(handles);
    }

    pub(super) fn clear(&mut self) {
        (self.seats, self.seated, self.trees) = Default::default();
        self.emptied = true;
        for chunk in 0..self.chunks.len() as u32 {
            if self.chunks[chunk as usize].len() > 0 {
                self.vacate(chunk);
            }
        }
    }

    /// Gives instances these records, whether they are new or not.
    pub(super) fn set_each(&mut self, handles: &[Handle], records: &[f32]) {
        for (handles, records) in handles.chunks(64).zip(records.chunks(64 * self.layout.stride()))
        {
            self.prefetch(handles);
            for (&handle, record) in handles.iter().zip(records.chunks_exact(self.layout.stride()))
            {
                self.set(handle, record);
            }
        }
    }

    /// Scattered instances miss the cache, and in a loop of their own those misses overlap.
    fn prefetch(&self, handles: &[Handle]) {
        for seat in handles.iter().filter_map(|&handle| self.seats.get(handle)) {
            let (chunk, slot) = (&self.chunks[seat.chunk as usize], seat.slot as usize);
            prefetch(&chunk.members[slot]);
            prefetch(chunk.record(slot, self.layout.stride()));
        }
    }

    fn set(&mut self, handle: Handle, record: &[f32]) {
        let Some(&Seat { chunk: index, slot }) = self.seats.get(handle) else {
            if is_finite(record, self.layout) {
                let member = Member { handle, changed: self.round.wrapping_sub(BRIEFLY + 1) };
                self.seated += 1;
                self.seat(Traveller { member, record, before: None }, false);
            }
            return;
        };
        let (slot, stride) = (slot as usize, record.len());
        let chunk = &self.chunks[index as usize];
        if same_bits(chunk.record(slot, stride), record) {
            return;
        } else if !is_finite(record, self.layout) {
            return self.remove(handle);
        }
        let (old, new) = (self.box_of(chunk.record(slot, stride)), self.box_of(record));
        let again = (1..=BRIEFLY).contains(&self.round.wrapping_sub(chunk.members[slot].changed));
        let promoted = again && !chunk.moving && self.promotions < PROMOTIONS + self.changes / 8;
        let (place, moving) = (self.place_of(handle, record), chunk.moving || promoted);
        let strays = !chunk.is_near(&place, self.margin(chunk));

        let chunk = &mut self.chunks[index as usize];
        if self.keeps_motion {
            chunk.keep_before();
        }
        chunk.set(slot, record);
        chunk.members[slot].changed = self.round;
        self.changes += 1;
        self.promotions += usize::from(promoted);
        self.may_shrink(index, old, new);
        if !(promoted || strays) || !self.move_to(index, slot, moving) {
            self.grow(index, new);
            self.split_if_crowded(index);
        }
    }

    /// Gives a chunk's instances these records if most of them differ, which is quicker than one
    /// at a time. Returns whether it did.
    pub(super) fn set_all(&mut self, index: u32, records: &[f32], bounds: BoundsBuilder) -> bool {
        let (chunk, stride) = (&mut self.chunks[index as usize], self.layout.stride());
        let old = chunk.records.chunks_exact(stride);
        // A sample shows well enough whether the rest is worth sparing.
        let sample = old.zip(records.chunks_exact(stride)).step_by(chunk.len().div_ceil(16));
        if bounds.left_out
            || sample.filter(|(old, new)| same_bits(old, new)).count() * 4 > chunk.len().min(16) - 1
        {
            return false;
        }
        if self.keeps_motion {
            chunk.keep_before();
        }
        chunk.records.copy_from_slice(records);
        chunk.members.iter_mut().for_each(|member| member.changed = self.round);
        chunk.unsent.all_slots = true;
        self.changes += chunk.len();
        self.set_aabb(index, bounds.build().unwrap_or(Aabb::EMPTY));
        let chunk = &self.chunks[index as usize];
        let (margin, rows) = (self.margin(chunk), self.layout.transform.rows());
        let (mut low, mut high) = (Aabb::EMPTY.min, Aabb::EMPTY.max);
        for at in records.chunks_exact(stride).map(|record| origin(record, rows)) {
            low = from_fn(|axis| if at[axis] < low[axis] { at[axis] } else { low[axis] });
            high = from_fn(|axis| if at[axis] > high[axis] { at[axis] } else { high[axis] });
        }
        if ![low, high].iter().all(|&at| chunk.is_near(&self.place_at(at, 0), margin)) {
            self.tidy_later(index);
        }
        true
    }

    pub(super) fn remove(&mut self, handle: Handle) {
        if let Some(Seat { chunk, slot }) = self.seats.remove(handle) {
            self.seated -= 1;
            self.changes += 1;
            self.unseat(chunk, slot as usize);
        }
    }

    /// Calls `send` with each chunk that has changed. An empty one is gone.
    pub(crate) fn send(&mut self, mut send: impl FnMut(usize, &Chunk)) {
        for index in self.unsent.drain(..) {
            let chunk = &mut self.chunks[index as usize];
            send(index as usize, chunk);
            let mut before = std::mem::take(&mut chunk.unsent).before;
            // A chunk that changes as a whole is likely to need the memory again.
            before.clear();
            if chunk.len() == 0 {
                self.free_chunks.push(index);
            } else if chunk.moving || chunk.members[0].changed.wrapping_add(1) == self.round {
                chunk.unsent = Unsent { before, ..Unsent::default() };
            }
        }
    }

    /// Makes the next `send` give every chunk.
    pub(crate) fn resend(&mut self) {
        for index in 0..self.chunks.len() as u32 {
            if self.chunks[index as usize].len() > 0 {
                self.send_later(index);
            }
        }
    }

    /// Puts an instance into the chunk for its place.
    #[inline]
    fn seat(&mut self, Traveller { member, record, before }: Traveller<'_>, moving: bool) {
        let place = self.place_of(member.handle, record);
        let index = self.trees[usize::from(moving)].find(&place).unwrap_or_else(|gap| {
            let index = self.add_chunk(moving);
            self.chunks[index as usize].node =
                self.trees[usize::from(moving)].fill(gap, &place, index);
            index
        });
        let chunk = &mut self.chunks[index as usize];
        self.seats.insert(member.handle, Seat { chunk: index, slot: chunk.len() as u32 });
        chunk.push(member, record, before);
        chunk.extend_home(&place);
        // A chunk that is sent whole anyway is cheaper to measure whole.
        if chunk.unsent.all_slots {
            chunk.unmeasured = true;
        } else {
            self.grow(index, self.box_of(record));
        }
        self.send_later(index);
        self.split_if_crowded(index);
    }

    /// Takes an instance out of its chunk. The caller sees to its seat.
    fn unseat(&mut self, index: u32, slot: usize) {
        let stride = self.layout.stride();
        self.may_shrink(
            index,
            self.box_of(self.chunks[index as usize].record(slot, stride)),
            Aabb::EMPTY,
        );
        self.swap_remove(index, slot);
        let chunk = &self.chunks[index as usize];
        if chunk.len() == 0 {
            self.trees[usize::from(chunk.moving)].remove(chunk.node);
            self.vacate(index);
        } else if chunk.len() < tidy::SPARSE / 2 {
            self.tidy_later(index);
        }
        self.send_later(index);
    }

    /// Gives a slot to its chunk's last instance, and moves that one's seat with it.
    fn swap_remove(&mut self, index: u32, slot: usize) {
        let chunk = &mut self.chunks[index as usize];
        chunk.swap_remove(slot, self.layout.stride());
        if let Some(last) = chunk.members.get(slot) {
            self.seats[last.handle].slot = slot as u32;
        }
    }

    /// Moves an instance to the chunk for its place in one of the trees. Returns whether that is
    /// another chunk.
    fn move_to(&mut self, index: u32, slot: usize, moving: bool) -> bool {
        let (chunk, stride) = (&self.chunks[index as usize], self.layout.stride());
        let (member, mut states) = (chunk.members[slot], [[0.; 20]; 2]);
        let place = self.place_of(member.handle, chunk.record(slot, stride));
        if self.trees[usize::from(moving)].find(&place).is_ok_and(|found| found == index) {
            self.chunks[index as usize].extend_home(&place);
            return false;
        }
        states[0][..stride].copy_from_slice(chunk.record(slot, stride));
        states[1][..stride].copy_from_slice(chunk.before(slot, stride));
        let [record, before] = states.each_ref().map(|floats| &floats[..stride]);
        self.unseat(index, slot);
        self.seat(
            Traveller { member, record, before: (!same_bits(record, before)).then_some(before) },
            moving,
        );
        true
    }

    fn add_chunk(&mut self, moving: bool) -> u32 {
        let index = self.free_chunks.pop().unwrap_or_else(|| {
            self.chunks.push(Chunk::new(moving));
            self.chunks.len() as u32 - 1
        });
        self.chunks[index as usize].moving = moving;
        self.send_later(index);
        index
    }

    /// Empties a chunk that has left its tree.
    fn vacate(&mut self, index: u32) {
        self.send_later(index);
        let chunk = &mut self.chunks[index as usize];
        *chunk = Chunk { untidy: chunk.untidy, ..Chunk::new(false) };
        chunk.unsent.listed = true;
    }

    #[inline]
    fn send_later(&mut self, index: u32) {
        if !std::mem::replace(&mut self.chunks[index as usize].unsent.listed, true) {
            self.unsent.push(index);
        }
    }
}
