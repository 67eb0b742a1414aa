//! The one way in which records are written: from a source into a sink.

use super::room::Room;
use super::sink::Sink;
use super::source::Source;
use crate::error::Error;
use crate::instance::{MultiMeshInstance, extra_words};
use crate::kernel::BoundsBuilder;

/// Packs all of `source` into the front of `sink`, and returns the number of instances. If `extras`
/// is given, the instances' extras go to its front.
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
        count += source.pack_into(Room { records, extras }, bounds);
    }
    Ok(count)
}
