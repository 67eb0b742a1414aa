//! Packs instances and their extras into storage, in order.

use std::mem;

use super::Limit;
use super::order::{Order, Sorter};
use super::storage::{Limited, Storage};
use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::kernel::BoundsBuilder;
use crate::pack::{Source, drive};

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
        self.sorter.sort(self.order, floats, T::LAYOUT);
        self.sorter.arrange(floats, out.at_least(floats.len())?, T::STRIDE);
        if T::__EXTRA_WORDS > 0 {
            self.extras.clear();
            for &index in &self.sorter.indices {
                self.extras
                    .extend(&extras[index as usize * T::__EXTRA_WORDS..][..T::__EXTRA_WORDS]);
            }
        }
        Ok(())
    }

    pub(crate) fn free_memory(&mut self) {
        *self = Self { order: self.order, ..Self::default() };
    }
}
