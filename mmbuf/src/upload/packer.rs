//! Packs instances and their extras into storage, in order.

use std::mem;

use super::Limit;
use super::order::{Order, Sorter};
use super::storage::{Limited, Storage};
use crate::error::Error;
use crate::instance::{MultiMeshInstance, extra_words};
use crate::kernel::BoundsBuilder;
use crate::layout::vector::origin;
use crate::pack::{Items, Source, as_floats, drive};

/// Keeps its memory from one upload to the next.
#[derive(Default)]
pub(crate) struct Packer {
    pub(crate) order: Order,
    pub(crate) sorter: Sorter,
    /// The extras of the last instances packed, in slot order. More words may follow them.
    pub(crate) extras: Vec<u32>,
    unsorted: Vec<f32>,
    unsorted_extras: Vec<u32>,
}

impl Packer {
    /// Packs instances into the front of `out`, and returns how many.
    pub(crate) fn pack<T: MultiMeshInstance>(
        &mut self,
        source: impl Source<Item = T>,
        out: &mut dyn Storage,
        bounds: &mut BoundsBuilder,
        limit: Limit,
    ) -> Result<usize, Error> {
        let sorted = self.order != Order::AsGiven;
        if let (true, Some(items)) = (sorted, source.as_slice()) {
            // A slice can be read in any order, which spares a copy of every record.
            limit.check(items.len())?;
            self.sorter.sort(self.order, items.iter().map(staged_origin));
            let items = Items::new(self.sorter.indices.iter().map(|&index| &items[index as usize]));
            return drive(
                items,
                &mut Limited { storage: out, limit },
                bounds,
                Some(&mut self.extras),
            );
        }
        // These go with an error or a panic, and so does whatever an endless iterator has filled.
        let (mut unsorted, mut extras) =
            (mem::take(&mut self.unsorted), mem::take(&mut self.extras));
        let storage = if sorted { &mut unsorted } else { &mut *out };
        let count = drive(source, &mut Limited { storage, limit }, bounds, Some(&mut extras))?;
        self.sorter.indices.clear();
        if sorted {
            self.extras = mem::take(&mut self.unsorted_extras);
            self.sort::<T>(&unsorted[..count * T::STRIDE], &extras, out)?;
            (self.unsorted, self.unsorted_extras) = (unsorted, extras);
        } else {
            self.extras = extras;
        }
        Ok(count)
    }

    /// Copies packed records to the front of `out` in an order other than [`Order::AsGiven`].
    pub(crate) fn sort<T: MultiMeshInstance>(
        &mut self,
        floats: &[f32],
        extras: &[u32],
        out: &mut dyn Storage,
    ) -> Result<(), Error> {
        let origins =
            floats.chunks_exact(T::STRIDE).map(|record| origin(record, T::LAYOUT.transform.rows()));
        self.sorter.sort(self.order, origins);
        self.sorter.arrange(floats, out.at_least(floats.len())?, T::STRIDE);
        if extra_words::<T>() > 0 {
            self.extras.clear();
            for &index in &self.sorter.indices {
                self.extras
                    .extend(&extras[index as usize * extra_words::<T>()..][..extra_words::<T>()]);
            }
        }
        Ok(())
    }

    pub(crate) fn free_memory(&mut self) {
        *self = Self { order: self.order, ..Self::default() };
    }
}

/// An instance's origin, with none of the arithmetic that the rest of its record takes.
#[inline(always)]
fn staged_origin<T: MultiMeshInstance>(item: &T) -> [f32; 3] {
    T::__DESCRIPTION.staging.origin(as_floats(&[item.__stage()]))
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
                let mut packer = Packer { order: Order::Along([1., -9., 3.]), ..Packer::default() };
                let (mut floats, limit) = ([Vec::new(), Vec::new()], Limit::of(Item::LAYOUT));
                packer.pack(&items[..], &mut floats[0], &mut { BoundsBuilder::NONE }, limit).unwrap();
                assert!(packer.extras[..500].iter().copied().eq((0..500).rev()));
                packer.pack(Items::new(&items), &mut floats[1], &mut { BoundsBuilder::NONE }, limit).unwrap();
                assert!(packer.extras[..500].iter().copied().eq((0..500).rev()) && floats[0] == floats[1]);
            }
        )*};
    }

    slices_and_iterators_sort_alike! {
        unturned_3d: #[transform3d(position, from = [self.0; 3])];
        turned_3d: #[transform3d(position, from = [self.0; 3])] #[transform3d(yaw, from = 1_f32)];
        unturned_2d: #[transform2d(position, from = [self.0; 2])];
        turned_2d: #[transform2d(position, from = [self.0; 2])] #[transform2d(rotation, from = 1_f32)]
            #[transform2d(scale, from = self.0 * 9)];
    }
}
