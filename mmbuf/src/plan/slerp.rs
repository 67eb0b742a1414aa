//! Interpolates a basis along the shortest rotation.

use std::array::from_fn;

use crate::layout::vector::{axes, cross, dot};

/// Writes to `out` the basis at `fraction` of the way from `before` to `now`. Neither basis may be
/// singular, nor mirror the other. A sheared basis has no rotation, and leaves `out` unchanged.
pub(super) fn slerp(before: &[f32], now: &[f32], fraction: f32, is_2d: bool, out: &mut [f32]) {
    let rows = if is_2d { 2 } else { 3 };
    let Some((from, old_scale)) = decompose(before, rows) else { return };
    let Some((to, scale)) = decompose(now, rows) else { return };
    let rotation =
        from_fn(|row| from_fn(|column| dot(to.map(|a| a[row]), from.map(|a| a[column]))));
    let [x, y, z, w] = quaternion(rotation);
    let length = dot([x, y, z], [x, y, z]).sqrt().max(f32::MIN_POSITIVE);
    let (sin, cos) = (length.atan2(w.abs()) * fraction).sin_cos();
    // This and `cos` are the quaternion for `fraction` of the rotation.
    let vector_part = [x, y, z].map(|component| component / length * sin.copysign(w));

    for (column, axis) in from.into_iter().enumerate().take(rows) {
        let once = cross(vector_part, axis);
        let twice = cross(vector_part, once);
        let size = old_scale[column] + (scale[column] - old_scale[column]) * fraction;
        for row in 0..rows {
            out[row * 4 + column] = (axis[row] + 2. * (cos * once[row] + twice[row])) * size;
        }
    }
}

/// The unit axes and their lengths, if the axes are at right angles.
fn decompose(record: &[f32], rows: usize) -> Option<([[f32; 3]; 3], [f32; 3])> {
    let axes = axes(record, rows);
    let scale = axes.map(|axis| dot(axis, axis).sqrt());
    let [x, y, z] = from_fn(|column| axes[column].map(|entry| entry / scale[column]));
    let is_orthogonal = [dot(x, y), dot(y, z), dot(z, x)].iter().all(|cosine| cosine.abs() < 0.01);
    is_orthogonal.then_some(([x, y, z], scale))
}

/// Converts a rotation matrix to a quaternion that is not normalised. Starting from the largest
/// component keeps the result accurate at every angle.
fn quaternion([[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]]: [[f32; 3]; 3]) -> [f32; 4] {
    let multiples = [
        [1. + xx - yy - zz, xy + yx, xz + zx, zy - yz],
        [xy + yx, 1. - xx + yy - zz, yz + zy, xz - zx],
        [xz + zx, yz + zy, 1. - xx - yy + zz, yx - xy],
        [zy - yz, xz - zx, yx - xy, 1. + xx + yy + zz],
    ];
    let larger = |a: usize, b: usize| if multiples[b][b] > multiples[a][a] { b } else { a };
    multiples[(0..3).fold(3, larger)]
}
