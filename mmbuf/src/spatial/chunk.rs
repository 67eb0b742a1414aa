//! The instances of one MultiMesh, and what the engine has yet to hear about them.

use arrayvec::ArrayVec;

use super::dense::Handle;
use super::tree::{NodeId, Place};
use crate::layout::Aabb;

/// With more changed slots than this, the whole chunk is sent.
const MOST_PATCHES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub(super) handle: Handle,
    /// The round in which its record last changed.
    pub(super) changed: u32,
}

/// What has changed since the chunk was last sent.
#[derive(Default)]
pub(crate) struct Unsent {
    /// Whether the chunk is in the partition's list of those to send.
    pub(super) listed: bool,
    pub(crate) slots: ArrayVec<u32, MOST_PATCHES>,
    pub(crate) all_slots: bool,
    /// Whether a slot has another instance than it had.
    pub(crate) reshuffled: bool,
    /// Each instance's record as it was last sent, if motion is kept and any has changed.
    pub(crate) before: Vec<f32>,
}

pub(crate) struct Chunk {
    pub(super) members: Vec<Member>,
    pub(crate) records: Vec<f32>,
    /// Holds every instance, and may be loose until the chunk is tidied.
    pub(crate) aabb: Aabb,
    pub(crate) unsent: Unsent,
    /// The lowest and the highest place that the tree has sent here.
    pub(super) home: [Place; 2],
    pub(super) node: NodeId,
    /// Whether it is for instances that keep moving.
    pub(super) moving: bool,
    /// Whether it is in the partition's queue of those to tidy.
    pub(super) untidy: bool,
    /// Whether it has taken instances that `aabb` does not hold yet.
    pub(super) unmeasured: bool,
}

pub(super) const NOWHERE: [Place; 2] = [[u32::MAX; 4], [0; 4]];

impl Chunk {
    pub(super) fn new(moving: bool) -> Self {
        Self {
            members: Vec::new(),
            records: Vec::new(),
            aabb: Aabb::EMPTY,
            unsent: Unsent::default(),
            home: NOWHERE,
            node: 0,
            moving,
            untidy: false,
            unmeasured: false,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }

    pub(super) fn handles(&self) -> impl Iterator<Item = Handle> {
        self.members.iter().map(|member| member.handle)
    }

    /// Those of a new set of records that are not the chunk's own.
    pub(super) fn differing<'a>(
        &self,
        records: &'a [f32],
    ) -> impl Iterator<Item = (Handle, &'a [f32])> {
        let stride = records.len() / self.len();
        let pairs = self.records.chunks_exact(stride).zip(records.chunks_exact(stride));
        self.handles()
            .zip(pairs)
            .filter_map(|(handle, (old, new))| (!same_bits(old, new)).then_some((handle, new)))
    }

    pub(crate) fn record(&self, slot: usize, stride: usize) -> &[f32] {
        &self.records[slot * stride..][..stride]
    }

    /// The record as it was last sent.
    pub(super) fn before(&self, slot: usize, stride: usize) -> &[f32] {
        self.unsent
            .before
            .get(slot * stride..(slot + 1) * stride)
            .unwrap_or(self.record(slot, stride))
    }

    /// Keeps the records as they were last sent, before any of them changes.
    pub(super) fn keep_before(&mut self) {
        if self.unsent.before.is_empty() {
            self.unsent.before.extend_from_slice(&self.records);
        }
    }

    pub(super) fn set(&mut self, slot: usize, record: &[f32]) {
        self.records[slot * record.len()..][..record.len()].copy_from_slice(record);
        self.note(slot);
    }

    /// Adds an instance, with its record as it was last sent if that differs.
    #[inline]
    pub(super) fn push(&mut self, member: Member, record: &[f32], before: Option<&[f32]>) {
        if before.is_some() || !self.unsent.before.is_empty() {
            self.keep_before();
            self.unsent.before.extend_from_slice(before.unwrap_or(record));
        }
        self.note(self.len());
        self.unsent.reshuffled = true;
        self.members.push(member);
        self.records.extend_from_slice(record);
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
            self.note(slot);
            self.unsent.reshuffled = true;
        }
    }

    fn note(&mut self, slot: usize) {
        self.unsent.all_slots |= self.unsent.slots.try_push(slot as u32).is_err();
    }

    #[inline]
    pub(super) fn extend_home(&mut self, place: &Place) {
        let [low, high] = self.home;
        self.home = [
            std::array::from_fn(|axis| low[axis].min(place[axis])),
            std::array::from_fn(|axis| high[axis].max(place[axis])),
        ];
    }

    /// The axis of space along which its home is longest, and that length.
    #[inline]
    pub(super) fn longest_side(&self) -> (usize, u32) {
        let side = |axis: usize| (axis, self.home[1][axis].saturating_sub(self.home[0][axis]));
        [side(2), side(1)].into_iter().fold(side(0), |a, b| if b.1 > a.1 { b } else { a })
    }

    /// Whether a place is in its home, or at most `margin` outside.
    pub(super) fn is_near(&self, place: &Place, margin: u32) -> bool {
        let [low, high] = self.home;
        (0..3).all(|axis| {
            (low[axis].saturating_sub(margin)..=high[axis].saturating_add(margin))
                .contains(&place[axis])
        })
    }
}

pub(super) fn same_bits(a: &[f32], b: &[f32]) -> bool {
    bytemuck::cast_slice::<_, u32>(a) == bytemuck::cast_slice::<_, u32>(b)
}
