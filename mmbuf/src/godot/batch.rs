//! Packing on any thread, straight into an array that the engine takes.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut, Range};
use std::slice::{IterMut, SliceIndex};
use std::{fmt, mem};

use super::engine::array::Array;
use super::engine::lent::{Lent, free_parked};
use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::kernel::{BoundsBuilder, measure};
use crate::layout::Aabb;
use crate::order::Order;
use crate::pack::{Items, Source};
use crate::plan::limit::{Limit, check_extras, godot4_layout, has_extras, refuse_extras};
use crate::plan::packer::Packer;
use crate::plan::records::Records;
use crate::plan::storage::Storage;

/// Instances that any thread can pack, for
/// [`Uploader::upload_batch`](super::Uploader::upload_batch).
///
/// Only the upload belongs to the main thread. Any thread may make, fill, edit, resize or drop a
/// batch, since none of that calls the engine off the main thread.
///
/// After its first upload, a batch packs straight into the array that the engine takes, and
/// measures the AABB as it packs.
///
/// A batch derefs to its records. Extras stay in their slots, so a batch with extras lets you
/// change its records only one by one, through an index or [`iter_mut`](Self::iter_mut).
///
/// ```no_run
/// # #[derive(mmbuf::MultiMeshInstance)]
/// # struct Fish { #[transform3d(yaw)] yaw: f32 }
/// # fn frame(uploader: &mut mmbuf::godot::Uploader<Fish>, fish: Vec<Fish>) -> Result<(), mmbuf::Error> {
/// let mut batch = mmbuf::godot::Batch::<Fish>::new();
/// std::thread::scope(|scope| {
///     scope.spawn(|| {
///         batch.fill(&fish);
///         batch[7].transform.set_origin([0.0; 3]);
///     });
/// });
/// uploader.upload_batch(&mut batch)?;
/// # Ok(()) }
/// ```
pub struct Batch<T> {
    memory: Memory,
    count: usize,
    packer: Packer,
    order: Order,
    /// The bounds of the last fill, for the mesh of the last upload.
    bounds: BoundsBuilder,
    /// The records that may have changed since they were measured and sorted.
    edited: Range<usize>,
    sorted_by: Order,
    /// Why the last fill failed, for the upload to return.
    error: Option<Error>,
    instance: PhantomData<fn(&T)>,
}

enum Memory {
    Own(Vec<f32>),
    Engine(Lent),
}

impl Storage for Memory {
    fn len(&self) -> usize {
        self.as_slice().len()
    }

    fn as_slice(&self) -> &[f32] {
        match self {
            Self::Own(floats) => floats,
            Self::Engine(lent) => lent.as_slice(),
        }
    }

    fn as_mut_slice(&mut self) -> &mut [f32] {
        match self {
            Self::Own(floats) => floats,
            Self::Engine(lent) => lent.as_mut_slice(),
        }
    }

    fn try_resize(&mut self, floats: usize) -> Result<(), Error> {
        if let Self::Own(own) = self {
            return own.try_resize(floats);
        }
        *self = Self::Own(self.as_slice().to_vec());
        self.try_resize(floats)
    }
}

impl<T: MultiMeshInstance> Batch<T> {
    /// An empty batch.
    pub fn new() -> Self {
        const { godot4_layout::<T>() };
        Self {
            memory: Memory::Own(Vec::new()),
            count: 0,
            packer: Packer::default(),
            order: Order::AsGiven,
            bounds: BoundsBuilder::NONE,
            edited: 0..0,
            sorted_by: Order::AsGiven,
            error: None,
            instance: PhantomData,
        }
    }

    /// Sorts each later fill, on the thread that fills. The upload sorts again on the main thread,
    /// unless the uploader's order is [`Order::AsGiven`] or the same as this one.
    pub fn set_order(&mut self, order: Order) {
        self.order = order;
    }

    /// Replaces the records with those of `items`. If there are too many, the upload returns the
    /// error.
    pub fn fill(&mut self, items: &[T]) {
        self.fill_from(items);
    }

    /// Like [`fill`](Self::fill), from anything that [`upload_iter`](super::Uploader::upload_iter)
    /// takes.
    pub fn fill_iter<I>(&mut self, items: impl IntoIterator<Item = I>)
    where
        I: MultiMeshInstance<Packed = T::Packed>,
    {
        self.fill_from(Items::new(items));
    }

    /// Changes the number of records. New ones are all zeroes, and draw nothing until they are set.
    pub fn resize(&mut self, count: usize) {
        const { refuse_extras::<T>() };
        let within_limit = Limit::of(T::LAYOUT).check(count);
        match within_limit.and_then(|()| self.memory.at_least(count * T::STRIDE)) {
            Ok(floats) => {
                floats[self.count.min(count) * T::STRIDE..count * T::STRIDE].fill(0.);
                self.count = count;
                self.edited = 0..count;
                self.error = None;
            }
            Err(error) => self.error = Some(error),
        }
    }

    /// Iterates mutably over the records. The upload then measures all of them again.
    pub fn iter_mut(&mut self) -> IterMut<'_, T::Packed> {
        self.edited = 0..self.count;
        self.records_mut().iter_mut()
    }

    fn records_mut(&mut self) -> &mut [T::Packed] {
        bytemuck::cast_slice_mut(&mut self.memory.as_mut_slice()[..self.count * T::STRIDE])
    }

    fn live(&self) -> &[f32] {
        &self.memory.as_slice()[..self.count * T::STRIDE]
    }

    fn fill_from<I: MultiMeshInstance<Packed = T::Packed>>(
        &mut self,
        source: impl Source<Item = I>,
    ) {
        const { check_extras::<T, I>() };
        // The batch stays empty if the source panics.
        self.clear(self.bounds.mesh);
        let mut bounds = self.bounds;
        let limit = Limit::of(T::LAYOUT);
        match self.packer.pack(source, self.order, &mut self.memory, &mut bounds, limit) {
            Ok(count) => {
                self.count = count;
                self.bounds = bounds;
                self.sorted_by = self.order;
            }
            Err(error) => {
                self.memory = Memory::Own(Vec::new());
                self.error = Some(error);
            }
        }
    }

    fn clear(&mut self, mesh: Option<Aabb>) {
        self.count = 0;
        self.edited = 0..0;
        self.error = None;
        self.bounds = BoundsBuilder::new(mesh);
    }

    /// Returns the error that keeps the batch from being uploaded, if there is one.
    pub(super) fn check(&self, limit: Limit) -> Result<(), Error> {
        self.error.map_or(limit.check(self.count), Err)
    }

    /// Moves the batch's records into the empty `records`, sorted by `order`, and their extras into
    /// `packer`. If the batch's array replaces the array in `records`, returns the replaced one.
    pub(super) fn drain_into(
        &mut self,
        records: &mut Records<Array>,
        order: Order,
        packer: &mut Packer,
    ) -> Result<Option<Array>, Error> {
        let mut unused = None;
        self.measure(&mut records.bounds);
        let is_sorted = self.sorted_by == order && self.edited.is_empty();
        if order != Order::AsGiven && !is_sorted {
            records.buffer.at_least(self.live().len())?;
            packer.adopt(&mut self.packer, self.count);
            packer.sort::<T>(self.live(), order, &mut records.buffer)?;
        } else {
            let filled = match &mut self.memory {
                Memory::Engine(lent) => lent.take_back(),
                Memory::Own(_) => None,
            };
            if let Some(filled) = filled {
                let replaced = mem::replace(&mut records.buffer, filled);
                unused = Some(replaced);
            } else {
                let live = self.live();
                records.buffer.at_least(live.len())?[..live.len()].copy_from_slice(live);
            }
            packer.adopt(&mut self.packer, self.count);
        }
        records.count = self.count;
        self.clear(records.bounds.mesh);
        Ok(unused)
    }

    /// Adds the records to empty `bounds`, measuring only what the last fill has not.
    fn measure(&self, bounds: &mut BoundsBuilder) {
        let mut unmeasured = self.live();
        if self.edited.len() < self.count && self.bounds.mesh == bounds.mesh {
            *bounds = self.bounds;
            unmeasured = &unmeasured[self.edited.start * T::STRIDE..self.edited.end * T::STRIDE];
        }
        measure(unmeasured, T::LAYOUT, bounds);
    }

    /// Gives the batch an engine array of `slots` records to fill next, unless it has one already.
    pub(super) fn renew(&mut self, slots: usize, take_array: impl FnOnce() -> Array) {
        free_parked();
        let floats = slots * T::STRIDE;
        if matches!(&self.memory, Memory::Engine(lent) if lent.as_slice().len() == floats) {
            return;
        }
        let mut array = take_array();
        self.memory = match array.try_resize(floats) {
            Ok(()) => Memory::Engine(Lent::new(array)),
            Err(_) => Memory::Own(Vec::new()),
        };
    }
}

impl<T: MultiMeshInstance> Default for Batch<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: MultiMeshInstance> Deref for Batch<T> {
    type Target = [T::Packed];

    fn deref(&self) -> &[T::Packed] {
        bytemuck::cast_slice(self.live())
    }
}

/// After a mutable deref, the upload measures all records again. After indexing, it measures only
/// the range that was indexed.
impl<T: MultiMeshInstance> DerefMut for Batch<T> {
    fn deref_mut(&mut self) -> &mut [T::Packed] {
        const { refuse_reordering::<T>() };
        self.edited = 0..self.count;
        self.records_mut()
    }
}

impl<T: MultiMeshInstance, I: SliceIndex<[T::Packed]>> Index<I> for Batch<T> {
    type Output = I::Output;

    fn index(&self, index: I) -> &I::Output {
        &(**self)[index]
    }
}

impl<T: MultiMeshInstance, I: SliceIndex<[T::Packed]>> IndexMut<I> for Batch<T> {
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        const {
            // A range gives a slice, whose reference is wider than a record's.
            if size_of::<&I::Output>() > size_of::<&T::Packed>() {
                refuse_reordering::<T>();
            }
        }
        let records: &mut [T::Packed] =
            bytemuck::cast_slice_mut(&mut self.memory.as_mut_slice()[..self.count * T::STRIDE]);
        let first = records.as_ptr().addr();
        let indexed = &mut records[index];
        let start = (std::ptr::from_ref(indexed).addr() - first) / T::STRIDE_BYTES;
        let end = start + size_of_val(indexed) / T::STRIDE_BYTES;
        self.edited = match self.edited.is_empty() {
            true => start..end,
            false => start.min(self.edited.start)..end.max(self.edited.end),
        };
        indexed
    }
}

/// Fails the build of code that takes a mutable slice of records with extras. Reordering the slice
/// would separate the records from their extras.
const fn refuse_reordering<T: MultiMeshInstance>() {
    assert!(
        !has_extras::<T>(),
        "a batch with `#[extra]` fields gives no mutable slice, since moving records would leave their extras behind: use `batch[index]`, `iter_mut` or `set_order`, or reorder the structs before `fill`"
    );
}

impl<T> fmt::Debug for Batch<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("len", &self.count).finish_non_exhaustive()
    }
}
