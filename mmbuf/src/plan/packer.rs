//! Packs instances and their extras into storage, in draw order.

use std::mem;

use super::limit::Limit;
use super::select::{Select, gather};
use super::storage::{Limited, Storage};
use crate::error::Error;
use crate::instance::{MultiMeshInstance, extra_words};
use crate::kernel::BoundsBuilder;
use crate::layout::vector::origin;
use crate::order::Order;
use crate::pack::{Items, Source, as_floats, drive};

/// The buffers for packing and sorting, which are reused from one upload to the next.
#[derive(Default)]
pub(crate) struct Packer {
    select: Select,
    /// The extras of the last instances packed, in slot order. More words may follow them.
    extras: Vec<u32>,
    unsorted: Vec<f32>,
    unsorted_extras: Vec<u32>,
}

impl Packer {
    /// Packs instances into the front of `out`, and returns how many.
    pub(crate) fn pack<T: MultiMeshInstance>(
        &mut self,
        source: impl Source<Item = T>,
        order: Order,
        out: &mut dyn Storage,
        bounds: &mut BoundsBuilder,
        limit: Limit,
    ) -> Result<usize, Error> {
        let is_sorted = order != Order::AsGiven;
        if is_sorted && let Some(items) = source.as_slice() {
            // A slice can be read in sorted order, which saves copying every record.
            limit.check(items.len())?;
            self.select.sort(order, items.iter().map(staged_origin));
            let items = Items::new(self.select.indices.iter().map(|&index| &items[index as usize]));
            let sink = &mut Limited { storage: out, limit };
            return drive(items, sink, bounds, Some(&mut self.extras));
        }
        // Take both buffers out, so that an error or a panic frees them. An endless iterator may
        // have made them huge.
        let mut unsorted = mem::take(&mut self.unsorted);
        let mut extras = mem::take(&mut self.extras);
        let storage = if is_sorted { &mut unsorted } else { &mut *out };
        let count = drive(source, &mut Limited { storage, limit }, bounds, Some(&mut extras))?;
        self.extras = extras;
        self.select.indices.clear();
        if is_sorted {
            self.sort::<T>(&unsorted[..count * T::STRIDE], order, out)?;
            self.unsorted = unsorted;
        }
        Ok(count)
    }

    /// Sorts the records that were packed last into the front of `out`, and reorders their extras
    /// to match. `order` must not be [`Order::AsGiven`].
    pub(crate) fn sort<T: MultiMeshInstance>(
        &mut self,
        floats: &[f32],
        order: Order,
        out: &mut dyn Storage,
    ) -> Result<(), Error> {
        let out = out.at_least(floats.len())?;
        let rows = T::LAYOUT.transform.rows();
        self.select.sort(order, floats.chunks_exact(T::STRIDE).map(|record| origin(record, rows)));
        gather(&self.select.indices, floats, out, T::STRIDE);
        let words = extra_words::<T>();
        if words > 0 {
            mem::swap(&mut self.extras, &mut self.unsorted_extras);
            self.extras.clear();
            for &index in &self.select.indices {
                self.extras.extend(&self.unsorted_extras[index as usize * words..][..words]);
            }
        }
        Ok(())
    }

    /// The index in the source of each slot's instance. Empty if the instances are unsorted.
    pub(crate) fn indices(&self) -> &[u32] {
        &self.select.indices
    }

    pub(crate) fn extras_mut(&mut self) -> &mut Vec<u32> {
        &mut self.extras
    }

    /// Takes the extras and the order of the `count` records that `other` has packed.
    pub(crate) fn adopt(&mut self, other: &mut Self, count: usize) {
        mem::swap(&mut self.extras, &mut other.extras);
        mem::swap(&mut self.select.indices, &mut other.select.indices);
        other.select.indices.clear();
        if self.select.indices.len() != count {
            self.select.indices.clear();
        }
    }
}

/// An instance's origin, found without the arithmetic that the rest of its record needs.
#[inline(always)]
fn staged_origin<T: MultiMeshInstance>(item: &T) -> [f32; 3] {
    const { T::__DESCRIPTION.staging }.origin(as_floats(&[item.__stage()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    macro_rules! slices_and_iterators_sort_alike {
        ($($test:ident: $(#[$attribute:meta])*;)*) => {$(
            #[test]
            fn $test() {
                #[derive(crate::MultiMeshInstance)]
                #[mmbuf(crate = crate)]
                $(#[$attribute])*
                struct Item(#[extra] u32);

                let items = Vec::from_iter((0..500).map(|index| Item(index * 7 % 500)));
                let mut packer = Packer::default();
                let order = Order::Along([1., -9., 3.]);
                let mut floats = [Vec::new(), Vec::new()];
                let limit = Limit::of(Item::LAYOUT);
                packer.pack(&items[..], order, &mut floats[0], &mut { BoundsBuilder::NONE }, limit).unwrap();
                assert!(packer.extras[..500].iter().copied().eq((0..500).rev()));
                packer.pack(Items::new(&items), order, &mut floats[1], &mut { BoundsBuilder::NONE }, limit).unwrap();
                assert!(packer.extras[..500].iter().copied().eq((0..500).rev()) && floats[0] == floats[1]);
            }
        )*};
    }

    slices_and_iterators_sort_alike! {
        unrotated_3d: #[transform3d(position, from = [self.0; 3])];
        rotated_3d: #[transform3d(position, from = [self.0; 3])] #[transform3d(yaw, from = 1_f32)];
        unrotated_2d: #[transform2d(position, from = [self.0; 2])];
        rotated_2d: #[transform2d(position, from = [self.0; 2])] #[transform2d(rotation, from = 1_f32)]
            #[transform2d(scale, from = self.0 * 9)];
    }
}
