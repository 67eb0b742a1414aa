//! All instances of a crowd, from which each frame selects some.
//!
//! The timeline keeps the instances in source order. Each tick has a sphere beside each record, so
//! that a frame reads a record only if it draws the instance.

#[cfg(test)]
mod tests;
mod tick;

use fearless_simd::Level;

use super::interpolation::{Interpolation, Lanes, Paths};
use super::keys::NO_SLOT;
use super::limit::Limit;
use super::records::Records;
use super::select::gather;
use super::timeline::{Clock, Due, Timeline};
use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::kernel::cull::{Distances, Moment, Route, cull};
use crate::kernel::spheres::{Spheres, WORD};
use crate::layout::{Aabb, Layout};
use crate::pack::{Items, Source};
use tick::{NO_BANDS, Tick};

/// How many records are gathered at a time: few enough to stay in the L1 cache.
const RUN: usize = 128;

pub(crate) struct Population {
    layout: Layout,
    timeline: Timeline<Tick>,
    /// Each current instance's previous sphere, while the timeline is interpolating.
    previous_spheres: Vec<Spheres>,
    /// How far the frame is between the two ticks, or `None` if the frame shows the current tick.
    fraction: Option<f32>,
    /// Whether there has been an upload since the last frame.
    has_new_upload: bool,
    /// The boundaries that the instances' last bands refer to.
    boundaries: Vec<[f32; 3]>,
    gathered: Vec<f32>,
    previous_slots: Vec<u32>,
}

impl Population {
    pub(crate) fn new(layout: Layout) -> Self {
        Self {
            layout,
            timeline: Timeline::new(layout),
            previous_spheres: Vec::new(),
            fraction: None,
            has_new_upload: false,
            boundaries: Vec::new(),
            gathered: Vec::new(),
            previous_slots: Vec::new(),
        }
    }

    /// The timeline, for its clock and for snapping. Uploads go through the methods below.
    pub(crate) fn timeline(&mut self) -> &mut Timeline<Tick> {
        &mut self.timeline
    }

    pub(crate) fn len(&self) -> usize {
        self.timeline.current().map_or(0, |current| current.count)
    }

    pub(crate) fn upload<T: MultiMeshInstance>(
        &mut self,
        source: impl Source<Item = T>,
        limit: Limit,
    ) -> Result<(), Error> {
        // Packing a slice that fits cannot fail, so it may overwrite the last upload's buffer,
        // which is more likely to be in the CPU cache.
        let fits =
            source.as_slice().is_some_and(|items| items.len() <= self.len().min(limit.instances));
        let tick = if fits {
            self.timeline.empty_records(None).buffer
        } else {
            self.timeline.take_buffer()
        };
        let records = tick.fill(source, limit)?;
        self.timeline.push(records);
        self.follow_upload();
        Ok(())
    }

    pub(crate) fn upload_pair<T: MultiMeshInstance>(
        &mut self,
        [current, previous]: [&[T]; 2],
        limit: Limit,
        lanes: Lanes,
        clock: Clock,
    ) -> Result<(), Error> {
        if !self.timeline.interpolates(clock) {
            return self.upload(current, limit);
        }
        let previous = self.timeline.take_buffer().fill(previous, limit)?;
        let current = self.timeline.take_buffer().fill(current, limit)?;
        self.timeline.push_pair([current, previous], &[], lanes, clock);
        self.follow_upload();
        Ok(())
    }

    pub(crate) fn upload_keyed<T: MultiMeshInstance>(
        &mut self,
        items: impl Iterator<Item = (u64, T)>,
        limit: Limit,
        lanes: Lanes,
        clock: Clock,
    ) -> Result<(), Error> {
        let tick = self.timeline.take_buffer();
        let keys = self.timeline.begin_keys(clock);
        let items = Items::new(items.map(|(key, item)| {
            keys.push(key);
            item
        }));
        let mut records: Records<Tick> = match tick.fill(items, limit) {
            Ok(records) => records,
            Err(error) => {
                // Free the keys, since an endless iterator leaves a huge list of them.
                *keys = Vec::new();
                return Err(error);
            }
        };
        records.buffer.keys.extend_from_slice(keys);
        self.timeline.link_keys()?;
        if self.timeline.keys().is_some() {
            self.copy_bands_to_previous();
        }
        self.timeline.push_keyed(records, &[], lanes, clock);
        self.follow_upload();
        Ok(())
    }

    /// Copies the current bands to the previous tick. A second upload in one tick takes its bands
    /// from the previous tick, so the latest bands must be there.
    fn copy_bands_to_previous(&mut self) {
        let Some((current, previous, slots)) = self.timeline.states_mut() else { return };
        if !current.bands.is_empty() {
            previous.bands.resize(previous.spheres.len(), NO_BANDS);
        }
        let earlier = previous.bands.as_flattened_mut().as_flattened_mut();
        for (&slot, &band) in slots.iter().zip(current.bands.as_flattened().as_flattened()) {
            if slot != NO_SLOT {
                earlier[slot as usize] = band;
            }
        }
    }

    /// Lines the previous tick's spheres and bands up with the current instances.
    fn follow_upload(&mut self) {
        self.has_new_upload = true;
        self.fraction = None;
        let is_interpolating = self.timeline.is_interpolating();
        let Some((current, previous, slots)) = self.timeline.states_mut() else {
            self.previous_spheres = Vec::new();
            return;
        };
        let words = current.spheres.len();
        if is_interpolating {
            line_up(&previous.spheres, slots, words, &mut self.previous_spheres);
        }
        if !previous.bands.is_empty() && !current.keys.is_empty() {
            line_up(&previous.bands, slots, words, &mut current.bands);
        }
    }

    /// Advances to the coming frame, and returns whether any instance differs from the last frame.
    pub(crate) fn advance(&mut self, clock: impl FnOnce() -> Clock) -> bool {
        let due = if self.timeline.is_interpolating() {
            self.timeline.due(clock())
        } else {
            Due::Nothing
        };
        match due {
            Due::Nothing => {}
            Due::Current => self.fraction = None,
            Due::Between(fraction) => {
                self.fraction = Some(fraction);
                // Each frame selects different instances, so straight paths in this frame say
                // nothing about the next.
                self.timeline.mark_shown(fraction, Paths::Snapped);
            }
        }
        let has_changed = self.has_new_upload || due != Due::Nothing;
        self.has_new_upload = false;
        has_changed
    }

    /// Fills two lists for each route: the instances that can be seen, and the instances that can
    /// cast a shadow into view. An instance may be in both.
    pub(crate) fn select(
        &mut self,
        distances: &Distances,
        routes: &[Route],
        lists: &mut [[Vec<u32>; 2]],
    ) {
        let has_new_boundaries = self.boundaries != distances.boundaries;
        self.boundaries.clone_from(&distances.boundaries);
        if has_new_boundaries && let Some((_, previous, _)) = self.timeline.states_mut() {
            previous.bands.clear();
        }
        let Some(Tick { spheres, bands, keys, .. }) = self.timeline.current_buffer_mut() else {
            return;
        };
        let has_margins = distances.has_margins();
        if has_new_boundaries {
            bands.clear();
        }
        bands.resize(if has_margins && !keys.is_empty() { spheres.len() } else { 0 }, NO_BANDS);
        let bands = bands.as_flattened_mut();
        let before = self.fraction.map(|fraction| (&self.previous_spheres[..], 1. - fraction));
        cull(Level::new(), Moment { now: spheres, before }, (distances, bands), routes, lists);
    }

    /// Fills `out` with the frame's records of these instances. Calls `written` with each run of
    /// records while the run is still in the CPU cache.
    pub(crate) fn write(
        &mut self,
        indices: &[u32],
        slerp: bool,
        out: &mut [f32],
        mut written: impl FnMut(&[f32]),
    ) {
        let Some(current) = self.timeline.current() else { return };
        let records = current.live(self.layout);
        let stride = self.layout.stride();
        let between = self.fraction.and_then(|fraction| self.timeline.between(fraction, slerp));
        self.gathered.resize(RUN * stride, 0.);
        for (first, out) in (0..).step_by(RUN).zip(out.chunks_mut(RUN * stride)) {
            // The indices after the run are only prefetched.
            let rest = &indices[first..];
            if let Some(all) = &between {
                let current = &mut self.gathered[..out.len()];
                gather(rest, records, current, stride);
                let slot = |&index: &u32| {
                    all.previous_slots.get(index as usize).map_or(index, |&slot| slot)
                };
                self.previous_slots.clear();
                self.previous_slots.extend(rest.iter().take(RUN + RUN / 8).map(slot));
                Interpolation { current, previous_slots: &self.previous_slots, ..*all }
                    .write(0, out);
            } else {
                gather(rest, records, out, stride);
            }
            written(out);
        }
    }

    /// The current origin of an instance.
    pub(crate) fn origin(&self, index: u32) -> [f32; 3] {
        let (word, at) = (index as usize / WORD, index as usize % WORD);
        let spheres = self.timeline.current().map(|current| &current.buffer.spheres[word]);
        spheres.map_or([0.; 3], |spheres| [0, 1, 2].map(|axis| spheres[axis][at]))
    }

    /// The AABB around the current origins.
    pub(crate) fn extent(&self) -> Aabb {
        self.timeline.current().map_or(Aabb::EMPTY, |current| current.buffer.extent())
    }

    /// The key of each of these instances, or its index after an upload with no keys.
    pub(crate) fn ids(&self, indices: &[u32]) -> impl Iterator<Item = u64> {
        let keys = self.timeline.current().map_or(&[][..], |current| &current.buffer.keys);
        indices.iter().map(|&index| keys.get(index as usize).map_or(index.into(), |&key| key))
    }

    /// Replaces `out` with the extras of these instances. Each instance has `words` words.
    pub(crate) fn write_extras(&self, indices: &[u32], words: usize, out: &mut Vec<u32>) {
        let extras = self.timeline.current().map_or(&[][..], |current| &current.buffer.extras);
        out.clear();
        for &index in indices {
            out.extend_from_slice(&extras[index as usize * words..][..words]);
        }
    }
}

/// Fills `out` with `words` words of the values at `slots`. An instance that has no slot gets NaN.
/// If `slots` is empty, the values keep their order.
fn line_up<const N: usize>(
    values: &[[[f32; WORD]; N]],
    slots: &[u32],
    words: usize,
    out: &mut Vec<[[f32; WORD]; N]>,
) {
    let none = [[f32::NAN; WORD]; N];
    out.clear();
    for word in 0..words {
        out.push(*values.get(word).unwrap_or(&none));
        // Most instances keep their index.
        let slots = &slots[slots.len().min(word * WORD)..slots.len().min((word + 1) * WORD)];
        let kept = (word * WORD) as u32..;
        if slots.iter().zip(kept).fold(true, |all, (&slot, kept)| all & (slot == kept)) {
            continue;
        }
        for (at, slot) in slots.iter().map(|&slot| slot as usize).enumerate() {
            let from = values.get(slot / WORD).unwrap_or(&none);
            for (to, from) in out[word].iter_mut().zip(from) {
                to[at] = from[slot % WORD];
            }
        }
    }
}
