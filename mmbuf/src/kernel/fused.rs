//! Stages and finishes instances in one pass, with no trip through memory between the two.
//!
//! This is the fastest way, and is compiled for each of the user's structs at each SIMD level.

use bytemuck::Pod;
use fearless_simd::{Level, dispatch};

use super::block::{Block, Finisher};
use super::in_place::InPlace;
use super::lanes::{Lanes, Rows};
use super::recipe::Recipe;
use crate::layout::Aabb;

/// The widest block. Every other width divides it.
pub(crate) const BLOCK: usize = 16;

/// An instance as the kernels know it.
pub(crate) trait Stage {
    type Record: Pod;
    const RECIPE: Recipe;

    fn stage(&self) -> Self::Record;
}

/// Packs a multiple of [`BLOCK`] items, and returns the bounds of `mesh` under them.
#[inline(never)]
pub(crate) fn pack_blocks<T: Stage>(level: Level, items: &[T], records: &mut [T::Record], mesh: Option<&Aabb>) -> Aabb {
    dispatch!(level, simd => pack_on(simd, items, records, mesh))
}

#[inline(always)]
fn pack_on<L: Lanes, T: Stage>(lanes: L, items: &[T], records: &mut [T::Record], mesh: Option<&Aabb>) -> Aabb {
    let mut finisher: Finisher<'_, L> = Finisher::new(lanes, T::RECIPE, mesh);
    for (items, records) in items.chunks_exact(L::WIDTH).zip(records.chunks_exact_mut(L::WIDTH)) {
        if const { T::RECIPE.rows() == 2 } {
            finisher.transforms2d(&mut Fused { items, records });
        } else {
            finisher.transforms3d(&mut Fused { items, records });
        }
        if const { T::RECIPE.srgb } {
            let stride: usize = size_of::<T::Record>() / size_of::<f32>();
            let floats: &mut [f32] = &mut bytemuck::cast_slice_mut(records)[T::RECIPE.rows() * 4..];
            finisher.colors(&mut InPlace { floats, stride, last: (L::WIDTH - 1) * stride });
        }
    }
    finisher.bounds()
}

struct Fused<'a, T: Stage> {
    items: &'a [T],
    records: &'a mut [T::Record],
}

impl<T: Stage> Block for Fused<'_, T> {
    /// Also stores every part of the record that `write` will not.
    #[inline(always)]
    fn read<const N: usize>(&mut self, lane: usize) -> Rows<f32, N> {
        let staged: T::Record = self.items[lane].stage();
        let staged: &[u8] = bytemuck::bytes_of(&staged);
        let ready: usize = if T::RECIPE.has_parts() { size_of::<Rows<f32, N>>() } else { 0 };
        bytemuck::bytes_of_mut(&mut self.records[lane])[ready..].copy_from_slice(&staged[ready..]);
        bytemuck::pod_read_unaligned(&staged[..size_of::<Rows<f32, N>>()])
    }

    #[inline(always)]
    fn write<const N: usize>(&mut self, lane: usize, rows: Rows<f32, N>) {
        let rows: &[u8] = bytemuck::cast_slice(&rows);
        bytemuck::bytes_of_mut(&mut self.records[lane])[..rows.len()].copy_from_slice(rows);
    }
}
