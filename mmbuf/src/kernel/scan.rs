//! Reads finished records, to find those near a line.

use fearless_simd::{Level, dispatch};

use super::math::Math;
use super::transpose::Rows;
use crate::layout::{Aabb, Layout, TransformFormat};

/// Calls `found` with each record whose AABB may meet a line, given as a point and a direction.
/// The test is quick and rough, but it never misses a record.
pub(crate) fn near_line(
    floats: &[f32],
    layout: Layout,
    mesh: &Aabb,
    line: [[f32; 3]; 2],
    found: &mut dyn FnMut(usize),
) {
    let stride = layout.stride();
    match layout.transform {
        TransformFormat::Transform2d => {
            dispatch!(Level::new(), simd => near_line_on::<_, 2>(simd, floats, stride, mesh, line, found));
        }
        TransformFormat::Transform3d => {
            dispatch!(Level::new(), simd => near_line_on::<_, 3>(simd, floats, stride, mesh, line, found));
        }
    }
}

#[inline(always)]
fn near_line_on<M: Math, const N: usize>(
    math: M,
    floats: &[f32],
    stride: usize,
    mesh: &Aabb,
    [from, direction]: [[f32; 3]; 2],
    found: &mut dyn FnMut(usize),
) {
    let farthest: [f32; 3] = std::array::from_fn(|axis| mesh.max[axis].max(-mesh.min[axis]));
    for (block, floats) in floats.chunks(M::WIDTH * stride).enumerate() {
        let rows = transforms::<M, N>(math, floats, stride);
        // An AABB around each origin, seen from the point. The last factor allows for rounding.
        let mut centre = [math.splat(-from[2]); 3];
        let mut half = [math.splat(farthest[2]); 3];
        for axis in 0..3 {
            if let Some(row) = rows.get(axis) {
                centre[axis] = row[3] - from[axis];
                half[axis] = math.splat(0.);
                for column in 0..N {
                    half[axis] = half[axis] + math.abs(row[column]) * farthest[column];
                }
            }
            half[axis] = half[axis] + (half[axis] + math.abs(centre[axis])) * 1e-5;
        }
        // Seen along each axis, how far the line passes outside the AABB.
        let mut gaps = math.splat(0.);
        for [a, b] in [[0, 1], [1, 2], [2, 0]] {
            let distance = math.abs(centre[a] * direction[b] - centre[b] * direction[a]);
            let reach = half[a] * direction[b].abs() + half[b] * direction[a].abs();
            gaps = math.select(math.less(reach, distance), math.splat(1.), gaps);
        }
        if math.any(math.less(gaps, math.splat(1.))) {
            math.store(
                [[gaps; 4]],
                #[inline(always)]
                |index, [[gap, ..]]| {
                    if gap == 0. && index * stride < floats.len() {
                        found(block * M::WIDTH + index);
                    }
                },
            );
        }
    }
}

/// The transforms of a block of records. If the block is not full, its last record repeats.
#[inline(always)]
pub(super) fn transforms<M: Math, const N: usize>(
    math: M,
    block: &[f32],
    stride: usize,
) -> Rows<M::F, N> {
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
