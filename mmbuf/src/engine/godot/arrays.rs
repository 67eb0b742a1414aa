//! The engine arrays that records are packed straight into.

use std::collections::VecDeque;

use bytemuck::Pod;
use godot::builtin::PackedFloat32Array;

use crate::error::Error;
use crate::pack::stride_of;

/// Enough for physics interpolation and a render thread to each hold one back.
const MOST_ARRAYS: usize = 4;

/// Arrays to write in turn, as few as avoid a copy.
///
/// The engine may keep a reference to an uploaded array, and writing to it then copies all of it.
/// Each time that is seen to happen, one more array joins.
#[derive(Default)]
pub(super) struct Arrays(VecDeque<PackedFloat32Array>);

impl Arrays {
    /// Moves on to the array that was uploaded longest ago.
    pub(super) fn advance(&mut self) -> &mut PackedFloat32Array {
        let mut array = self.0.pop_front().unwrap_or_default();
        let shared = array.as_slice().as_ptr();
        let copied = !array.is_empty() && array.as_mut_slice().as_ptr() != shared;
        if copied && self.0.len() + 1 < MOST_ARRAYS {
            self.0.push_front(PackedFloat32Array::new());
        }
        self.0.push_back(array);
        let last = self.0.len() - 1;
        &mut self.0[last]
    }

    /// Whether the engine has been seen to keep an array.
    pub(super) fn are_kept(&self) -> bool {
        self.0.len() > 1
    }

    /// The array that `advance` last gave.
    pub(super) fn latest(&mut self) -> Option<&mut PackedFloat32Array> {
        self.0.back_mut()
    }
}

/// Resizes `array` to hold `slots` records, keeps what it held, and returns them.
pub(super) fn records<P: Pod>(
    array: &mut PackedFloat32Array,
    slots: usize,
) -> Result<&mut [P], Error> {
    let floats = slots * stride_of::<P>();
    if array.len() != floats {
        array.resize(floats);
        // `resize` hides its failure.
        if array.len() != floats {
            return Err(Error::OutOfMemory { bytes: slots * size_of::<P>() });
        }
    }
    Ok(bytemuck::cast_slice_mut(array.as_mut_slice()))
}

impl<P: Pod> crate::pack::Sink<P> for PackedFloat32Array {
    fn room(&mut self, start: usize, wanted: usize) -> Result<&mut [P], Error> {
        let (needed, limit) = (start.saturating_add(wanted), u32::MAX as usize / size_of::<P>());
        if needed > limit {
            return Err(Error::TooManyInstances { instances: needed, limit });
        }
        let slots = self.len() / stride_of::<P>();
        let slots = if slots < needed { needed.max(2 * start).min(limit) } else { slots };
        Ok(&mut records(self, slots)?[start..])
    }
}
