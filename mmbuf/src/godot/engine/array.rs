//! The engine arrays that records are packed straight into.

use godot::builtin::PackedFloat32Array;

use crate::error::Error;
use crate::plan::limit::out_of_memory;
use crate::plan::storage::Storage;

/// An engine array, with cached facts that would otherwise take engine calls to learn.
#[derive(Default)]
pub(crate) struct Array {
    packed: PackedFloat32Array,
    len: usize,
    /// The address of the floats when they were last written, or zero if it is unknown.
    address: usize,
    /// Whether a write has had to copy the floats, because the engine still had a reference.
    was_copied: bool,
}

impl Array {
    pub(crate) fn packed(&self) -> &PackedFloat32Array {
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

    fn as_slice(&self) -> &[f32] {
        self.packed.as_slice()
    }

    fn as_mut_slice(&mut self) -> &mut [f32] {
        let floats = self.packed.as_mut_slice();
        let address = floats.as_ptr().addr();
        self.was_copied |= self.address != 0 && self.address != address;
        self.address = address;
        floats
    }

    fn take_was_copied(&mut self) -> bool {
        std::mem::take(&mut self.was_copied)
    }

    fn try_resize(&mut self, floats: usize) -> Result<(), Error> {
        if self.len != floats {
            self.packed.resize(floats);
            self.len = self.packed.len();
            self.address = 0;
        }
        // `resize` hides its failure.
        if self.len == floats { Ok(()) } else { Err(out_of_memory(floats)) }
    }
}
