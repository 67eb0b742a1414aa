//! What to send to an engine: how many slots, in which order, in which box, and how far blended.
//!
//! Nothing here calls an engine, so all of it is tested without one.

#![cfg_attr(
    not(feature = "godot"),
    allow(dead_code, unreachable_pub, reason = "Godot 4 needs the most")
)]

pub(crate) mod blend;
pub(crate) mod bounds;
pub(crate) mod capacity;
#[cfg(any(feature = "godot", test))]
pub(crate) mod keys;
pub(crate) mod order;
pub(crate) mod packer;
mod slerp;
pub(crate) mod slots;
pub(crate) mod storage;
pub(crate) mod texture;

use crate::error::Error;
use crate::instance::{MultiMeshInstance, extra_words};
use crate::layout::Layout;

/// The most instances that an upload may have, and why.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub(crate) instances: usize,
    by_extras: bool,
}

impl Limit {
    /// Godot keeps a buffer's size in 32 bits, and Godot 4 doubles the buffer as soon as any
    /// viewport wants motion vectors.
    pub(crate) const fn of(layout: Layout) -> Self {
        Self { instances: i32::MAX as usize / layout.stride_bytes(), by_extras: false }
    }

    /// The lower of this and the number of instances whose extras fit a texture.
    pub(crate) fn with_extras(self, instances: usize) -> Self {
        if instances < self.instances { Self { instances, by_extras: true } } else { self }
    }

    pub(crate) fn check(self, instances: usize) -> Result<(), Error> {
        match self {
            _ if instances <= self.instances => Ok(()),
            Self { instances: limit, by_extras: true } => {
                Err(Error::TooManyExtras { instances, limit })
            }
            Self { instances: limit, .. } => Err(Error::TooManyInstances { instances, limit }),
        }
    }
}

/// The layout of `T`, which a hand-written impl could contradict.
pub(crate) const fn checked_layout<T: MultiMeshInstance>() -> Layout {
    assert!(
        size_of::<T::Packed>() == T::LAYOUT.stride_bytes(),
        "the size of `Packed` must be the stride of `LAYOUT`"
    );
    T::LAYOUT
}

/// Stops the build of an upload that has no texture for the extras of `T`.
pub(crate) const fn refuse_extras<T: MultiMeshInstance>() {
    assert!(
        extra_words::<T>() == 0 && T::__DESCRIPTION.fields.extras.is_some(),
        "this upload cannot carry `#[extra]` fields, which are no part of a record and need a texture: give the structs themselves to a Godot 4 `Uploader`, or make the fields `#[custom]`"
    );
}

/// Evaluates `$body` with a Godot 4 stride as the constant `$N`, so that records are arrays.
macro_rules! with_stride {
    ($stride:expr, $N:ident => $body:expr) => {
        with_stride!($stride, $N => $body; 8 12 16 20)
    };
    ($stride:expr, $N:ident => $body:expr; $($value:literal)*) => {
        match $stride {
            $($value => {
                const $N: usize = $value;
                $body
            })*
            other => unreachable!("Godot 4 has no stride of {other}"),
        }
    };
}
pub(crate) use with_stride;
