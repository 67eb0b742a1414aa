//! One upload to a crowd.

use std::cell::OnceCell;

use bytemuck::Pod;
use fearless_simd::Level;

use crate::error::Error;
use crate::instance::{MultiMeshInstance, extra_words};
use crate::kernel::BoundsBuilder;
use crate::kernel::spheres::{Spheres, WORD, extent, find_spheres};
use crate::layout::{Aabb, Layout};
use crate::pack::{Sink, Source, drive};
use crate::plan::limit::Limit;
use crate::plan::records::Records;
use crate::plan::storage::{Limited, Storage};
use crate::plan::stride::with_stride;

/// How many records are packed before their spheres are found: few enough to stay in the cache.
const RUN: usize = 4 * WORD;

/// The bands of a word of instances, in the shape of their spheres.
type Bands = [[f32; WORD]; 1];

pub(super) const NO_BANDS: Bands = [[f32::NAN; WORD]];

#[derive(Default)]
pub(crate) struct Tick {
    floats: Vec<f32>,
    pub(super) spheres: Vec<Spheres>,
    /// Each instance's band in the last frame. Empty unless the bands have hysteresis and the
    /// instances have keys.
    pub(super) bands: Vec<Bands>,
    /// Empty after an upload with no keys.
    pub(super) keys: Vec<u64>,
    pub(super) extras: Vec<u32>,
    extent: OnceCell<Aabb>,
}

impl Tick {
    /// Packs instances, with their extras and their spheres.
    pub(super) fn fill<T: MultiMeshInstance>(
        mut self,
        source: impl Source<Item = T>,
        limit: Limit,
    ) -> Result<Records<Self>, Error> {
        let mut sink = SphereSink {
            records: Limited { storage: &mut self.floats, limit },
            spheres: &mut self.spheres,
            layout: T::LAYOUT,
            run: if source.is_shared_by_threads() { usize::MAX } else { RUN },
            found: 0,
        };
        let count = drive(source, &mut sink, &mut { BoundsBuilder::NONE }, Some(&mut self.extras))?;
        sink.find_spheres_up_to(count);
        self.end_at(count, T::STRIDE, extra_words::<T>());
        let mut records = Records::new(self, None);
        records.count = count;
        Ok(records)
    }

    /// The AABB around the finite instances' origins.
    pub(super) fn extent(&self) -> Aabb {
        *self.extent.get_or_init(|| extent(Level::new(), &self.spheres))
    }

    fn end_at(&mut self, count: usize, stride: usize, extra_words: usize) {
        self.keys.clear();
        self.bands.clear();
        self.extent.take();
        self.spheres.truncate(count.div_ceil(WORD));
        if self.floats.len() > 4 * (count + RUN) * stride {
            // Most instances are gone, so free memory by replacing the buffers with tight copies.
            self.extras.truncate(count * extra_words);
            self.floats.truncate(count * stride);
            *self = Self {
                floats: self.floats.clone(),
                spheres: self.spheres.clone(),
                extras: self.extras.clone(),
                ..Self::default()
            };
        }
    }
}

impl Storage for Tick {
    fn len(&self) -> usize {
        self.floats.len()
    }

    fn as_slice(&self) -> &[f32] {
        &self.floats
    }

    fn as_mut_slice(&mut self) -> &mut [f32] {
        &mut self.floats
    }

    fn try_resize(&mut self, floats: usize) -> Result<(), Error> {
        self.floats.try_resize(floats)
    }
}

/// A sink that gives room for one run at a time, and first finds the spheres of the previous run.
struct SphereSink<'a> {
    records: Limited<'a>,
    spheres: &'a mut Vec<Spheres>,
    layout: Layout,
    run: usize,
    /// How many records have their spheres.
    found: usize,
}

impl SphereSink<'_> {
    fn find_spheres_up_to(&mut self, end: usize) {
        let stride = self.layout.stride();
        let records = &self.records.storage.as_slice()[self.found * stride..end * stride];
        self.spheres.resize(self.spheres.len().max(end.div_ceil(WORD)), [[0.; WORD]; 4]);
        let spheres = &mut self.spheres[self.found / WORD..];
        with_stride!(stride, N => {
            find_spheres(Level::new(), records.as_chunks::<N>().0, self.layout, spheres);
        });
        self.found = end;
    }
}

impl<P: Pod> Sink<P> for SphereSink<'_> {
    fn room(&mut self, start: usize, wanted: usize) -> Result<&mut [P], Error> {
        self.find_spheres_up_to(start / WORD * WORD);
        let room: &mut [P] = self.records.room(start, wanted)?;
        let length = room.len().min(self.run);
        Ok(&mut room[..length])
    }
}
