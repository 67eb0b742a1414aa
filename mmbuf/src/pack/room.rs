//! The memory that one pass packs into.

use std::ops::Range;

use crate::instance::{MultiMeshInstance, extra_words};

/// Floats per record, from the type itself rather than from constants that anyone may implement.
pub(crate) const fn stride_of<P>() -> usize {
    const {
        assert!(
            size_of::<P>() > 0 && align_of::<P>() == align_of::<f32>(),
            "a packed record must be made of floats, with an alignment of 4"
        );
    }
    size_of::<P>() / size_of::<f32>()
}

/// Room for records, and for their extras.
pub(crate) struct Room<'a, T: MultiMeshInstance> {
    pub(super) records: &'a mut [T::Packed],
    /// Empty if the extras are not wanted.
    pub(super) extras: &'a mut [u32],
}

impl<'a, T: MultiMeshInstance> Room<'a, T> {
    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> Room<'_, T> {
        Room { records: self.records, extras: self.extras }
    }

    #[inline(always)]
    pub(super) fn range(self, range: Range<usize>) -> Self {
        let words = range.start * extra_words::<T>()..range.end * extra_words::<T>();
        Self {
            records: &mut self.records[range],
            extras: self.extras.get_mut(words).unwrap_or_default(),
        }
    }

    #[inline(always)]
    pub(super) fn of_references<'b>(self) -> Room<'a, &'b T> {
        Room { records: self.records, extras: self.extras }
    }
}
