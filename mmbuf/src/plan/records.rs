//! Packed instances, with their bounds.

use super::slots::hide_non_finite;
use super::storage::Storage;
use crate::kernel::{BoundsBuilder, measure};
use crate::layout::{Aabb, Layout};

/// Records at the front of a buffer.
pub(crate) struct Records<B> {
    pub(crate) buffer: B,
    pub(crate) count: usize,
    pub(crate) bounds: BoundsBuilder,
    /// Whether some records are invisible stand-ins, which replace instances that are not finite.
    pub(super) has_stand_ins: bool,
}

impl<B: Storage> Records<B> {
    /// Starts with no records. Packing into the buffer measures `mesh` under each record.
    pub(crate) fn new(buffer: B, mesh: Option<Aabb>) -> Self {
        Self { buffer, count: 0, bounds: BoundsBuilder::new(mesh), has_stand_ins: false }
    }

    pub(crate) fn live(&self, layout: Layout) -> &[f32] {
        &self.buffer.as_slice()[..self.count * layout.stride()]
    }

    /// The AABB around `mesh` under every record. The records are measured again only if `mesh` has
    /// changed.
    pub(crate) fn aabb(&mut self, mesh: Option<Aabb>, layout: Layout) -> Option<Aabb> {
        if self.bounds.mesh != mesh {
            let mut bounds = BoundsBuilder::new(mesh);
            measure(self.live(layout), layout, &mut bounds);
            self.bounds = bounds;
        }
        self.bounds.build()
    }

    /// Hides the instances that measuring found not to be finite. Each instance has `words` words
    /// in `extras`.
    pub(crate) fn hide_non_finite(&mut self, layout: Layout, extras: &mut [u32], words: usize) {
        if self.bounds.left_out {
            let live = &mut self.buffer.as_mut_slice()[..self.count * layout.stride()];
            hide_non_finite(live, layout, |from, to| {
                extras.copy_within(from * words..(from + 1) * words, to * words);
            });
            self.has_stand_ins = true;
        }
    }
}
