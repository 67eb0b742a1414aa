//! Uploading to Godot 4, with the `godot` feature.
//!
//! Use an [`Uploader`] for instances that change, and [`upload`] for ones that are set once or
//! saved. A [`Crowd`] draws the visible part of many moving instances, and [`Chunks`] spreads a
//! large world over many MultiMeshes. Godot 4 has no `u8` format, so none of this builds for a
//! layout with one.
//!
//! Uploads belong to the main thread. Other threads can fill a [`Batch`].

mod batch;
mod chunks;
mod crowd;
mod engine;
mod extras;
mod not_send;
mod once;
mod output;
mod ranges;
mod template;
mod uploader;

pub use batch::Batch;
pub use chunks::Chunks;
pub use crowd::Crowd;
pub use engine::node::MultiMeshNode;
pub use once::{read, upload, upload_rid};
pub use uploader::Uploader;

pub use crate::plan::bounds::Bounds;
