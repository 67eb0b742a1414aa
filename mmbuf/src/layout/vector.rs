//! The little vector algebra that the layers need, for `f32` and `f64` alike.

use std::ops::{Add, Mul, Sub};

#[inline(always)]
pub(crate) fn dot<F: Copy + Add<Output = F> + Mul<Output = F>>(a: [F; 3], b: [F; 3]) -> F {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
pub(crate) fn cross<F: Copy + Sub<Output = F> + Mul<Output = F>>(a: [F; 3], b: [F; 3]) -> [F; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// The origin in a record whose transform has this many rows. In 2D its Z is zero.
#[inline(always)]
pub(crate) fn origin(record: &[f32], rows: usize) -> [f32; 3] {
    [record[3], record[7], if rows == 3 { record[11] } else { 0. }]
}

/// The columns of a record's basis. In 2D the third is Z.
#[inline(always)]
pub(crate) fn axes(record: &[f32], rows: usize) -> [[f32; 3]; 3] {
    std::array::from_fn(|column| {
        std::array::from_fn(|row| match row.max(column) < rows {
            true => record[row * 4 + column],
            false => f32::from(row == column),
        })
    })
}
