//! Values by handle, in a `Vec` whose order can be changed.

use slotmap::SlotMap;

slotmap::new_key_type! {
    /// Names an instance in a `Chunks`. Once that instance is removed, it names no other.
    pub struct Handle;
}

/// Like slotmap's `DenseSlotMap`, which cannot reorder its values.
pub(crate) struct Dense<T> {
    indices: SlotMap<Handle, u32>,
    handles: Vec<Handle>,
    values: Vec<T>,
}

impl<T> Dense<T> {
    pub(super) fn new() -> Self {
        Self { indices: SlotMap::with_key(), handles: Vec::new(), values: Vec::new() }
    }

    pub(crate) fn handles(&self) -> &[Handle] {
        &self.handles
    }

    pub(crate) fn values(&self) -> &[T] {
        &self.values
    }

    pub(super) fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (Handle, &mut T)> {
        self.handles.iter().copied().zip(&mut self.values)
    }

    /// How many handles there can be without growing.
    pub(super) fn capacity(&self) -> usize {
        self.indices.capacity()
    }

    pub(super) fn reserve(&mut self, more: usize) {
        self.indices.reserve(more);
        self.handles.reserve(more);
        self.values.reserve(more);
    }

    #[inline]
    pub(crate) fn get(&self, handle: Handle) -> Option<&T> {
        self.values.get(*self.indices.get(handle)? as usize)
    }

    /// The values of live handles. The one after the last is tried first, which spares a random
    /// read wherever the handles come in the order of their values.
    pub(super) fn gather(&self, handles: impl Iterator<Item = Handle>) -> impl Iterator<Item = &T> {
        let mut next = 0;
        handles.map(move |handle| {
            let index = if self.handles.get(next) == Some(&handle) {
                next
            } else {
                self.indices[handle] as usize
            };
            next = index + 1;
            &self.values[index]
        })
    }

    pub(super) fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        self.values.get_mut(*self.indices.get(handle)? as usize)
    }

    pub(super) fn insert(&mut self, value: T) -> Handle {
        let handle = self.indices.insert(self.values.len() as u32);
        self.handles.push(handle);
        self.values.push(value);
        handle
    }

    pub(super) fn remove(&mut self, handle: Handle) -> Option<T> {
        self.move_to(handle, self.values.len().checked_sub(1)?)?;
        self.indices.remove(handle);
        self.handles.pop();
        self.values.pop()
    }

    /// Swaps a value with the one at `index`, if both exist.
    pub(super) fn move_to(&mut self, handle: Handle, index: usize) -> Option<()> {
        let other = *self.handles.get(index)?;
        let from = std::mem::replace(self.indices.get_mut(handle)?, index as u32);
        self.indices[other] = from;
        self.handles.swap(from as usize, index);
        self.values.swap(from as usize, index);
        Some(())
    }

    pub(super) fn clear(&mut self) {
        self.indices.clear();
        (self.handles, self.values) = Default::default();
    }
}
