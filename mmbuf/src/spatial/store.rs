//! The user's instances by handle, and which of them the partition has yet to hear about.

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

/// Instances that are packed at a time, so that they are still in the cache when they are placed.
const RUN: usize = 128;

/// How many instances are compared to tell whether most have changed.
const SAMPLE: usize = 64;

pub(crate) struct Store<T> {
    items: Arena<T>,
    /// Queries bring the partition up to date through `&self`.
    touched: RefCell<Touched>,
}

#[derive(Default)]
struct Touched {
    inserted: Vec<Id>,
    /// Removed or lent out for writing. One may be here several times.
    edited: Vec<Id>,
    /// Whether any instance may have changed, beyond those.
    all: bool,
    /// Whether the partition must forget what it has.
    is_new: bool,
    packed: Vec<f32>,
}

/// An instance that has no seat yet.
#[derive(Clone, Copy)]
struct Arrival {
    place: u64,
    id: Id,
}

impl Arrival {
    fn key(&self) -> Key {
        policy::key(false, self.place, self.id.serial)
    }
}

/// A radix sort by the highest bits of place that differ, and then of each tie by the rest.
fn sort(arrivals: &mut [Arrival], select: &mut Select, copy: &mut Vec<Arrival>) {
    let first = arrivals.first().map_or(0, |arrival| arrival.place);
    let differing = arrivals.iter().fold(0, |bits, arrival| bits | arrival.place ^ first);
    if differing == 0 || arrivals.len() <= 4 * RUN {
        return arrivals.sort_unstable_by_key(Arrival::key);
    }
    let shift = differing.ilog2().saturating_sub(31);
    select.sort_keys(arrivals.iter().map(|arrival| (arrival.place >> shift) as u32));
    arrivals.clone_into(copy);
    for (arrival, &index) in arrivals.iter_mut().zip(&select.indices) {
        *arrival = copy[index as usize];
    }
    for ties in arrivals.chunk_by_mut(|a, b| a.place >> shift == b.place >> shift) {
        if ties.len() > 1 {
            sort(ties, select, copy);
        }
    }
}

impl<T> Store<T> {
    pub(crate) fn new() -> Self {
        Self { items: Arena::new(), touched: RefCell::default() }
    }

    pub(crate) fn items(&self) -> &Arena<T> {
        &self.items
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        self.items.reserve(more);
        self.touched.get_mut().inserted.reserve(more);
    }

    #[inline]
    pub(crate) fn insert(&mut self, item: T) -> Handle {
        let id = self.items.insert(item);
        self.touched.get_mut().inserted.push(id);
        self.items.handle(id)
    }

    pub(crate) fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        let id = self.touch(handle)?;
        self.items.get_mut(id)
    }

    pub(crate) fn remove(&mut self, handle: Handle) -> Option<T> {
        let id = self.touch(handle)?;
        self.items.remove(id)
    }

    pub(crate) fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (Handle, &mut T)> {
        self.touched.get_mut().all = true;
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
        self.start_anew();
    }

    fn start_anew(&mut self) {
        *self.touched.get_mut() = Touched { is_new: true, ..Touched::default() };
    }

    fn touch(&mut self, handle: Handle) -> Option<Id> {
        let id = self.items.id(handle);
        self.items.get(id)?;
        // With no upload to empty the list, seating everything anew is the cheaper way.
        if self.touched.get_mut().edited.len() > 4 * self.items.indices() + 4096 {
            self.start_anew();
        }
        self.touched.get_mut().edited.push(id);
        Some(id)
    }
}

impl<T: MultiMeshInstance> Store<T> {
    /// Brings the partition up to date for an upload, and returns whether it has anything to send.
    pub(crate) fn end_upload(&mut self, partition: &mut Partition, grid: Grid) -> bool {
        if partition.grid != grid {
            partition.grid = grid;
            self.start_anew();
        }
        self.settle(partition);
        partition.end_upload();
        partition.has_unsent()
    }

    /// Removes the instances whose origins are in an AABB, and returns how many.
    pub(crate) fn remove_within(&mut self, partition: &mut Partition, region: Aabb) -> usize {
        self.settle(partition);
        let mut ids = Vec::new();
        partition.remove_within(region, |id| ids.push(id));
        // From the last to the first, so that the next instances fill the gap in sequence.
        let mut select = Select::default();
        select.sort_keys(ids.iter().map(|id| !id.index));
        for &index in &select.indices {
            self.items.remove(ids[index as usize]);
        }
        ids.len()
    }

    /// Packs what may have changed, and tells the partition.
    pub(crate) fn settle(&self, partition: &mut Partition) {
        let touched = &mut *self.touched.borrow_mut();
        let Touched { inserted, edited, all, is_new, packed } = touched;
        if inserted.is_empty() && edited.is_empty() && !*all && !*is_new {
            return;
        }
        let may_be_most =
            *all || edited.len() > RUN && policy::are_most(edited.len(), self.items.len());
        // Motion vectors need each instance's last record, which a new cut would lose.
        if *is_new || may_be_most && !partition.keeps_motion && self.have_most_changed(partition) {
            partition.clear();
            edited.clear();
            inserted.clear();
            inserted.extend(self.items.ids());
            *all = false;
        }
        // Removals come first, since a new instance may have the index of a removed one.
        edited.retain(|&id| {
            let lives = self.items.get(id).is_some();
            if !lives && let Some(seat) = partition.seat_of(id) {
                partition.unseat(seat);
            }
            lives
        });
        partition.reserve(self.items.indices());
        inserted.retain(|&id| !*all && self.items.get(id).is_some());
        if *all {
            edited.clear();
            edited.extend(self.items.ids());
        }
        for ids in edited.chunks(RUN) {
            partition.prefetch(ids);
            let records = self.pack(ids.iter().map(|id| id.index), packed);
            for (&id, record) in ids.iter().zip(records.chunks_exact(T::STRIDE)) {
                match partition.seat_of(id) {
                    Some(seat) => partition.set(seat, record),
                    None => inserted.push(id),
                }
            }
        }
        self.seat(&self.sort_by_key(inserted, partition, packed), partition, packed);
        partition.recut();
        for ids in [inserted, edited] {
            ids.clear();
            ids.shrink_to(self.items.len() / 8 + 4096);
        }
        touched.all = false;
        touched.is_new = false;
    }

    fn have_most_changed(&self, partition: &Partition) -> bool {
        // A step that is no round number meets no pattern in the user's edits.
        let step = (self.items.len() / SAMPLE) | 1;
        let sample = Vec::from_iter(self.items.ids().step_by(step));
        let has_changed = |id: &&Id| {
            let record = [self.items.at(id.index).pack()];
            let old = partition.seat_of(**id).map(|seat| partition.record(seat));
            !old.is_some_and(|old| same_bits(old, crate::as_floats(&record)))
        };
        self.items.len() > RUN
            && policy::are_most(sample.iter().filter(has_changed).count(), sample.len())
    }

    /// The finite ones of these instances, each once.
    fn sort_by_key(
        &self,
        ids: &[Id],
        partition: &Partition,
        packed: &mut Vec<f32>,
    ) -> Vec<Arrival> {
        let mut arrivals = Vec::with_capacity(ids.len());
        for ids in ids.chunks(RUN) {
            let records = self.pack(ids.iter().map(|id| id.index), packed).chunks_exact(T::STRIDE);
            for (&id, record) in ids.iter().zip(records) {
                if is_finite(record, T::LAYOUT) {
                    let place = partition.grid.place(origin(record, T::LAYOUT.transform.rows()));
                    arrivals.push(Arrival { place, id });
                }
            }
        }
        sort(&mut arrivals, &mut Select::default(), &mut Vec::new());
        arrivals.dedup_by_key(|arrival| arrival.id);
        arrivals
    }

    /// Fills chunks one after another, each while it is in the cache.
    fn seat(&self, mut arrivals: &[Arrival], partition: &mut Partition, packed: &mut Vec<f32>) {
        while !arrivals.is_empty() {
            let (index, count) = partition.admit(arrivals, Arrival::key);
            let (admitted, rest) = arrivals.split_at(count);
            for arrival in admitted {
                self.items.prefetch(arrival.id.index);
            }
            let records = self.pack(admitted.iter().map(|arrival| arrival.id.index), packed);
            partition.seat_new(index, admitted.iter().map(|arrival| arrival.id), records);
            arrivals = rest;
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
