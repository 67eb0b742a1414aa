//! Uploading to Godot 4, with the `godot` feature.
//!
//! Use an [`Uploader`] for instances that change, and [`upload`] for ones that are set once or
//! saved. Godot 4 has no `u8` format, so none of this builds for a layout with one.

mod arrays;
mod batch;
mod boxes;
mod buffer;
mod chunks;
mod extras;
mod frames;
mod lent;
mod look;
mod node;
mod once;
mod own_copy;
mod owners;
mod renderer;
mod target;
mod uploader;
mod writer;

pub use batch::Batch;
pub use chunks::Chunks;
pub use node::MultiMeshNode;
pub use once::{read, upload, upload_rid};
pub use uploader::Uploader;

use crate::instance::MultiMeshInstance;
use crate::layout::Layout;
pub use crate::upload::bounds::Bounds;
use crate::upload::checked_layout;

const fn godot4_layout<T: MultiMeshInstance>() -> Layout {
    assert!(
        T::LAYOUT.fits_godot4(),
        "Godot 4 has no `u8` format: write `f32` in `#[color(..)]` and `#[custom(..)]`, which takes a field of bytes too"
    );
    checked_layout::<T>()
}
