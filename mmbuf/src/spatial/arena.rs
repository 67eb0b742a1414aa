//! Stores values, and finds them by handle.

use std::hash::{BuildHasher, RandomState};

/// Identifies an instance in a `Chunks`. Once that instance is removed, the handle identifies no
/// other.
///
/// A handle from another `Chunks`, or from another run of the program, identifies nothing, except
/// by a chance of one in four billion. The default handle identifies nothing either. To save a
/// world, give the instances ids of your own.
///
/// A handle is plain data, which any thread can keep and copy. The uploads of its `Chunks` belong
/// to the main thread.
///
/// ```no_run
/// # use godot::{classes::MultiMeshInstance3D, prelude::*};
/// use mmbuf::Handle;
/// use mmbuf::godot::Chunks;
///
/// #[derive(mmbuf::MultiMeshInstance)]
/// struct Tree(#[transform3d(position)] Vector3);
///
/// # let node = MultiMeshInstance3D::new_alloc();
/// let mut forest = Chunks::<Tree>::new(node);
/// let oak: Handle = forest.insert(Tree(Vector3::ZERO));
///
/// // GDScript can hold the handle as an `int`.
/// let bits = oak.to_bits();
/// assert!(forest.contains(Handle::from_bits(bits)));
///
/// forest.remove(oak);
/// assert!(forest.get(oak).is_none());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle {
    index: u32,
    /// The instance's serial, plus the arena's random salt.
    tag: u32,
}

impl Handle {
    /// The handle as a number that GDScript can hold.
    pub fn to_bits(self) -> i64 {
        i64::from(self.tag) << 32 | i64::from(self.index)
    }

    /// The inverse of [`to_bits`](Self::to_bits). Any other number gives a handle that identifies
    /// nothing.
    pub fn from_bits(bits: i64) -> Self {
        Self { index: bits as u32, tag: (bits >> 32) as u32 }
    }
}

impl Default for Handle {
    fn default() -> Self {
        Self::from_bits(-1)
    }
}

/// A handle without its random salt, so that whatever depends on an id is the same in every run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Id {
    pub(super) index: u32,
    /// How many values were inserted before this one.
    pub(super) serial: u32,
}

struct Entry<T> {
    serial: u32,
    value: Option<T>,
}

pub(crate) struct Arena<T> {
    entries: Vec<Entry<T>>,
    vacant: Vec<u32>,
    next_serial: u32,
    salt: u32,
}

impl<T> Arena<T> {
    pub(super) fn new() -> Self {
        let salt = RandomState::new().hash_one(()) as u32;
        Self { entries: Vec::new(), vacant: Vec::new(), next_serial: 0, salt }
    }

    pub(crate) fn handle(&self, id: Id) -> Handle {
        handle(id, self.salt)
    }

    pub(crate) fn id(&self, handle: Handle) -> Id {
        Id { index: handle.index, serial: handle.tag.wrapping_sub(self.salt) }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len() - self.vacant.len()
    }

    /// One more than the highest index that is or was in use.
    pub(super) fn index_count(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn reserve(&mut self, more: usize) {
        self.entries.reserve(more.saturating_sub(self.vacant.len()));
    }

    #[inline]
    pub(crate) fn get(&self, id: Id) -> Option<&T> {
        self.entries
            .get(id.index as usize)
            .filter(|entry| entry.serial == id.serial)?
            .value
            .as_ref()
    }

    /// The value at an index that is known to be in use.
    #[inline]
    pub(super) fn at(&self, index: u32) -> &T {
        self.entries[index as usize].value.as_ref().expect("the id is live")
    }

    #[inline]
    pub(super) fn prefetch(&self, index: u32) {
        crate::kernel::prefetch(&self.entries[index as usize]);
    }

    pub(super) fn get_mut(&mut self, id: Id) -> Option<&mut T> {
        self.value_mut(id)?.as_mut()
    }

    #[inline]
    pub(super) fn insert(&mut self, value: T) -> Id {
        let serial = self.next_serial;
        self.next_serial = serial.wrapping_add(1);
        let entry = Entry { serial, value: Some(value) };
        let Some(index) = self.vacant.pop() else {
            self.entries.push(entry);
            return Id { index: self.entries.len() as u32 - 1, serial };
        };
        self.entries[index as usize] = entry;
        Id { index, serial }
    }

    #[inline]
    pub(super) fn remove(&mut self, id: Id) -> Option<T> {
        let value = self.value_mut(id)?.take()?;
        self.vacant.push(id.index);
        Some(value)
    }

    pub(super) fn clear(&mut self) {
        self.entries = Vec::new();
        self.vacant = Vec::new();
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = Id> {
        let live = (0..).zip(&self.entries).filter(|(_, entry)| entry.value.is_some());
        live.map(|(index, entry)| Id { index, serial: entry.serial })
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (Handle, &T)> {
        let live = self.ids().map(|id| (self.handle(id), self.at(id.index)));
        with_len(live, self.len())
    }

    pub(super) fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (Handle, &mut T)> {
        let len = self.len();
        let salt = self.salt;
        let live = (0..).zip(&mut self.entries).filter_map(move |(index, entry)| {
            Some((handle(Id { index, serial: entry.serial }, salt), entry.value.as_mut()?))
        });
        with_len(live, len)
    }

    #[inline]
    fn value_mut(&mut self, id: Id) -> Option<&mut Option<T>> {
        let entry = self.entries.get_mut(id.index as usize)?;
        (entry.serial == id.serial).then_some(&mut entry.value)
    }
}

fn handle(id: Id, salt: u32) -> Handle {
    Handle { index: id.index, tag: id.serial.wrapping_add(salt) }
}

fn with_len<I: Iterator>(mut items: I, len: usize) -> impl ExactSizeIterator<Item = I::Item> {
    (0..len).map(move |_| items.next().expect("the arena knows its length"))
}
