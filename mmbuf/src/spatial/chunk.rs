//! The instances of one MultiMesh, and their changes that have not been sent to the engine.

use arrayvec::ArrayVec;

use super::arena::Id;
use super::policy::{Key, MOST_PATCHES, MOVING};
use crate::layout::Aabb;

#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub(crate) id: Id,
    /// The number of the upload in which the instance's record last changed.
    pub(super) changed: u16,
    /// The instance's band of distance, as of the last time that its chunk was split between
    /// levels.
    pub(super) band: Option<u8>,
}

/// What has changed since the chunk was last sent.
#[derive(Default)]
pub(crate) struct Unsent {
    /// Whether the chunk is in the partition's list of chunks to send.
    pub(super) is_listed: bool,
    pub(crate) slots: ArrayVec<u32, MOST_PATCHES>,
    pub(crate) all_slots: bool,
    /// Whether any slot now holds a different instance.
    pub(crate) is_reordered: bool,
    /// Each instance's record as it was last sent. Empty unless the partition keeps motion and a
    /// record has changed.
    pub(crate) before: Vec<f32>,
}

impl Unsent {
    pub(crate) fn has_records(&self) -> bool {
        self.all_slots || !self.slots.is_empty()
    }
}

pub(crate) struct Chunk {
    pub(crate) members: Vec<Member>,
    pub(crate) records: Vec<f32>,
    /// Contains every instance, but may be too large until the chunk is measured again.
    pub(crate) aabb: Aabb,
    pub(crate) unsent: Unsent,
    /// The lowest and highest key that belong here. The spans of chunks never overlap.
    pub(super) span: [Key; 2],
    /// Whether the chunk is in the partition's queue of chunks whose AABB may shrink.
    pub(super) is_loose: bool,
    /// Whether the chunk has gained instances that `aabb` does not contain yet.
    pub(super) is_unmeasured: bool,
}

impl Default for Chunk {
    fn default() -> Self {
        Self {
            members: Vec::new(),
            records: Vec::new(),
            aabb: Aabb::EMPTY,
            unsent: Unsent::default(),
            span: [0; 2],
            is_loose: false,
            is_unmeasured: false,
        }
    }
}

impl Chunk {
    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }

    /// Whether the chunk is for instances that keep moving.
    pub(super) fn is_moving(&self) -> bool {
        self.span[0] >= MOVING
    }

    pub(super) fn record(&self, slot: usize, stride: usize) -> &[f32] {
        &self.records[slot * stride..][..stride]
    }

    /// The record as it was last sent, or `None` if the chunk has kept no such copy.
    pub(super) fn before(&self, slot: usize, stride: usize) -> Option<&[f32]> {
        self.unsent.before.get(slot * stride..(slot + 1) * stride)
    }

    /// Copies the records as they were last sent. Call this before changing any record.
    pub(super) fn keep_before(&mut self) {
        if self.unsent.before.is_empty() {
            self.unsent.before.extend_from_slice(&self.records);
        }
    }

    pub(super) fn set(&mut self, slot: usize, record: &[f32]) {
        self.records[slot * record.len()..][..record.len()].copy_from_slice(record);
        self.mark_changed(slot);
    }

    /// Adds instances. `before` has their records as they were last sent, if those may differ.
    #[inline]
    pub(super) fn extend(
        &mut self,
        members: impl Iterator<Item = Member>,
        records: &[f32],
        before: Option<&[f32]>,
    ) {
        if before.is_some() || !self.unsent.before.is_empty() {
            self.keep_before();
            self.unsent.before.extend_from_slice(before.unwrap_or(records));
        }
        let first = self.len();
        self.members.extend(members);
        self.records.extend_from_slice(records);
        for slot in (first..self.len()).take(MOST_PATCHES + 1) {
            self.mark_changed(slot);
        }
        self.unsent.is_reordered = true;
    }

    /// Removes an instance, and gives its slot to the last one.
    pub(super) fn swap_remove(&mut self, slot: usize, stride: usize) {
        self.members.swap_remove(slot);
        let last = self.len() * stride;
        for floats in [&mut self.records, &mut self.unsent.before] {
            if !floats.is_empty() {
                floats.copy_within(last.., slot * stride);
                floats.truncate(last);
            }
        }
        if slot < self.len() {
            self.mark_changed(slot);
        }
        self.unsent.is_reordered = true;
    }

    fn mark_changed(&mut self, slot: usize) {
        let pushed = self.unsent.slots.try_push(slot as u32);
        self.unsent.all_slots |= pushed.is_err();
    }
}

pub(super) fn same_bits(a: &[f32], b: &[f32]) -> bool {
    bytemuck::cast_slice::<_, u32>(a) == bytemuck::cast_slice::<_, u32>(b)
}
