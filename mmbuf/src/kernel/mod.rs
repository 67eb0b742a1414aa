//! The arithmetic of packing, on several instances at a time.
//!
//! Generated code only *stages* a record: it copies fields into place, and names a
//! [`Staging`] for the rest. A kernel then *finishes* the record.
//!
//! The formulas (`transform`, `trig`, `srgb`, `bounds`) are written once, over [`Math`] of any
//! width. `block` applies them, for the two loops `fused` and `in_place`.
//!
//! Nearly everything is `inline(always)`: a call would lose the SIMD level's target features.

#![allow(clippy::needless_range_loop, reason = "plain loops always inline, unlike adaptors")]

mod block;
mod bounds;
mod bounds_builder;
mod fused;
mod in_place;
mod math;
mod prefetch;
mod srgb;
mod staging;
#[cfg(test)]
mod tests;
mod transform;
mod transpose;
mod trig;

pub(crate) use bounds_builder::BoundsBuilder;
pub(crate) use fused::{BLOCK, PREFETCH_DISTANCE, Stage, pack_blocks, pack_each};
pub(crate) use in_place::{finish, finish_one};
pub(crate) use prefetch::prefetch;
pub(crate) use srgb::srgb_to_linear;
pub use staging::{Staged, Staging};
pub use transform::{Rotation2d, Rotation3d, flip_scale, stage2d, stage3d};
pub(crate) use trig::wrap_angle;
