//! Packing on any thread, straight into an array that the engine takes.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut, Range};
use std::slice::SliceIndex;
use std::{fmt, mem};

use super::godot4_layout;
use super::lent::{Lent, free_parked};
use super::writer::{Begun, Records, Writer};
use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::kernel::{BoundsBuilder, measure};
use crate::layout::Aabb;
use crate::pack::{Items, Source};
use crate::upload::order::Order;
use crate::upload::packer::Packer;
use crate::upload::storage::Storage;
use crate::upload::{Limit, refuse_extras};

/// Instances that any thread can pack, for [`Uploader::upload_batch`](super::Uploader::upload_batch).
///
/// From its second upload on, it packs into the very array that the engine takes, and finds the
/// bounds as it does. It makes no engine call off the main thread, so it may grow, or be dropped,
/// anywhere. It derefs to the records.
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
    /// Those of the last fill, for the mesh of the last upload.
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

impl Memory {
    fn as_slice(&self) -> &[f32] {
        match self {
            Self::Own(floats) => floats,
            Self::Engine(lent) => lent.as_slice(),
        }
    }
}

impl Storage for Memory {
    fn len(&self) -> usize {
        self.as_slice().len()
    }

    fn floats(&mut self) -> &mut [f32] {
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
            bounds: BoundsBuilder::NONE,
            edited: 0..0,
            sorted_by: Order::AsGiven,
            error: None,
            instance: PhantomData,
        }
    }

    /// Sorts each later fill, on the thread that fills. The uploader's own order, unless it is
    /// [`Order::AsGiven`] or the same as this, sorts again on the main thread.
    pub fn set_order(&mut self, order: Order) {
        self.packer.order = order;
    }

    /// Replaces the records with those of `items`. If there are too many, the upload says so.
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
        let grown = Limit::of(T::LAYOUT).check(count);
        match grown.and_then(|()| self.memory.at_least(count * T::STRIDE)) {
            Ok(floats) => {
                floats[self.count.min(count) * T::STRIDE..count * T::STRIDE].fill(0.);
                (self.count, self.edited, self.error) = (count, 0..count, None);
            }
            Err(error) => self.error = Some(error),
        }
    }

    fn fill_from<I: MultiMeshInstance<Packed = T::Packed>>(
        &mut self,
        source: impl Source<Item = I>,
    ) {
        const { super::uploader::check_extras::<T, I>() };
        // It stays empty if the source panics.
        self.clear(self.bounds.mesh);
        let mut bounds = self.bounds;
        match self.packer.pack(source, &mut self.memory, &mut bounds, Limit::of(T::LAYOUT)) {
            Ok(count) => {
                (self.count, self.bounds, self.sorted_by) = (count, bounds, self.packer.order)
            }
            Err(error) => (self.memory, self.error) = (Memory::Own(Vec::new()), Some(error)),
        }
    }

    fn clear(&mut self, mesh: Option<Aabb>) {
        (self.count, self.edited, self.error) = (0, 0..0, None);
        self.bounds = BoundsBuilder::new(mesh);
    }

    /// Gives up the records in the order of `packer`, and their extras to it.
    pub(super) fn take(
        &mut self,
        writer: &mut Writer,
        begun: Begun,
        packer: &mut Packer,
    ) -> Result<Records, Error> {
        self.error.map_or(begun.limit.check(self.count), Err)?;
        let live = &self.memory.as_slice()[..self.count * T::STRIDE];
        let mut bounds = BoundsBuilder::new(begun.mesh);
        if self.edited.len() < self.count && self.bounds.mesh == begun.mesh {
            bounds = self.bounds;
            measure(
                &live[self.edited.start * T::STRIDE..self.edited.end * T::STRIDE],
                T::LAYOUT,
                &mut bounds,
            );
        } else {
            measure(live, T::LAYOUT, &mut bounds);
        }

        let mut array = writer.blank(begun).array;
        let in_order = self.sorted_by == packer.order && self.edited.is_empty();
        if packer.order != Order::AsGiven && !in_order {
            packer.sort::<T>(live, &self.packer.extras, &mut array)?;
        } else {
            if let Memory::Engine(lent) = &mut self.memory
                && let Some(filled) = lent.take_back()
            {
                writer.arrays.give(mem::replace(&mut array, filled));
            } else {
                let live = &self.memory.as_slice()[..self.count * T::STRIDE];
                array.at_least(live.len())?[..live.len()].copy_from_slice(live);
            }
            mem::swap(&mut packer.extras, &mut self.packer.extras);
        }
        let count = self.count;
        self.clear(begun.mesh);
        Ok(Records { array, count, bounds })
    }

    /// Takes an array that the engine has released, with as many slots as the next upload needs.
    pub(super) fn renew(&mut self, writer: &mut Writer) {
        free_parked();
        let floats = writer.capacity.slots() * T::STRIDE;
        if matches!(&self.memory, Memory::Engine(lent) if lent.as_slice().len() == floats) {
            return;
        }
        let mut array = writer.arrays.take();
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
        bytemuck::cast_slice(&self.memory.as_slice()[..self.count * T::STRIDE])
    }
}

/// The upload measures all records again after this. Indexing tells it which ones changed.
impl<T: MultiMeshInstance> DerefMut for Batch<T> {
    fn deref_mut(&mut self) -> &mut [T::Packed] {
        self.edited = 0..self.count;
        bytemuck::cast_slice_mut(&mut self.memory.floats()[..self.count * T::STRIDE])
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
        let records: &mut [T::Packed] =
            bytemuck::cast_slice_mut(&mut self.memory.floats()[..self.count * T::STRIDE]);
        let first = records.as_ptr().addr();
        let part = &mut records[index];
        let start = (std::ptr::from_ref(part).addr() - first) / T::STRIDE_BYTES;
        let end = start + size_of_val(part) / T::STRIDE_BYTES;
        self.edited = match self.edited.is_empty() {
            true => start..end,
            false => start.min(self.edited.start)..end.max(self.edited.end),
        };
        part
    }
}

impl<T> fmt::Debug for Batch<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("len", &self.count).finish_non_exhaustive()
    }
}
