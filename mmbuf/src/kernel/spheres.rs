//! A sphere around each instance, which is all that culling reads of it.

use fearless_simd::{Level, dispatch};

use super::math::Math;
use super::transpose::Rows;
use crate::layout::{Aabb, Layout, TransformFormat};

/// Instances are culled in *words* of this many, so that each has one bit of a `u64`.
pub(crate) const WORD: usize = 64;

/// For a word of instances, the X, Y and Z of each origin, and the most that its basis stretches a
/// length. The stretch is NaN for an instance that is not finite, and for padding.
pub(crate) type Spheres = [[f32; WORD]; 4];

/// Fills the front of `spheres` with those of `records`.
#[inline]
pub(crate) fn find_spheres<const STRIDE: usize>(
    level: Level,
    records: &[[f32; STRIDE]],
    layout: Layout,
    spheres: &mut [Spheres],
) {
    let (words, rest) = records.as_chunks::<WORD>();
    dispatch!(level, simd => spheres_on(simd, words, layout, spheres));
    if !rest.is_empty() {
        let mut padded = [[[f32::NAN; STRIDE]; WORD]];
        padded[0][..rest.len()].copy_from_slice(rest);
        find_spheres(level, padded.as_flattened(), layout, &mut spheres[words.len()..]);
    }
}

#[inline(always)]
fn spheres_on<M: Math, const STRIDE: usize>(
    math: M,
    words: &[[[f32; STRIDE]; WORD]],
    layout: Layout,
    spheres: &mut [Spheres],
) {
    for (records, spheres) in words.iter().zip(spheres) {
        for at in (0..WORD).step_by(M::WIDTH) {
            let block = &records[at..at + M::WIDTH];
            let sphere = if layout.transform == TransformFormat::Transform2d || STRIDE < 12 {
                sphere::<_, STRIDE, 2>(math, block)
            } else {
                sphere::<_, STRIDE, 3>(math, block)
            };
            for part in 0..4 {
                store(math, sphere[part], &mut spheres[part], at);
            }
        }
    }
}

#[inline(always)]
fn sphere<M: Math, const STRIDE: usize, const N: usize>(
    math: M,
    block: &[[f32; STRIDE]],
) -> [M::F; 4] {
    let rows: Rows<M::F, N> = math.load(
        #[inline(always)]
        |index| {
            let record = block[M::element_of(index)].as_chunks().0;
            let mut rows = [[0.; 4]; N];
            rows.copy_from_slice(&record[..N]);
            rows
        },
    );
    let zero = math.splat(0.);
    let mut sphere = [zero; 4];
    // For each axis, the sum of its absolute dot products with all axes.
    let mut sums = [zero; N];
    for a in 0..N {
        sphere[a] = rows[a][3];
        for b in a..N {
            let mut product = rows[0][a] * rows[0][b];
            for row in &rows[1..] {
                product = product + row[a] * row[b];
            }
            sums[a] = sums[a] + math.abs(product);
            if b > a {
                sums[b] = sums[b] + math.abs(product);
            }
        }
    }
    // The root of the largest sum is a bound on the stretch, and is exact for axes at right angles.
    let mut largest = zero;
    let mut probe = zero;
    for a in 0..N {
        largest = math.max(largest, sums[a]);
        // Zero times anything stays zero, but for an infinity or a NaN.
        probe = probe * sums[a] * sphere[a];
    }
    sphere[3] = math.sqrt(largest) + probe;
    sphere
}

/// The AABB around the origins of the finite instances.
pub(crate) fn extent(level: Level, words: &[Spheres]) -> Aabb {
    dispatch!(level, simd => extent_on(simd, words))
}

#[inline(always)]
fn extent_on<M: Math>(math: M, words: &[Spheres]) -> Aabb {
    let (mut low, mut high) = ([math.splat(f32::INFINITY); 3], [math.splat(f32::NEG_INFINITY); 3]);
    for spheres in words {
        for at in (0..WORD).step_by(M::WIDTH) {
            let is_finite = math.less(load(math, &spheres[3], at), math.splat(f32::INFINITY));
            for axis in 0..3 {
                let origin = load(math, &spheres[axis], at);
                low[axis] = math.select(is_finite, math.min(low[axis], origin), low[axis]);
                high[axis] = math.select(is_finite, math.max(high[axis], origin), high[axis]);
            }
        }
    }
    let mut aabb = Aabb::EMPTY;
    for axis in 0..3 {
        aabb.min[axis] = math.least(low[axis]);
        aabb.max[axis] = math.greatest(high[axis]);
    }
    aabb
}

#[inline(always)]
pub(super) fn load<M: Math>(math: M, floats: &[f32; WORD], at: usize) -> M::F {
    let mut vector = math.splat(0.);
    math.each(&mut vector).copy_from_slice(&floats[at..at + M::WIDTH]);
    vector
}

#[inline(always)]
pub(super) fn store<M: Math>(math: M, mut vector: M::F, floats: &mut [f32; WORD], at: usize) {
    floats[at..at + M::WIDTH].copy_from_slice(math.each(&mut vector));
}
