//! Memory for records that is kept from one upload to the next.

use bytemuck::Pod;

use super::limit::{Limit, out_of_memory};
use crate::error::Error;
use crate::pack::{Sink, stride_of};

/// A `Vec`, or an engine's array.
pub(crate) trait Storage {
    fn len(&self) -> usize;

    fn as_slice(&self) -> &[f32];

    fn as_mut_slice(&mut self) -> &mut [f32];

    /// Returns whether any write since the last call had to copy the floats, because the engine
    /// still shared them.
    fn take_was_copied(&mut self) -> bool {
        false
    }

    /// Changes the length, and keeps the floats that fit.
    fn try_resize(&mut self, floats: usize) -> Result<(), Error>;

    /// Grows to `wanted` floats if there are fewer, and returns all the floats.
    fn at_least(&mut self, wanted: usize) -> Result<&mut [f32], Error> {
        if self.len() < wanted {
            self.try_resize(wanted)?;
        }
        Ok(self.as_mut_slice())
    }
}

impl Storage for Vec<f32> {
    fn len(&self) -> usize {
        self.len()
    }

    fn as_slice(&self) -> &[f32] {
        self
    }

    fn as_mut_slice(&mut self) -> &mut [f32] {
        self
    }

    fn try_resize(&mut self, floats: usize) -> Result<(), Error> {
        self.try_reserve(floats.saturating_sub(self.len())).map_err(|_| out_of_memory(floats))?;
        self.resize(floats, 0.);
        Ok(())
    }
}

/// A sink that packs into `storage`, and never grows it beyond `limit`.
pub(crate) struct Limited<'a> {
    pub(crate) storage: &'a mut dyn Storage,
    pub(crate) limit: Limit,
}

impl<P: Pod> Sink<P> for Limited<'_> {
    fn room(&mut self, start: usize, wanted: usize) -> Result<&mut [P], Error> {
        let needed = start.saturating_add(wanted);
        self.limit.check(needed)?;
        // Grow by doubling, since an iterator that has outrun its size hint may have many more
        // items.
        let fits = needed * stride_of::<P>() <= self.storage.len();
        let slots = if fits { needed } else { needed.max(2 * start).min(self.limit.instances) };
        let records = self.storage.at_least(slots * stride_of::<P>())?;
        let records = bytemuck::cast_slice_mut::<_, P>(records);
        let end = records.len().min(self.limit.instances);
        Ok(&mut records[start..end])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::BoundsBuilder;
    use crate::pack::{Items, drive};

    #[derive(crate::MultiMeshInstance)]
    #[mmbuf(crate = crate)]
    struct Dot(#[transform2d(scale)] u32);

    #[test]
    fn storage_grows_with_an_iterator_but_not_past_the_limit() {
        let mut floats = Vec::new();
        let mut fill = |count| {
            let items = Items::new((0..count).map(Dot).filter(|_| true));
            let sink = &mut Limited { storage: &mut floats, limit: Limit::at_most(1000) };
            drive(items, sink, &mut { BoundsBuilder::NONE }, None)
        };
        assert_eq!(fill(1000), Ok(1000));
        assert_eq!(fill(u32::MAX), Err(Error::TooManyInstances { instances: 1001, limit: 1000 }));
        assert_eq!((floats.len(), floats[999 * 8]), (8000, 999.));
    }
}
