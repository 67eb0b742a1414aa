//! The engine arrays that records are packed straight into.

use std::collections::VecDeque;

use godot::builtin::PackedFloat32Array;

use crate::error::Error;
use crate::upload::storage::{Storage, out_of_memory};

/// Enough for a render thread that is sent several buffers in a frame.
const LONGEST_WAIT: usize = 3;

/// An engine array, and what would take calls to the engine to know about it.
#[derive(Default)]
pub(super) struct Array {
    packed: PackedFloat32Array,
    len: usize,
    /// Where its floats were when they were last written, or zero.
    address: usize,
    /// Whether a write has had to copy them, because the engine still had a reference.
    was_copied: bool,
}

impl Array {
    pub(super) fn packed(&self) -> &PackedFloat32Array {
        &self.packed
    }
}

impl From<PackedFloat32Array> for Array {
    fn from(packed: PackedFloat32Array) -> Self {
        Self { len: packed.len(), packed, address: 0, was_copied: false }
    }
}

impl Storage for Array {
    fn len(&self) -> usize {
        self.len
    }

    fn floats(&mut self) -> &mut [f32] {
        let floats = self.packed.as_mut_slice();
        let last = std::mem::replace(&mut self.address, floats.as_ptr().addr());
        self.was_copied |= last != 0 && last != self.address;
        floats
    }

    fn try_resize(&mut self, floats: usize) -> Result<(), Error> {
        if self.len != floats {
            self.packed.resize(floats);
            (self.len, self.address) = (self.packed.len(), 0);
        }
        // `resize` hides its failure.
        if self.len == floats { Ok(()) } else { Err(out_of_memory(floats)) }
    }
}

/// Arrays to write again, as few as avoid a copy. Each copy makes them wait one turn longer.
#[derive(Default)]
pub(super) struct Arrays {
    free: VecDeque<Array>,
    wait: usize,
}

impl Arrays {
    pub(super) fn take(&mut self) -> Array {
        let waited = self.free.len().checked_sub(self.wait + 1);
        waited.and_then(|index| self.free.remove(index)).unwrap_or_default()
    }

    pub(super) fn give(&mut self, mut array: Array) {
        self.wait =
            LONGEST_WAIT.min(self.wait + usize::from(std::mem::take(&mut array.was_copied)));
        self.free.push_back(array);
    }

    /// Frees all but the arrays that are waiting, and the next to take.
    pub(super) fn trim(&mut self) {
        self.free.drain(..self.free.len().saturating_sub(self.wait + 1));
    }

    pub(super) fn clear(&mut self) {
        self.free.clear();
    }
}
