//! Stores the user's instances by handle, and tracks the changes that the partition has not seen.

use std::cell::RefCell;

use super::arena::{Arena, Handle, Id};
use super::chunk::same_bits;
use super::partition::Partition;
use super::policy::{self, Grid, Key};
use crate::instance::MultiMeshInstance;
use crate::kernel::BoundsBuilder;
use crate::layout::Aabb;
use crate::layout::vector::origin;
use crate::pack::{Items, drive};
use crate::plan::limit::Limit;
use crate::plan::select::Select;
use crate::plan::slots::is_finite;
use crate::plan::storage::Limited;

/// How many instances are packed at a time: few enough to still be in the cache when placed.
const RUN: usize = 128;

/// How many instances are compared to tell whether most have changed.
const SAMPLE: usize = 64;

pub(crate) struct Store<T> {
    items: Arena<T>,
    /// In a `RefCell`, because queries bring the partition up to date through `&self`.
    pending: RefCell<PendingChanges>,
}

#[derive(Default)]
struct PendingChanges {
    inserted: Vec<Id>,
    /// Instances that were removed or borrowed mutably. An id may be listed several times.
    edited: Vec<Id>,
    /// Whether every instance may have changed, even those that are not listed.
    is_all_edited: bool,
    /// Whether the partition must be cleared and filled again.
    must_rebuild: bool,
    packed: Vec<f32>,
}

/// An instance that is not in a chunk yet.
#[derive(Clone, Copy)]
struct Unplaced {
    place: u64,
    id: Id,
}

impl Unplaced {
    fn key(&self) -> Key {
        policy::key(false, self.place, self.id.serial)
    }
}

/// Sorts by key. A radix sort orders the highest 32 bits of the place that differ, and then each
/// run of ties is sorted in the same way.
fn sort(unplaced: &mut [Unplaced], select: &mut Select, copy: &mut Vec<Unplaced>) {
    let first = unplaced.first().map_or(0, |instance| instance.place);
    let differing = unplaced.iter().fold(0, |bits, instance| bits | instance.place ^ first);
    if differing == 0 || unplaced.len() <= 4 * RUN {
        unplaced.sort_unstable_by_key(Unplaced::key);
        return;
    }
    let shift = differing.ilog2().saturating_sub(31);
    select.sort_keys(unplaced.iter().map(|instance| (instance.place >> shift) as u32));
    unplaced.clone_into(copy);
    for (instance, &index) in unplaced.iter_mut().zip(&select.indices) {
        *instance = copy[index as usize];
    }
    for ties in unplaced.chunk_by_mut(|a, b| a.place >> shift == b.place >> shift) {
        if ties.len() > 1 {
            sort(ties, select, copy);
        }
    }
}

impl<T> Store<T> {
    pub(crate) fn new() -> Self {
        Self { items: Arena::new(), pending: RefCell::default() }
    }

    pub(crate) fn items(&self) -> &Arena<T> {
        &self.items
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        self.items.reserve(more);
        self.pending.get_mut().inserted.reserve(more);
    }

    #[inline]
    pub(crate) fn insert(&mut self, item: T) -> Handle {
        let id = self.items.insert(item);
        self.pending.get_mut().inserted.push(id);
        self.items.handle(id)
    }

    pub(crate) fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        let id = self.mark_edited(handle)?;
        self.items.get_mut(id)
    }

    pub(crate) fn remove(&mut self, handle: Handle) -> Option<T> {
        let id = self.mark_edited(handle)?;
        self.items.remove(id)
    }

    pub(crate) fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (Handle, &mut T)> {
        self.pending.get_mut().is_all_edited = true;
        self.items.iter_mut()
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(Handle, &mut T) -> bool) {
        let gone =
            self.iter_mut().filter_map(|(handle, item)| (!keep(handle, item)).then_some(handle));
        for handle in Vec::from_iter(gone) {
            self.remove(handle);
        }
    }

    pub(crate) fn clear(&mut self) {
        self.items.clear();
        self.rebuild_later();
    }

    fn rebuild_later(&mut self) {
        *self.pending.get_mut() =
            PendingChanges { must_rebuild: true, ..PendingChanges::default() };
    }

    fn mark_edited(&mut self, handle: Handle) -> Option<Id> {
        let id = self.items.id(handle);
        self.items.get(id)?;
        // If no upload comes to empty the list, it is cheaper to rebuild than to let the list grow.
        if self.pending.get_mut().edited.len() > 4 * self.items.index_count() + 4096 {
            self.rebuild_later();
        }
        self.pending.get_mut().edited.push(id);
        Some(id)
    }
}

impl<T: MultiMeshInstance> Store<T> {
    /// Brings the partition up to date for an upload, and returns whether any chunk must be sent.
    pub(crate) fn end_upload(&mut self, partition: &mut Partition, grid: Grid) -> bool {
        if partition.grid != grid {
            partition.grid = grid;
            self.rebuild_later();
        }
        self.sync_partition(partition);
        partition.end_upload();
        partition.has_unsent()
    }

    /// Removes the instances whose origins are in an AABB, and returns how many.
    pub(crate) fn remove_within(&mut self, partition: &mut Partition, region: Aabb) -> usize {
        self.sync_partition(partition);
        let mut ids = Vec::new();
        partition.remove_within(region, |id| ids.push(id));
        // Free the indices from highest to lowest, so that new instances reuse them in ascending
        // order.
        let mut select = Select::default();
        select.sort_keys(ids.iter().map(|id| !id.index));
        for &index in &select.indices {
            self.items.remove(ids[index as usize]);
        }
        ids.len()
    }

    /// Packs the instances that may have changed, and updates the partition with them.
    pub(crate) fn sync_partition(&self, partition: &mut Partition) {
        let pending = &mut *self.pending.borrow_mut();
        let PendingChanges { inserted, edited, is_all_edited, must_rebuild, packed } = pending;
        if inserted.is_empty() && edited.is_empty() && !*is_all_edited && !*must_rebuild {
            return;
        }
        let may_be_most = *is_all_edited
            || edited.len() > RUN && policy::are_most(edited.len(), self.items.len());
        // Motion vectors need each instance's last record, which a rebuild would lose.
        if *must_rebuild
            || may_be_most && !partition.keeps_motion && self.have_most_changed(partition)
        {
            partition.clear();
            edited.clear();
            inserted.clear();
            inserted.extend(self.items.ids());
            *is_all_edited = false;
        }
        // Removals come first, since a new instance may have the index of a removed one.
        edited.retain(|&id| {
            let is_live = self.items.get(id).is_some();
            if !is_live && let Some(location) = partition.location_of(id) {
                partition.remove(location);
            }
            is_live
        });
        partition.reserve(self.items.index_count());
        inserted.retain(|&id| !*is_all_edited && self.items.get(id).is_some());
        if *is_all_edited {
            edited.clear();
            edited.extend(self.items.ids());
        }
        for ids in edited.chunks(RUN) {
            partition.prefetch(ids);
            let records = self.pack(ids.iter().map(|id| id.index), packed);
            for (&id, record) in ids.iter().zip(records.chunks_exact(T::STRIDE)) {
                match partition.location_of(id) {
                    Some(location) => partition.set(location, record),
                    None => inserted.push(id),
                }
            }
        }
        let unplaced = self.sort_by_key(inserted, partition, packed);
        self.add_to_chunks(&unplaced, partition, packed);
        partition.recut();
        for ids in [inserted, edited] {
            ids.clear();
            ids.shrink_to(self.items.len() / 8 + 4096);
        }
        pending.is_all_edited = false;
        pending.must_rebuild = false;
    }

    fn have_most_changed(&self, partition: &Partition) -> bool {
        // An odd step is unlikely to line up with a pattern in the user's edits.
        let step = (self.items.len() / SAMPLE) | 1;
        let sample = Vec::from_iter(self.items.ids().step_by(step));
        let has_changed = |id: &&Id| {
            let record = [self.items.at(id.index).pack()];
            let old = partition.location_of(**id).map(|location| partition.record(location));
            !old.is_some_and(|old| same_bits(old, crate::as_floats(&record)))
        };
        self.items.len() > RUN
            && policy::are_most(sample.iter().filter(has_changed).count(), sample.len())
    }

    /// Sorts these instances by key, and drops repeats and instances that are not finite.
    fn sort_by_key(
        &self,
        ids: &[Id],
        partition: &Partition,
        packed: &mut Vec<f32>,
    ) -> Vec<Unplaced> {
        let mut unplaced = Vec::with_capacity(ids.len());
        for ids in ids.chunks(RUN) {
            let records = self.pack(ids.iter().map(|id| id.index), packed).chunks_exact(T::STRIDE);
            for (&id, record) in ids.iter().zip(records) {
                if is_finite(record, T::LAYOUT) {
                    let place = partition.grid.place(origin(record, T::LAYOUT.transform.rows()));
                    unplaced.push(Unplaced { place, id });
                }
            }
        }
        sort(&mut unplaced, &mut Select::default(), &mut Vec::new());
        unplaced.dedup_by_key(|instance| instance.id);
        unplaced
    }

    /// Fills one chunk after another, so that each is finished while it is in the cache.
    fn add_to_chunks(
        &self,
        mut unplaced: &[Unplaced],
        partition: &mut Partition,
        packed: &mut Vec<f32>,
    ) {
        while !unplaced.is_empty() {
            let (index, count) = partition.assign_chunk(unplaced, Unplaced::key);
            let (assigned, rest) = unplaced.split_at(count);
            for instance in assigned {
                self.items.prefetch(instance.id.index);
            }
            let records = self.pack(assigned.iter().map(|instance| instance.id.index), packed);
            partition.add_new(index, assigned.iter().map(|instance| instance.id), records);
            unplaced = rest;
        }
        packed.truncate(8192 * T::STRIDE);
        packed.shrink_to(16_384 * T::STRIDE);
    }

    fn pack<'a>(&self, indices: impl Iterator<Item = u32>, storage: &'a mut Vec<f32>) -> &'a [f32] {
        let items = Items::new(indices.map(|index| self.items.at(index)));
        let sink = &mut Limited { storage, limit: Limit::of(T::LAYOUT) };
        let count = drive(items, sink, &mut { BoundsBuilder::NONE }, None);
        &storage[..count.expect("there is memory for one chunk") * T::STRIDE]
    }
}
