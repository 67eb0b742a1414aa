//! Transforms from their parts.
//!
//! The parts are staged in the floats of the record's transform, and the rows then replace them.

use super::math::Math;
use super::transpose::Rows;
use super::trig::sin_cos;
use crate::layout::{Rows2d, Rows3d};

/// How the parts of a 3D transform give its rotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rotation3d {
    /// `x`, `y`, `z` and `w` of a quaternion of any length.
    Quaternion,
    /// Radians about X, Y and Z, in Godot's YXZ order.
    Euler,
    /// Radians about +Y.
    Yaw,
    /// Where -Z points.
    Direction,
    /// Where the shortest rotation takes +Y.
    Up,
    /// `Yaw`, and then `Up`.
    YawAndUp,
    /// `Direction`, with another up vector than +Y.
    DirectionAndUp,
}

/// How the parts of a 2D transform give its rotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rotation2d {
    /// Radians.
    Angle,
    /// Where +X points.
    Direction,
}

/// Lays out 3D parts for `compose3d`. With no `rotation`, the result is already the transform.
#[inline(always)]
pub fn stage3d<const N: usize>(position: [f32; 3], rotation: [f32; N], scale: [f32; 3]) -> Rows3d {
    let ([x, y, z], [sx, sy, sz]) = (position, scale);
    match N {
        0 => Rows3d::from_axes([sx, 0., 0.], [0., sy, 0.], [0., 0., sz], position),
        _ => {
            let [a, b, c, d, e, f] = pad(rotation);
            Rows3d([[x, y, z, sx], [a, b, c, d], [sy, sz, e, f]])
        }
    }
}

/// Joins a rotation of up to three floats and an up vector, as the `rotation` for `stage3d`.
#[inline(always)]
pub fn with_up<const N: usize>(rotation: [f32; N], [x, y, z]: [f32; 3]) -> [f32; 6] {
    let [a, b, c, ..] = pad(rotation);
    [a, b, c, x, y, z]
}

/// The finished transform for a `basis`. With a position and a scale, it is too large to stage.
#[inline(always)]
pub fn scaled_basis(position: [f32; 3], [x, y, z]: [[f32; 3]; 3], scale: [f32; 3]) -> Rows3d {
    let [sx, sy, sz] = scale;
    Rows3d::from_axes(
        [x[0] * sx, x[1] * sx, x[2] * sx],
        [y[0] * sy, y[1] * sy, y[2] * sy],
        [z[0] * sz, z[1] * sz, z[2] * sz],
        position,
    )
}

/// Lays out 2D parts for `compose2d`. With no `rotation`, the result is already the transform.
#[inline(always)]
pub fn stage2d<const N: usize>(position: [f32; 2], rotation: [f32; N], scale: [f32; 2]) -> Rows2d {
    let ([x, y], [sx, sy]) = (position, scale);
    match N {
        0 => Rows2d::from_axes([sx, 0.], [0., sy], position),
        _ => {
            let [a, b, c, d, ..] = pad(rotation);
            Rows2d([[x, y, sx, sy], [a, b, c, d]])
        }
    }
}

/// Negates the local Y axis of a transform that is still in parts.
#[inline(always)]
pub fn flip_scale([x, y]: [f32; 2]) -> [f32; 2] {
    [x, -y]
}

/// `values`, followed by zeros. This is written out, since an unoptimised build would not unroll a loop.
#[inline(always)]
fn pad<const N: usize>(values: [f32; N]) -> [f32; 6] {
    [
        if N > 0 { values[0] } else { 0. },
        if N > 1 { values[1] } else { 0. },
        if N > 2 { values[2] } else { 0. },
        if N > 3 { values[3] } else { 0. },
        if N > 4 { values[4] } else { 0. },
        if N > 5 { values[5] } else { 0. },
    ]
}

/// A 3 by 3 matrix, in rows.
type Basis<F> = [[F; 3]; 3];

#[inline(always)]
pub(super) fn compose3d<M: Math>(
    math: M,
    rotation: Rotation3d,
    parts: Rows<M::F, 3>,
) -> Rows<M::F, 3> {
    let [[px, py, pz, sx], [x, y, z, w], [sy, sz, up_y, up_z]] = parts;
    let up = [w, up_y, up_z];
    let [a, b, c] = match rotation {
        Rotation3d::Quaternion => quaternion_basis(math, [x, y, z, w]),
        Rotation3d::Euler => euler_basis(math, [x, y, z]),
        Rotation3d::Yaw => yaw_basis(math, x),
        Rotation3d::Direction => facing_basis(math, [x, y, z]),
        Rotation3d::Up => tilt_basis(math, up),
        Rotation3d::YawAndUp => tilted_yaw_basis(math, x, up),
        Rotation3d::DirectionAndUp => tilted_facing_basis(math, [x, y, z], up),
    };
    [
        [a[0] * sx, a[1] * sy, a[2] * sz, px],
        [b[0] * sx, b[1] * sy, b[2] * sz, py],
        [c[0] * sx, c[1] * sy, c[2] * sz, pz],
    ]
}

#[inline(always)]
pub(super) fn compose2d<M: Math>(
    math: M,
    rotation: Rotation2d,
    parts: Rows<M::F, 2>,
) -> Rows<M::F, 2> {
    let [[x, y, sx, sy], [first, second, ..]] = parts;
    let [sin, cos] = match rotation {
        Rotation2d::Angle => sin_cos(math, first),
        Rotation2d::Direction => sin_cos_of_vector(math, first, second),
    };
    let zero = math.splat(0.);
    [[cos * sx, zero - sin * sy, zero, x], [sin * sx, cos * sy, zero, y]]
}

#[inline(always)]
fn quaternion_basis<M: Math>(math: M, quaternion: [M::F; 4]) -> Basis<M::F> {
    let ([w, x, y, z], square) =
        with_safe_length(math, [quaternion[3], quaternion[0], quaternion[1], quaternion[2]]);
    let factor = math.splat(2.) / square;
    let (x2, y2, z2) = (x * factor, y * factor, z * factor);
    let (xx, xy, xz, yy, yz, zz) = (x * x2, x * y2, x * z2, y * y2, y * z2, z * z2);
    let (wx, wy, wz) = (w * x2, w * y2, w * z2);
    let one = math.splat(1.);
    [
        [one - (yy + zz), xy - wz, xz + wy],
        [xy + wz, one - (xx + zz), yz - wx],
        [xz - wy, yz + wx, one - (xx + yy)],
    ]
}

#[inline(always)]
fn yaw_basis<M: Math>(math: M, yaw: M::F) -> Basis<M::F> {
    let [sin, cos] = sin_cos(math, yaw);
    let (zero, one) = (math.splat(0.), math.splat(1.));
    [[cos, zero, sin], [zero, one, zero], [zero - sin, zero, cos]]
}

#[inline(always)]
fn euler_basis<M: Math>(math: M, [pitch, yaw, roll]: [M::F; 3]) -> Basis<M::F> {
    let mut basis = yaw_pitch_basis(math, sin_cos(math, yaw), sin_cos(math, pitch));
    let [sin, cos] = sin_cos(math, roll);
    for row in &mut basis {
        *row = [row[0] * cos + row[1] * sin, row[1] * cos - row[0] * sin, row[2]];
    }
    basis
}

/// A heading and then a climb, which unlike a cross product with +Y has no singular direction.
#[inline(always)]
fn facing_basis<M: Math>(math: M, [x, y, z]: [M::F; 3]) -> Basis<M::F> {
    let zero = math.splat(0.);
    let ([ahead, left, up], _) = with_safe_length(math, [zero - z, zero - x, y]);
    let yaw @ [sin, cos] = sin_cos_of_vector(math, ahead, left);
    yaw_pitch_basis(math, yaw, sin_cos_of_vector(math, ahead * cos + left * sin, up))
}

#[inline(always)]
fn yaw_pitch_basis<M: Math>(math: M, yaw: [M::F; 2], pitch: [M::F; 2]) -> Basis<M::F> {
    let ([yaw_sin, yaw_cos], [pitch_sin, pitch_cos]) = (yaw, pitch);
    let zero = math.splat(0.);
    [
        [yaw_cos, yaw_sin * pitch_sin, yaw_sin * pitch_cos],
        [zero, pitch_cos, zero - pitch_sin],
        [zero - yaw_sin, yaw_cos * pitch_sin, yaw_cos * pitch_cos],
    ]
}

/// The shortest rotation from +Y to `up`. Straight down is half a turn about Z, as in Godot.
#[inline(always)]
fn tilt_basis<M: Math>(math: M, [x, y, z]: [M::F; 3]) -> Basis<M::F> {
    let ([y, x, z], square) = with_safe_length(math, [y, x, z]);
    // The usual formula divides by `1 + y`, and so loses its precision near straight down.
    let [sin, cos] = sin_cos_of_vector(math, x, z);
    let length = math.sqrt(square);
    let (x, y, z) = (x / length, y / length, z / length);
    let (zero, one) = (math.splat(0.), math.splat(1.));
    let dip = y - one;
    let shear = dip * sin * cos;
    [[one + dip * cos * cos, x, shear], [zero - x, y, zero - z], [shear, z, one + dip * sin * sin]]
}

#[inline(always)]
fn tilted_yaw_basis<M: Math>(math: M, yaw: M::F, up: [M::F; 3]) -> Basis<M::F> {
    let mut basis = tilt_basis(math, up);
    let [sin, cos] = sin_cos(math, yaw);
    for row in &mut basis {
        *row = [row[0] * cos - row[2] * sin, row[1], row[0] * sin + row[2] * cos];
    }
    basis
}

/// Faces `direction` within the tilted frame, so that no pair of vectors is singular.
#[inline(always)]
fn tilted_facing_basis<M: Math>(math: M, [x, y, z]: [M::F; 3], up: [M::F; 3]) -> Basis<M::F> {
    let mut basis = tilt_basis(math, up);
    let zero = math.splat(0.);
    // `with_safe_length` replaces zero by the first axis, but a zero direction must add no rotation.
    let is_given = math.less(zero, math.abs(x) + math.abs(y) + math.abs(z));
    let ([rescaled_x, y, z], square) = with_safe_length(math, [x, y, z]);
    let [x, y, z] = row_times::<M>([math.select(is_given, rescaled_x, x), y, z], basis);
    // Along `up`, only rounding errors are left for the heading, and the instance would spin.
    let along_up = math.less(x * x + z * z, square * 1e-12);
    let (x, z) = (math.select(along_up, zero, x), math.select(along_up, zero, z));
    let facing = facing_basis(math, [x, y, z]);
    for row in &mut basis {
        *row = row_times::<M>(*row, facing);
    }
    basis
}

#[inline(always)]
fn row_times<M: Math>([x, y, z]: [M::F; 3], [a, b, c]: Basis<M::F>) -> [M::F; 3] {
    [x * a[0] + y * b[0] + z * c[0], x * a[1] + y * b[1] + z * c[1], x * a[2] + y * b[2] + z * c[2]]
}

/// The sine and cosine of the angle from +X to a vector.
#[inline(always)]
fn sin_cos_of_vector<M: Math>(math: M, x: M::F, y: M::F) -> [M::F; 2] {
    let ([x, y], square) = with_safe_length(math, [x, y]);
    let length = math.sqrt(square);
    [y / length, x / length]
}

/// A vector along `vector` whose squared length neither vanishes nor overflows, with that square.
///
/// Zero becomes the first axis. A vector of ordinary length keeps its bits, even beside an
/// instance whose vector is rescaled.
#[inline(always)]
fn with_safe_length<M: Math, const N: usize>(math: M, mut vector: [M::F; N]) -> ([M::F; N], M::F) {
    const RESCALE: f32 = (1_u128 << 90) as f32;
    let square = square_length::<M, N>(vector);
    let tiny = math.less(square, math.splat(1e-30));
    let huge = math.less(math.splat(1e30), square);
    if !math.any(tiny) && !math.any(huge) {
        return (vector, square);
    }
    rarely();
    let one = math.splat(1.);
    let factor = math.select(huge, math.splat(1. / RESCALE), one);
    let factor = math.select(tiny, math.splat(RESCALE), factor);
    for component in &mut vector {
        *component = *component * factor;
    }
    let square = square_length::<M, N>(vector);
    let zero = math.less(square, math.splat(f32::MIN_POSITIVE));
    vector[0] = math.select(zero, one, vector[0]);
    (vector, math.select(zero, one, square))
}

/// Marks a branch as rare. Without a call in it, the compiler would do its work for every instance.
#[cold]
fn rarely() {
    std::hint::black_box(());
}

#[inline(always)]
fn square_length<M: Math, const N: usize>(vector: [M::F; N]) -> M::F {
    let mut sum = vector[0] * vector[0];
    for &component in &vector[1..] {
        sum = sum + component * component;
    }
    sum
}
