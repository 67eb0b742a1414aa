//! The arithmetic of packing, on several instances at a time.
//!
//! Generated code only *stages* a record: it copies fields into place, and names a
//! [`Staging`] for the rest. A kernel then *finishes* the record.
//!
//! The formulas (`transform`, `trig`, `srgb`, `bounds`) are written once, over [`Math`] of any
//! width. `block` applies them, for `in_place` here and for the fused loop in `pack`.
//!
//! Nearly everything is `inline(always)`: a call would lose the SIMD level's target features.

#![allow(clippy::needless_range_loop, reason = "plain loops always inline, unlike adaptors")]

mod block;
mod bounds;
mod bounds_builder;
#[cfg(any(feature = "godot", test))]
pub(crate) mod cull;
mod in_place;
mod math;
mod prefetch;
mod scan;
#[cfg(any(feature = "godot", test))]
pub(crate) mod spheres;
mod srgb;
mod staging;
mod transform;
mod transpose;
mod trig;

pub(crate) use block::{Block, Finisher};
pub(crate) use bounds::measure;
pub(crate) use bounds_builder::BoundsBuilder;
pub(crate) use in_place::{InPlace, finish, finish_one, finish_one_out_of_line};
pub(crate) use math::{Math, Scalar};
pub(crate) use prefetch::*;
pub(crate) use scan::near_line;
pub(crate) use srgb::srgb_to_linear;
pub use staging::{Given, Staged, Staging};
pub use transform::{Rotation2d, Rotation3d, flip_scale, scaled_basis, stage2d, stage3d, with_up};
pub(crate) use transpose::Rows;
pub(crate) use trig::wrap_angle;

/// Each SIMD level that this machine has.
#[cfg(test)]
pub(crate) fn levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::{Fallback, Level, Simd};

    let best = Level::new();
    let mut levels = vec![Fallback::new().level()];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        levels.extend(best.as_sse2().map(Simd::level));
        levels.extend(best.as_sse4_2().map(Simd::level));
        levels.extend(best.as_avx2().map(Simd::level));
    }
    levels.push(best);
    levels
}
