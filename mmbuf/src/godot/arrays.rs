//! The engine arrays that records are packed straight into.

use std::collections::VecDeque;

use godot::builtin::PackedFloat32Array;

use crate::error::Error;
use crate::upload::storage::{Storage, out_of_memory};

/// Enough for a render thread that is sent several buffers in a frame.
const LONGEST_WAIT: usize = 3;

/// Arrays to write again, as few as avoid a copy.
///
/// The engine may keep a reference to an uploaded array, and writing to it then copies all of it.
/// Each time that is seen to happen, arrays wait one turn longer.
#[derive(Default)]
pub(super) struct Arrays {
    free: VecDeque<PackedFloat32Array>,
    wait: usize,
}

impl Arrays {
    pub(super) fn take(&mut self) -> PackedFloat32Array {
        let waited = self.free.len().checked_sub(self.wait + 1);
        let Some(mut array) = waited.and_then(|index| self.free.remove(index)) else {
            return PackedFloat32Array::new();
        };
        let shared = array.as_slice().as_ptr();
        if array.as_mut_slice().as_ptr() != shared && !array.is_empty() {
            self.wait = LONGEST_WAIT.min(self.wait + 1);
        }
        array
    }

    pub(super) fn give(&mut self, array: PackedFloat32Array) {
        self.free.push_back(array);
    }

    /// Frees all but the arrays that are waiting and `more` others.
    pub(super) fn trim(&mut self, more: usize) {
        self.free.drain(..self.free.len().saturating_sub(self.wait + more));
    }

    pub(super) fn clear(&mut self) {
        self.free.clear();
    }
}

impl Storage for PackedFloat32Array {
    fn floats(&mut self) -> &mut [f32] {
        self.as_mut_slice()
    }

    fn try_resize(&mut self, floats: usize) -> Result<(), Error> {
        if self.len() != floats {
            self.resize(floats);
            // `resize` hides its failure.
            if self.len() != floats {
                return Err(out_of_memory(floats));
            }
        }
        Ok(())
    }
}
