//! The arithmetic of packing, on several instances at a time.
//!
//! Generated code only *stages* a record: it copies fields into their slots, and names a
//! [`Recipe`] for the rest. A kernel then *finishes* the record.
//!
//! The formulas (`transform`, `trig`, `srgb`, `bounds`) are written once, over `lanes` of any
//! width. `block` applies them, for the two loops `fused` and `in_place`.
//!
//! Nearly everything is `inline(always)`: a call would lose the SIMD level's target features.

#![allow(clippy::needless_range_loop, reason = "plain loops always inline, unlike adaptors")]

mod block;
mod bounds;
mod coverage;
mod fused;
mod in_place;
mod lanes;
mod prefetch;
mod recipe;
mod srgb;
#[cfg(test)]
mod tests;
mod transform;
mod transpose;
mod trig;

pub(crate) use coverage::Coverage;
pub(crate) use fused::{BLOCK, PREFETCH_DISTANCE, Stage, pack_blocks, pack_each};
pub(crate) use in_place::{finish, finish_one};
pub(crate) use prefetch::prefetch;
pub use recipe::{Recipe, Staged};
pub(crate) use srgb::srgb_to_linear;
pub use transform::{Turn2d, Turn3d, flip_scale, stage2d, stage3d};
pub(crate) use trig::wrap_angle;
