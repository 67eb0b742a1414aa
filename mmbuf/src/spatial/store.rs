//! The user's instances by handle, and which of them may have changed.

use std::cell::RefCell;

use super::dense::{Dense, Handle};
use super::partition::Partition;
use crate::instance::MultiMeshInstance;
use crate::kernel::BoundsBuilder;
use crate::pack::{Items, drive};
use crate::plan::limit::Limit;
use crate::plan::select::Select;
use crate::plan::storage::Limited;

/// Instances that are packed at a time, so that they are still in the cache when they are placed.
const RUN: usize = 256;

/// From this many on, instances are sorted before they are placed.
const MANY: usize = 32_768;

pub(crate) struct Store<T> {
    items: Dense<T>,
    /// Queries bring the partition up to date through `&self`.
    touched: RefCell<Touched>,
    /// The chunk and the index at which regrouping goes on.
    regrouped: (usize, usize),
}

#[derive(Default)]
struct Touched {
    /// Inserted, removed or lent out for writing. One may be here several times.
    handles: Vec<Handle>,
    /// Whether any instance may have changed, beyond those.
    all: bool,
    cleared: bool,
    packed: Vec<f32>,
    /// The records of chunks in which few have changed, and their handles.
    later: (Vec<Handle>, Vec<f32>),
}

impl<T> Store<T> {
    pub(crate) fn new() -> Self {
        Self { items: Dense::new(), touched: RefCell::default(), regrouped: (0, 0) }
    }

    pub(crate) fn items(&self) -> &Dense<T> {
        &self.items
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        self.items.reserve(more);
    }

    pub(crate) fn insert(&mut self, item: T) -> Handle {
        let handle = self.items.insert(item);
        self.touch(handle);
        handle
    }

    pub(crate) fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        self.touch(handle);
        self.items.get_mut(handle)
    }

    pub(crate) fn remove(&mut self, handle: Handle) -> Option<T> {
        self.touch(handle);
        self.items.remove(handle)
    }

    pub(crate) fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (Handle, &mut T)> {
        self.touched.get_mut().all = true;
        self.items.iter_mut()
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(Handle, &mut T) -> bool) {
        let gone: Vec<Handle> = self
            .iter_mut()
            .filter_map(|(handle, item)| (!keep(handle, item)).then_some(handle))
            .collect();
        for handle in gone {
            self.remove(handle);
        }
    }

    pub(crate) fn clear(&mut self) {
        *self.touched.get_mut() = Touched { cleared: true, ..Touched::default() };
        self.items.clear();
    }

    fn touch(&mut self, handle: Handle) {
        let touched = self.touched.get_mut();
        touched.handles.push(handle);
        // With no upload to empty the list, placing everything anew is the cheaper way.
        if touched.handles.len() > 4 * self.items.capacity() + 4096 {
            *touched = Touched { cleared: true, ..Touched::default() };
        }
    }
}

impl<T: MultiMeshInstance> Store<T> {
    /// Packs what may have changed, and tells the partition.
    pub(crate) fn settle(&self, partition: &mut Partition) {
        let touched = &mut *self.touched.borrow_mut();
        if std::mem::take(&mut touched.cleared) {
            partition.clear();
        }
        if std::mem::take(&mut partition.emptied) {
            touched.handles.clear();
            touched.handles.extend(self.items.handles());
        }
        if touched.handles.is_empty() && !touched.all {
            return;
        }
        partition.reserve(self.items.capacity());
        // Removals come first, since a new handle may have the index of a removed one.
        touched.handles.retain(|&handle| {
            let lives = self.items.get(handle).is_some();
            if !lives {
                partition.remove(handle);
            }
            lives
        });
        if touched.all || touched.handles.len() > RUN.max(self.items.values().len() / 2) {
            self.settle_chunks(partition, touched);
        }
        if touched.handles.len() > MANY {
            self.sort_by_cell(partition, touched);
        }
        for handles in touched.handles.chunks(RUN) {
            let records = self
                .pack(handles.iter().copied(), &mut touched.packed, &mut { BoundsBuilder::NONE });
            partition.set_each(handles, records);
        }
        touched.all = false;
        touched.handles.clear();
        touched.handles.shrink_to(self.items.values().len() / 8 + 4096);
        partition.measure_unmeasured();
    }

    /// Brings the partition up to date for an upload.
    pub(crate) fn end_round(&mut self, partition: &mut Partition) {
        self.settle(partition);
        if partition.changes() > self.items.values().len() / 2 {
            self.regroup(partition);
        }
        partition.end_round();
    }

    /// Puts a share of the instances in the order of their chunks. While most keep changing, each
    /// round then reads them in sequence, which is several times faster.
    fn regroup(&mut self, partition: &Partition) {
        let (chunk, index) = &mut self.regrouped;
        let end = *index + self.items.values().len() / 16;
        while *index < end {
            let Some(next) = partition.chunks.get(*chunk) else { return self.regrouped = (0, 0) };
            for handle in next.handles() {
                self.items.move_to(handle, *index);
                *index += 1;
            }
            *chunk += 1;
        }
    }

    /// Chunks then fill one after another, each while it is in the cache.
    fn sort_by_cell(&self, partition: &Partition, touched: &mut Touched) {
        let (mut cells, mut select) =
            (Vec::with_capacity(touched.handles.len()), Select::default());
        for handles in touched.handles.chunks(RUN) {
            let records = self
                .pack(handles.iter().copied(), &mut touched.packed, &mut { BoundsBuilder::NONE });
            cells.extend(records.chunks_exact(T::STRIDE).map(|record| partition.cell_of(record)));
        }
        select.sort_keys(cells.into_iter());
        touched.handles =
            select.indices.iter().map(|&index| touched.handles[index as usize]).collect();
    }

    /// Packs chunk by chunk, and leaves in `touched` only the instances that are in none.
    fn settle_chunks(&self, partition: &mut Partition, touched: &mut Touched) {
        let (handles, changed) = &mut touched.later;
        handles.clear();
        changed.clear();
        for index in 0..partition.chunks.len() {
            let chunk = &partition.chunks[index];
            let mut bounds = BoundsBuilder::new(Some(partition.mesh()));
            let records = self.pack(chunk.handles(), &mut touched.packed, &mut bounds);
            if !records.is_empty() && !partition.set_all(index as u32, records, bounds) {
                for (handle, record) in partition.chunks[index].differing(records) {
                    handles.push(handle);
                    changed.extend_from_slice(record);
                }
            }
        }
        // Only now, since each may move instances between chunks.
        partition.set_each(handles, changed);
        if touched.all && partition.seated() < self.items.values().len() {
            touched.handles.clear();
            touched.handles.extend(self.items.handles());
        }
        touched.handles.retain(|&handle| !partition.has(handle));
    }

    fn pack<'a>(
        &self,
        handles: impl Iterator<Item = Handle>,
        storage: &'a mut Vec<f32>,
        bounds: &mut BoundsBuilder,
    ) -> &'a [f32] {
        let items = Items::new(self.items.gather(handles));
        let count =
            drive(items, &mut Limited { storage, limit: Limit::of(T::LAYOUT) }, bounds, None);
        &storage[..count.expect("there is memory for one chunk") * T::STRIDE]
    }
}
