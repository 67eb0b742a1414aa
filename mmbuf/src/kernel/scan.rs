//! Passes that only read finished records.

use fearless_simd::{Level, dispatch};

use super::bounds::Extent;
use super::bounds_builder::BoundsBuilder;
use super::math::{Math, Rows, Scalar};
use crate::layout::{Layout, TransformFormat};

/// Adds finished records to `bounds`.
pub(crate) fn measure(floats: &[f32], layout: Layout, bounds: &mut BoundsBuilder) {
    let stride = layout.stride();
    match (layout.transform, floats.len() == stride) {
        (TransformFormat::Transform2d, true) => measure_on::<_, 2>(Scalar, floats, stride, bounds),
        (TransformFormat::Transform3d, true) => measure_on::<_, 3>(Scalar, floats, stride, bounds),
        (TransformFormat::Transform2d, false) => {
            dispatch!(Level::new(), simd => measure_on::<_, 2>(simd, floats, stride, bounds));
        }
        (TransformFormat::Transform3d, false) => {
            dispatch!(Level::new(), simd => measure_on::<_, 3>(simd, floats, stride, bounds));
        }
    }
}

#[inline(always)]
fn measure_on<M: Math, const N: usize>(
    math: M,
    floats: &[f32],
    stride: usize,
    bounds: &mut BoundsBuilder,
) {
    let Some(mesh) = bounds.mesh else { return };
    let mut extent = Extent::new(math);
    for block in floats.chunks(M::WIDTH * stride) {
        extent.cover(math, &mesh, &transforms::<M, N>(math, block, stride));
    }
    extent.add_to(bounds, math, &mesh, N);
}

/// The transforms of a block of records. If it is not full, the last one repeats.
#[inline(always)]
fn transforms<M: Math, const N: usize>(math: M, block: &[f32], stride: usize) -> Rows<M::F, N> {
    let last = block.len() - stride;
    let block = &block[..last + N * 4];
    math.load(
        #[inline(always)]
        |index| {
            let mut rows = [[0.; 4]; N];
            rows.as_flattened_mut().copy_from_slice(&block[last.min(index * stride)..][..N * 4]);
            rows
        },
    )
}
