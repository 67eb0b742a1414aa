//! Refuses what an upload cannot carry: too many instances at run time, and extras that would be
//! lost at compile time.

use crate::error::Error;
use crate::instance::{MultiMeshInstance, extra_words};
use crate::layout::Layout;

/// The most instances that an upload may have, and why.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub(crate) instances: usize,
    /// Whether the texture for extras sets the limit, rather than the buffer.
    by_extras: bool,
}

impl Limit {
    /// Godot keeps a buffer's size in 32 bits, and Godot 4 doubles the buffer as soon as any
    /// viewport wants motion vectors.
    pub(crate) const fn of(layout: Layout) -> Self {
        Self::at_most(i32::MAX as usize / layout.stride_bytes())
    }

    pub(super) const fn at_most(instances: usize) -> Self {
        Self { instances, by_extras: false }
    }

    /// The lower of this limit and the number of instances whose extras fit a texture.
    pub(crate) fn with_extras(self, instances: usize) -> Self {
        if instances < self.instances { Self { instances, by_extras: true } } else { self }
    }

    pub(crate) fn check(self, instances: usize) -> Result<(), Error> {
        let limit = self.instances;
        if instances <= limit {
            Ok(())
        } else if self.by_extras {
            Err(Error::TooManyExtras { instances, limit })
        } else {
            Err(Error::TooManyInstances { instances, limit })
        }
    }
}

pub(crate) fn out_of_memory(floats: usize) -> Error {
    Error::OutOfMemory { bytes: floats * size_of::<f32>() }
}

/// The layout of `T`. Stops the build if a hand-written impl has a `Packed` of another size.
pub(crate) const fn checked_layout<T: MultiMeshInstance>() -> Layout {
    assert!(
        size_of::<T::Packed>() == T::LAYOUT.stride_bytes(),
        "the size of `Packed` must be the stride of `LAYOUT`"
    );
    T::LAYOUT
}

/// Like `checked_layout`, but also stops the build for a format that Godot 4 lacks.
pub(crate) const fn godot4_layout<T: MultiMeshInstance>() -> Layout {
    assert!(
        T::LAYOUT.fits_godot4(),
        "Godot 4 has no `u8` format: write `f32` in `#[color(..)]` and `#[custom(..)]`, which takes a field of bytes too"
    );
    checked_layout::<T>()
}

/// Whether the struct that `T` packs has `#[extra]` fields, even if `T` leaves them out.
pub(crate) const fn has_extras<T: MultiMeshInstance>() -> bool {
    !matches!(T::__DESCRIPTION.fields.extras, Some([]))
}

/// Stops the build of an upload that has no texture for the extras of `T`.
pub(crate) const fn refuse_extras<T: MultiMeshInstance>() {
    assert!(
        !has_extras::<T>(),
        "this upload cannot carry `#[extra]` fields, which are no part of a record and need a texture: give the structs themselves to a Godot 4 `Uploader`, or make the fields `#[custom]`"
    );
}

/// Stops the build unless items of type `I` bring the extras of `T`.
pub(crate) const fn check_extras<T: MultiMeshInstance, I: MultiMeshInstance>() {
    assert!(
        I::__DESCRIPTION.fields.extras.is_some() && extra_words::<I>() == extra_words::<T>(),
        "ready records cannot carry `#[extra]` fields, which are no part of a record, and nor can an impl by hand: upload the derived structs, or references to them"
    );
}
