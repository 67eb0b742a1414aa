//! The one way in which records are written: from a source into a sink.

use std::ops::Range;

use super::sink::Sink;
use super::source::Source;
use crate::error::Error;
use crate::instance::{MultiMeshInstance, extra_words};
use crate::kernel::BoundsBuilder;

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

/// Packs all of `source` into the front of `sink`, and returns how many instances it gave. Their
/// extras go to the front of `extras`, if that is given.
#[inline]
pub(crate) fn drive<T: MultiMeshInstance>(
    mut source: impl Source<Item = T>,
    sink: &mut (impl Sink<T::Packed> + ?Sized),
    bounds: &mut BoundsBuilder,
    mut extras: Option<&mut Vec<u32>>,
) -> Result<usize, Error> {
    let mut count = 0;
    while let wanted @ 1.. = source.remaining() {
        let records = sink.room(count, wanted)?;
        let words = count * extra_words::<T>()..(count + records.len()) * extra_words::<T>();
        let extras = match &mut extras {
            Some(extras) if extra_words::<T>() > 0 => {
                extras.resize(extras.len().max(words.end), 0);
                &mut extras[words]
            }
            _ => &mut [],
        };
        count += source.pack_into(Output { records, extras }, bounds);
    }
    Ok(count)
}

/// Room for records, and for their extras.
pub(crate) struct Output<'a, T: MultiMeshInstance> {
    pub(super) records: &'a mut [T::Packed],
    /// Empty if they are not wanted.
    pub(super) extras: &'a mut [u32],
}

impl<'a, T: MultiMeshInstance> Output<'a, T> {
    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> Output<'_, T> {
        Output { records: self.records, extras: self.extras }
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
    pub(super) fn of_references<'b>(self) -> Output<'a, &'b T> {
        Output { records: self.records, extras: self.extras }
    }

    #[inline(always)]
    pub(super) fn write_extras(&mut self, index: usize, item: &T) {
        if const { extra_words::<T>() > 0 } && !self.extras.is_empty() {
            item.__extras(&mut self.extras[index * extra_words::<T>()..][..extra_words::<T>()]);
        }
    }
}
