//! Transforms from their parts.
//!
//! The parts wait in the record's own transform slot until the rows replace them.

use super::lanes::{Lanes, Rows};
use super::trig::sin_cos;
use crate::layout::{Rows2d, Rows3d};

/// How the parts of a 3D transform give its rotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn3d {
    /// `x`, `y`, `z` and `w` of a quaternion of any length.
    Quaternion,
    /// Radians about X, Y and Z, in Godot's YXZ order.
    Euler,
    /// Radians about +Y.
    Yaw,
    /// Where -Z points.
    Direction,
}

/// How the parts of a 2D transform give its rotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn2d {
    /// Radians.
    Angle,
    /// Where +X points.
    Direction,
}

/// Lays out 3D parts for `compose3d`. With no `turn`, the result is already the transform.
#[inline(always)]
pub fn stage3d<const N: usize>(position: [f32; 3], turn: [f32; N], scale: [f32; 3]) -> Rows3d {
    let ([x, y, z], [sx, sy, sz]) = (position, scale);
    match N {
        0 => Rows3d::from_axes([sx, 0., 0.], [0., sy, 0.], [0., 0., sz], position),
        _ => Rows3d([[x, y, z, sx], pad(turn), [sy, sz, 0., 0.]]),
    }
}

/// Lays out 2D parts for `compose2d`. With no `turn`, the result is already the transform.
#[inline(always)]
pub fn stage2d<const N: usize>(position: [f32; 2], turn: [f32; N], scale: [f32; 2]) -> Rows2d {
    let ([x, y], [sx, sy]) = (position, scale);
    match N {
        0 => Rows2d::from_axes([sx, 0.], [0., sy], position),
        _ => Rows2d([[x, y, sx, sy], pad(turn)]),
    }
}

/// Negates the local Y axis of a transform that is still in parts.
#[inline(always)]
pub fn flip_scale([x, y]: [f32; 2]) -> [f32; 2] {
    [x, -y]
}

#[inline(always)]
fn pad<const N: usize>(values: [f32; N]) -> [f32; 4] {
    [
        values[0],
        if N > 1 { values[1] } else { 0. },
        if N > 2 { values[2] } else { 0. },
        if N > 3 { values[3] } else { 0. },
    ]
}

type Basis<F> = [[F; 3]; 3];

#[inline(always)]
pub(super) fn compose3d<L: Lanes>(lanes: L, turn: Turn3d, parts: Rows<L::F, 3>) -> Rows<L::F, 3> {
    let [[px, py, pz, sx], [x, y, z, w], [sy, sz, ..]] = parts;
    let [a, b, c] = match turn {
        Turn3d::Quaternion => quaternion_basis(lanes, [x, y, z, w]),
        Turn3d::Euler => euler_basis(lanes, [x, y, z]),
        Turn3d::Yaw => yaw_basis(lanes, x),
        Turn3d::Direction => facing_basis(lanes, [x, y, z]),
    };
    [
        [a[0] * sx, a[1] * sy, a[2] * sz, px],
        [b[0] * sx, b[1] * sy, b[2] * sz, py],
        [c[0] * sx, c[1] * sy, c[2] * sz, pz],
    ]
}

#[inline(always)]
pub(super) fn compose2d<L: Lanes>(lanes: L, turn: Turn2d, parts: Rows<L::F, 2>) -> Rows<L::F, 2> {
    let [[x, y, sx, sy], [first, second, ..]] = parts;
    let [sin, cos] = match turn {
        Turn2d::Angle => sin_cos(lanes, first),
        Turn2d::Direction => sin_cos_of_vector(lanes, first, second),
    };
    let zero = lanes.splat(0.);
    [[cos * sx, zero - sin * sy, zero, x], [sin * sx, cos * sy, zero, y]]
}

#[inline(always)]
fn quaternion_basis<L: Lanes>(lanes: L, quaternion: [L::F; 4]) -> Basis<L::F> {
    let ([w, x, y, z], square) =
        tame(lanes, [quaternion[3], quaternion[0], quaternion[1], quaternion[2]]);
    let factor = lanes.splat(2.) / square;
    let (x2, y2, z2) = (x * factor, y * factor, z * factor);
    let (xx, xy, xz, yy, yz, zz) = (x * x2, x * y2, x * z2, y * y2, y * z2, z * z2);
    let (wx, wy, wz) = (w * x2, w * y2, w * z2);
    let one = lanes.splat(1.);
    [
        [one - (yy + zz), xy - wz, xz + wy],
        [xy + wz, one - (xx + zz), yz - wx],
        [xz - wy, yz + wx, one - (xx + yy)],
    ]
}

#[inline(always)]
fn yaw_basis<L: Lanes>(lanes: L, yaw: L::F) -> Basis<L::F> {
    let [sin, cos] = sin_cos(lanes, yaw);
    let (zero, one) = (lanes.splat(0.), lanes.splat(1.));
    [[cos, zero, sin], [zero, one, zero], [zero - sin, zero, cos]]
}

#[inline(always)]
fn euler_basis<L: Lanes>(lanes: L, [pitch, yaw, roll]: [L::F; 3]) -> Basis<L::F> {
    let mut basis = yaw_pitch_basis(lanes, sin_cos(lanes, yaw), sin_cos(lanes, pitch));
    let [sin, cos] = sin_cos(lanes, roll);
    for row in &mut basis {
        *row = [row[0] * cos + row[1] * sin, row[1] * cos - row[0] * sin, row[2]];
    }
    basis
}

/// A heading and then a climb, which unlike a cross product with +Y has no singular direction.
#[inline(always)]
fn facing_basis<L: Lanes>(lanes: L, [x, y, z]: [L::F; 3]) -> Basis<L::F> {
    let zero = lanes.splat(0.);
    let ([ahead, left, up], _) = tame(lanes, [zero - z, zero - x, y]);
    let yaw @ [sin, cos] = sin_cos_of_vector(lanes, ahead, left);
    yaw_pitch_basis(lanes, yaw, sin_cos_of_vector(lanes, ahead * cos + left * sin, up))
}

#[inline(always)]
fn yaw_pitch_basis<L: Lanes>(lanes: L, yaw: [L::F; 2], pitch: [L::F; 2]) -> Basis<L::F> {
    let ([yaw_sin, yaw_cos], [pitch_sin, pitch_cos]) = (yaw, pitch);
    let zero = lanes.splat(0.);
    [
        [yaw_cos, yaw_sin * pitch_sin, yaw_sin * pitch_cos],
        [zero, pitch_cos, zero - pitch_sin],
        [zero - yaw_sin, yaw_cos * pitch_sin, yaw_cos * pitch_cos],
    ]
}

/// The sine and cosine of the angle from +X to a vector.
#[inline(always)]
fn sin_cos_of_vector<L: Lanes>(lanes: L, x: L::F, y: L::F) -> [L::F; 2] {
    let ([x, y], square) = tame(lanes, [x, y]);
    let length = lanes.sqrt(square);
    [y / length, x / length]
}

/// A vector along `vector` whose squared length neither vanishes nor overflows, with that square.
///
/// Zero becomes the first axis. A vector of ordinary length keeps its bits, whatever the other
/// lanes hold.
#[inline(always)]
fn tame<L: Lanes, const N: usize>(lanes: L, mut vector: [L::F; N]) -> ([L::F; N], L::F) {
    const RESCALE: f32 = (1_u128 << 90) as f32;
    let square = square_length::<L, N>(vector);
    let tiny = lanes.less(square, lanes.splat(1e-30));
    let huge = lanes.less(lanes.splat(1e30), square);
    if !lanes.any(tiny) && !lanes.any(huge) {
        return (vector, square);
    }
    let one = lanes.splat(1.);
    let factor = lanes.select(huge, lanes.splat(1. / RESCALE), one);
    let factor = lanes.select(tiny, lanes.splat(RESCALE), factor);
    for component in &mut vector {
        *component = *component * factor;
    }
    let square = square_length::<L, N>(vector);
    let zero = lanes.less(square, lanes.splat(f32::MIN_POSITIVE));
    vector[0] = lanes.select(zero, one, vector[0]);
    (vector, lanes.select(zero, one, square))
}

#[inline(always)]
fn square_length<L: Lanes, const N: usize>(vector: [L::F; N]) -> L::F {
    let mut sum = vector[0] * vector[0];
    for &component in &vector[1..] {
        sum = sum + component * component;
    }
    sum
}
