//! Between rows of single instances and vectors that hold one float of each instance.

use fearless_simd::prelude::*;
#[cfg(target_arch = "x86_64")]
use fearless_simd::{Avx2, Level};
use fearless_simd::{f32x4, f32x8, f32x16};

/// Part of a record, in rows of four floats.
pub(crate) type Rows<F, const N: usize> = [[F; 4]; N];

#[inline(always)]
pub(super) fn load<S: Simd, const N: usize>(
    simd: S,
    mut read: impl FnMut(usize) -> Rows<f32, N>,
) -> Rows<S::f32s, N> {
    // Written out, because a loop this large is not unrolled and its vectors would go to memory.
    let a = load_quarter(simd, 0, &mut read);
    let b = load_quarter(simd, 1, &mut read);
    let c = load_quarter(simd, 2, &mut read);
    let d = load_quarter(simd, 3, &mut read);
    let mut rows: Rows<S::f32s, N> = [[a[0]; 4]; N];
    for row in 0..N {
        rows[row] = to_columns(simd, [a[row], b[row], c[row], d[row]]);
    }
    rows
}

#[inline(always)]
pub(super) fn store<S: Simd, const N: usize>(
    simd: S,
    mut rows: Rows<S::f32s, N>,
    mut write: impl FnMut(usize, Rows<f32, N>),
) {
    for row in &mut rows {
        *row = from_columns(simd, *row);
    }
    let blocks = S::f32s::LEN / 4;
    for quarter in 0..4 {
        for block in 0..blocks {
            let mut instance = [[0.; 4]; N];
            for row in 0..N {
                instance[row] = *block_of(simd, rows[row][quarter], block);
            }
            write(quarter * blocks + block, instance);
        }
    }
}

/// The element that holds the instance at `index`. Only at 256 bits are they out of order.
#[inline(always)]
pub(super) fn element_of(width: usize, index: usize) -> usize {
    if width == 8 { index % 2 * 4 + index / 2 } else { index }
}

/// For each row, a vector whose 128-bit blocks come from a quarter of the instances.
#[inline(always)]
fn load_quarter<S: Simd, const N: usize>(
    simd: S,
    quarter: usize,
    read: &mut impl FnMut(usize) -> Rows<f32, N>,
) -> [S::f32s; N] {
    let blocks = S::f32s::LEN / 4;
    let mut parts: [[f32x4<S>; 4]; N] = [[f32x4::splat(simd, 0.); 4]; N];
    for block in 0..blocks {
        for (row, values) in parts.iter_mut().zip(read(quarter * blocks + block)) {
            row[block] = values.simd_into(simd);
        }
    }
    let mut vectors: [S::f32s; N] = [S::f32s::splat(simd, 0.); N];
    for (vector, [a, b, c, d]) in vectors.iter_mut().zip(parts) {
        *vector = match blocks {
            1 => S::f32s::from_slice(simd, a.as_slice()),
            2 => S::f32s::from_slice(simd, a.combine(b).as_slice()),
            _ => S::f32s::from_slice(simd, a.combine(b).combine(c.combine(d)).as_slice()),
        };
    }
    vectors
}

#[inline(always)]
fn block_of<S: Simd>(simd: S, vector: S::f32s, block: usize) -> f32x4<S> {
    let pair = match S::f32s::LEN {
        4 => return f32x4::from_slice(simd, vector.as_slice()),
        8 => f32x8::from_slice(simd, vector.as_slice()),
        _ => {
            let (low, high) = f32x16::from_slice(simd, vector.as_slice()).split();
            if block < 2 { low } else { high }
        }
    };
    let (low, high) = pair.split();
    if block.is_multiple_of(2) { low } else { high }
}

#[inline(always)]
fn to_columns<S: Simd>(simd: S, [a, b, c, d]: [S::f32s; 4]) -> [S::f32s; 4] {
    if S::f32s::LEN <= 8 {
        // Within blocks, a transpose is its own inverse.
        return from_columns(simd, [a, b, c, d]);
    }
    let ((xz_low, yw_low), (xz_high, yw_high)) = (a.deinterleave(b), c.deinterleave(d));
    let ((x, z), (y, w)) = (xz_low.deinterleave(xz_high), yw_low.deinterleave(yw_high));
    [x, y, z, w]
}

#[inline(always)]
fn from_columns<S: Simd>(simd: S, [x, y, z, w]: [S::f32s; 4]) -> [S::f32s; 4] {
    let ((xz_low, xz_high), (yw_low, yw_high)) = (zip(simd, x, z), zip(simd, y, w));
    let ((a, b), (c, d)) = (zip(simd, xz_low, yw_low), zip(simd, xz_high, yw_high));
    [a, b, c, d]
}

/// Interleaves two vectors. At 256 bits it stays within each block, which takes half the shuffles.
#[inline(always)]
fn zip<S: Simd>(simd: S, a: S::f32s, b: S::f32s) -> (S::f32s, S::f32s) {
    #[cfg(target_arch = "x86_64")]
    if let (8, Level::Avx2(avx2)) = (S::f32s::LEN, simd.level()) {
        let [a, b] = [f32x8::from_slice(avx2, a.as_slice()), f32x8::from_slice(avx2, b.as_slice())];
        let [low, high] = unpack(avx2, a, b);
        return (
            S::f32s::from_slice(simd, low.as_slice()),
            S::f32s::from_slice(simd, high.as_slice()),
        );
    }
    a.interleave(b)
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// The portable `interleave` crosses blocks, and the compiler does not undo that well.
    #[inline(always)]
    fn unpack(avx2: Avx2, a: f32x8<Avx2>, b: f32x8<Avx2>) -> [f32x8<Avx2>; 2] {
        use std::arch::x86_64::{_mm256_unpackhi_ps, _mm256_unpacklo_ps};
        let (a, b) = (a.into(), b.into());
        [_mm256_unpacklo_ps(a, b).simd_into(avx2), _mm256_unpackhi_ps(a, b).simd_into(avx2)]
    }
);
