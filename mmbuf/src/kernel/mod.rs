//! The arithmetic of packing, on several instances at a time.
//!
//! Generated code only *stages* a record: it copies fields into their slots. The kernels then
//! *finish* a run of records in place. They are not generic over the user's struct, so they are
//! compiled once, here, and stay optimised when the user's crate is not.

mod bounds;
mod lanes;
mod srgb;
#[cfg(test)]
mod tests;
mod transform;
mod trig;

use fearless_simd::{Level, dispatch};

use crate::layout::{Aabb, TransformFormat};
use bounds::Extent;
use lanes::{Lanes, Single};
pub use transform::{Turn2d, Turn3d, flip_scale, stage2d, stage3d};
pub(crate) use trig::wrap_angle;

/// The transform slot of a staged record: in parts that turn this way, or else ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Staged {
    /// The slot of a 2D record.
    Transform2d(Option<Turn2d>),
    /// The slot of a 3D record.
    Transform3d(Option<Turn3d>),
}

/// What is left to do on a staged record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recipe {
    /// The state of the transform.
    pub transform: Staged,
    /// Whether four floats of color follow the transform and are still sRGB.
    pub srgb: bool,
}

impl Recipe {
    /// For records that are staged in their final form.
    pub(crate) const fn ready(format: TransformFormat) -> Self {
        let transform: Staged = match format {
            TransformFormat::Transform2d => Staged::Transform2d(None),
            TransformFormat::Transform3d => Staged::Transform3d(None),
        };
        Self { transform, srgb: false }
    }

    pub(crate) const fn is_ready(self) -> bool {
        !self.srgb && matches!(self.transform, Staged::Transform2d(None) | Staged::Transform3d(None))
    }
}

/// With fewer records than this, filling vectors costs more than it saves.
const FEWEST_FOR_SIMD: usize = 3;

/// Finishes the staged records in `floats`, and returns the bounds of `mesh` under them.
///
/// The bounds are not valid if there is no mesh or no finite transform.
#[inline(never)]
pub(crate) fn finish(recipe: Recipe, floats: &mut [f32], stride: usize, mesh: Option<&Aabb>) -> Aabb {
    if floats.len() < FEWEST_FOR_SIMD * stride {
        finish_on(Single, recipe, floats, stride, mesh)
    } else {
        finish_at(Level::new(), recipe, floats, stride, mesh)
    }
}

#[inline]
fn finish_at(level: Level, recipe: Recipe, floats: &mut [f32], stride: usize, mesh: Option<&Aabb>) -> Aabb {
    dispatch!(level, simd => finish_on(simd, recipe, floats, stride, mesh))
}

/// Finishes one staged record. Inlined with a constant recipe, only its formula remains.
#[inline(always)]
pub(crate) fn finish_one(recipe: Recipe, record: &mut [f32]) {
    finish_on(Single, recipe, record, record.len(), None);
}

/// One sRGB channel as linear, for records that have no room to stage it.
#[inline]
pub(crate) fn srgb_to_linear(channel: f32) -> f32 {
    srgb::channel_to_linear(Single, channel)
}

#[inline(always)]
fn finish_on<L: Lanes>(lanes: L, recipe: Recipe, floats: &mut [f32], stride: usize, mesh: Option<&Aabb>) -> Aabb {
    // A loop for each formula, so that none has to share its registers with another.
    macro_rules! transforms {
        ($compose:path, $turn:expr) => {
            rewrite(lanes, floats, stride, mesh, #[inline(always)] |parts| Some($compose(lanes, $turn, parts)))
        };
    }
    use transform::{compose2d, compose3d};
    let (bounds, color_offset): (Aabb, usize) = match recipe.transform {
        Staged::Transform2d(turn) => (match turn {
            Some(Turn2d::Angle) => transforms!(compose2d, Turn2d::Angle),
            Some(Turn2d::Direction) => transforms!(compose2d, Turn2d::Direction),
            None if mesh.is_some() => rewrite::<L, 2>(lanes, floats, stride, mesh, |_| None),
            None => Aabb::EMPTY,
        }, 8),
        Staged::Transform3d(turn) => (match turn {
            Some(Turn3d::Quaternion) => transforms!(compose3d, Turn3d::Quaternion),
            Some(Turn3d::Euler) => transforms!(compose3d, Turn3d::Euler),
            Some(Turn3d::Yaw) => transforms!(compose3d, Turn3d::Yaw),
            Some(Turn3d::Direction) => transforms!(compose3d, Turn3d::Direction),
            None if mesh.is_some() => rewrite::<L, 3>(lanes, floats, stride, mesh, |_| None),
            None => Aabb::EMPTY,
        }, 12),
    };
    if recipe.srgb && !floats.is_empty() {
        rewrite(lanes, &mut floats[color_offset..], stride, None, #[inline(always)] |[color]| Some([srgb::to_linear(lanes, color)]));
    }
    bounds
}

/// Passes the first `ROWS` rows of every record through `formula`, which may replace them.
#[inline(always)]
fn rewrite<L: Lanes, const ROWS: usize>(
    lanes: L,
    floats: &mut [f32],
    stride: usize,
    mesh: Option<&Aabb>,
    formula: impl Fn([[L::F; 4]; ROWS]) -> Option<[[L::F; 4]; ROWS]>,
) -> Aabb {
    let mut extent: Extent<L> = Extent::new(lanes);
    let Some(room) = floats.len().checked_sub(ROWS * 4) else { return Aabb::EMPTY };
    let last: usize = (room / stride * stride).min(room);
    let mut first: usize = 0;
    while first <= last {
        // Lanes past the end repeat the last record, which changes neither it nor the bounds.
        let start = |lane: usize| (first + lane * stride).min(last);
        let mut rows: [[L::F; 4]; ROWS] = [[lanes.splat(0.); 4]; ROWS];
        for (index, row) in rows.iter_mut().enumerate() {
            *row = lanes.load(#[inline(always)] |lane| floats[start(lane)..][..ROWS * 4].as_chunks().0[index]);
        }
        if let Some(new) = formula(rows) {
            rows = new;
            for (index, row) in rows.iter().enumerate() {
                lanes.store(*row, #[inline(always)] |lane, values| floats[start(lane)..][..ROWS * 4].as_chunks_mut().0[index] = values);
            }
        }
        if let Some(mesh) = mesh {
            extent.cover(lanes, mesh, &rows);
        }
        first += L::WIDTH * stride;
    }
    match mesh {
        Some(mesh) => extent.total::<ROWS>(lanes, mesh),
        None => Aabb::EMPTY,
    }
}
