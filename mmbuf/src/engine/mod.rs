//! Uploading to a running engine.

#[cfg(feature = "gdnative")]
pub mod gdnative;
#[cfg(feature = "godot")]
pub mod godot;

use crate::error::Error;
use crate::instance::MultiMeshInstance;

/// The most instances of `T` that Godot can address, since it keeps the byte size in a `u32`.
const fn limit<T: MultiMeshInstance>() -> usize {
    const {
        assert!(
            size_of::<T::Packed>() == T::LAYOUT.stride_bytes(),
            "the size of `Packed` must be the stride of `LAYOUT`"
        );
    }
    u32::MAX as usize / size_of::<T::Packed>()
}

/// Refuses too many instances. Any count that passes fits an `i32`, as do its floats.
fn check_count<T: MultiMeshInstance>(instances: usize) -> Result<(), Error> {
    let limit = limit::<T>();
    if instances <= limit { Ok(()) } else { Err(Error::TooManyInstances { instances, limit }) }
}
