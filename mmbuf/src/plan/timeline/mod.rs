//! Keeps the last two ticks of a set of instances, and decides what each frame between them shows.
//!
//! An upload takes `empty_records`, packs into them, and pushes them. The caller shows the
//! `current` records at once, and then asks before each frame what is `due`.

#[cfg(test)]
mod tests;

use super::interpolation::{Interpolation, Lanes, Paths};
use super::keys::Keys;
use super::pool::Pool;
use super::records::Records;
use super::storage::Storage;
use crate::error::Error;
use crate::layout::{Aabb, Layout};

/// The engine's time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock {
    /// The number of the current or latest physics tick.
    pub(crate) tick: u64,
    /// How far the frame is into that tick. It is `None` while interpolation is off.
    pub(crate) fraction: Option<f32>,
}

/// Which records must be sent for a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Due {
    Nothing,
    Current,
    /// The records at this fraction of the way from the previous state to the current one.
    Between(f32),
}

/// An interpolation that is under way.
struct Progress {
    tick: u64,
    lanes: Lanes,
    /// The fraction of the records that were sent last.
    shown: f32,
    is_straight: bool,
}

/// The keys of an unbroken run of keyed uploads.
#[derive(Default)]
struct KeyedRun {
    keys: Keys,
    /// The engine's tick at the last keyed upload, or `None` if the game sets the fraction itself.
    tick: Option<u64>,
}

pub(crate) struct Timeline<B> {
    layout: Layout,
    pool: Pool<B>,
    /// `None` before the first upload, and after a failed upload that was reusing this buffer.
    current: Option<Records<B>>,
    previous: Option<Records<B>>,
    /// The slot in `previous` of each instance. Empty if every instance has kept its slot.
    previous_slots: Vec<u32>,
    keyed: Option<Box<KeyedRun>>,
    progress: Option<Progress>,
    /// The fraction that the game has set, which overrides the engine's.
    own_fraction: Option<f32>,
}

impl<B: Storage + Default> Timeline<B> {
    pub(crate) fn new(layout: Layout) -> Self {
        Self {
            layout,
            pool: Pool::default(),
            current: None,
            previous: None,
            previous_slots: Vec::new(),
            keyed: None,
            progress: None,
            own_fraction: None,
        }
    }

    /// Returns whether the new fraction changes what the next frame shows.
    pub(crate) fn set_own_fraction(&mut self, fraction: Option<f32>) -> bool {
        self.own_fraction = fraction.map(|at| if at.is_nan() { 1. } else { at.clamp(0., 1.) });
        self.progress.as_ref().is_some_and(|progress| Some(progress.shown) != self.own_fraction)
    }

    /// Whether an upload at this time would be interpolated.
    pub(crate) fn interpolates(&self, clock: Clock) -> bool {
        self.own_fraction.or(clock.fraction).is_some()
    }

    pub(crate) fn is_interpolating(&self) -> bool {
        self.progress.is_some()
    }

    /// Whether time alone changes what the next frame shows.
    pub(crate) fn follows_the_engine(&self) -> bool {
        self.is_interpolating() && self.own_fraction.is_none()
    }

    /// Whether a later frame or upload needs the current records.
    pub(crate) fn has_history(&self) -> bool {
        self.is_interpolating() || self.keyed.is_some()
    }

    /// Ends the interpolation, and makes the next keyed upload snap.
    pub(crate) fn forget_history(&mut self) {
        self.progress = None;
        self.keyed = None;
    }

    pub(crate) fn snap(&mut self, key: u64) {
        if let Some(keyed) = &mut self.keyed {
            keyed.keys.snap(key);
        }
    }

    pub(crate) fn snap_all(&mut self) {
        self.keyed = None;
    }

    /// Returns records to pack into. They reuse the last upload's buffer, which is still in the CPU
    /// cache, unless interpolation needs that buffer.
    pub(crate) fn empty_records(&mut self, mesh: Option<Aabb>) -> Records<B> {
        if !self.has_history() {
            let current = self.current.take();
            self.recycle(current);
        }
        Records::new(self.take_buffer(), mesh)
    }

    pub(crate) fn take_buffer(&mut self) -> B {
        self.pool.take()
    }

    pub(crate) fn give_buffer(&mut self, buffer: B) {
        self.pool.give(buffer);
    }

    /// Frees the memory that was sized for another capacity.
    pub(crate) fn free_spare_memory(&mut self) {
        self.pool.clear();
        self.previous_slots.shrink_to_fit();
    }

    /// Adds records that are shown without interpolation.
    pub(crate) fn push(&mut self, current: Records<B>) {
        self.forget_history();
        self.previous_slots = Vec::new();
        self.replace_states(current, None);
    }

    /// Adds records together with their previous state, which is in source order. `indices` has the
    /// source index of each slot of `current`, or is empty if `current` is in source order too.
    pub(crate) fn push_pair(
        &mut self,
        [current, previous]: [Records<B>; 2],
        indices: &[u32],
        lanes: Lanes,
        clock: Clock,
    ) {
        self.keyed = None;
        indices.clone_into(&mut self.previous_slots);
        self.replace_states(current, Some(previous));
        self.start(lanes, clock);
    }

    /// Starts a keyed upload, and returns the list to push its keys to.
    pub(crate) fn begin_keys(&mut self, clock: Clock) -> &mut Vec<u64> {
        let keyed = self.keyed.get_or_insert_default();
        if self.own_fraction.is_some() || keyed.tick != Some(clock.tick) {
            keyed.keys.end_tick();
        }
        keyed.keys.begin()
    }

    /// Finds the keys that were pushed, and refuses one that is repeated.
    pub(crate) fn link_keys(&mut self) -> Result<(), Error> {
        self.keyed.get_or_insert_default().keys.link()
    }

    /// Adds the records of the linked keys. `indices` is as for `push_pair`.
    pub(crate) fn push_keyed(
        &mut self,
        current: Records<B>,
        indices: &[u32],
        lanes: Lanes,
        clock: Clock,
    ) {
        let keyed = self.keyed.get_or_insert_default();
        let previous = if !keyed.keys.has_earlier() {
            None
        } else if keyed.keys.latest().is_some() {
            // A second upload in one tick interpolates from the same state as the first.
            self.previous.take()
        } else {
            self.current.take()
        };
        keyed.keys.commit(indices, &mut self.previous_slots);
        keyed.tick = self.own_fraction.is_none().then_some(clock.tick);
        self.replace_states(current, previous);
        self.start(lanes, clock);
    }

    /// The keys of the upload that was just pushed, as they were given.
    pub(crate) fn keys(&self) -> Option<&[u64]> {
        self.keyed.as_ref()?.keys.latest()
    }

    pub(crate) fn current(&self) -> Option<&Records<B>> {
        self.current.as_ref()
    }

    pub(crate) fn current_buffer_mut(&mut self) -> Option<&mut B> {
        self.current.as_mut().map(|current| &mut current.buffer)
    }

    /// The current buffer, the previous buffer, and each current instance's slot in the previous
    /// one.
    pub(crate) fn states_mut(&mut self) -> Option<(&mut B, &mut B, &[u32])> {
        let current = self.current.as_mut()?;
        let previous = self.previous.as_mut()?;
        Some((&mut current.buffer, &mut previous.buffer, &self.previous_slots))
    }

    /// The AABB around `mesh` in every state that the coming frames may show.
    pub(crate) fn aabb(&mut self, mesh: Option<Aabb>) -> Option<Aabb> {
        let previous = self.previous.as_mut().filter(|_| self.progress.is_some());
        let states = self.current.iter_mut().chain(previous);
        states.filter_map(|records| records.aabb(mesh, self.layout)).reduce(Aabb::union)
    }

    /// Which records must be sent for the coming frame. An interpolation ends when its tick does.
    pub(crate) fn due(&mut self, clock: Clock) -> Due {
        let Some(progress) = &mut self.progress else { return Due::Nothing };
        let engines_fraction = clock.fraction.filter(|_| clock.tick == progress.tick);
        match self.own_fraction.or(engines_fraction) {
            None => self.finish(),
            Some(fraction) if fraction == progress.shown => Due::Nothing,
            Some(1.) => {
                progress.shown = 1.;
                Due::Current
            }
            Some(fraction) => Due::Between(fraction),
        }
    }

    /// Ends the interpolation at its current state.
    pub(crate) fn finish(&mut self) -> Due {
        let due = if self.is_interpolating() { Due::Current } else { Due::Nothing };
        self.progress = None;
        due
    }

    /// The frame at `fraction`. Call `mark_shown` after sending it.
    pub(crate) fn between(&self, fraction: f32, slerp: bool) -> Option<Interpolation<'_>> {
        let progress = self.progress.as_ref()?;
        Some(Interpolation {
            layout: self.layout,
            lanes: progress.lanes,
            slerp,
            fraction,
            current: self.current.as_ref()?.live(self.layout),
            previous: self.previous.as_ref()?.live(self.layout),
            previous_slots: &self.previous_slots,
            is_straight: progress.is_straight,
        })
    }

    /// Whether an interpolated frame must hide its instances that are not finite again, because the
    /// neighbours that their stand-ins copy have moved.
    pub(crate) fn has_stand_ins(&self) -> bool {
        self.current.as_ref().is_some_and(|current| current.has_stand_ins)
    }

    pub(crate) fn mark_shown(&mut self, fraction: f32, paths: Paths) {
        if let Some(progress) = &mut self.progress {
            progress.shown = fraction;
            progress.is_straight = paths == Paths::Straight;
        }
    }

    fn start(&mut self, lanes: Lanes, clock: Clock) {
        let starts = self.previous.is_some() && self.interpolates(clock);
        let progress = Progress { tick: clock.tick, lanes, shown: 1., is_straight: false };
        self.progress = starts.then_some(progress);
    }

    fn replace_states(&mut self, current: Records<B>, previous: Option<Records<B>>) {
        let older = std::mem::replace(&mut self.previous, previous);
        let old = self.current.replace(current);
        self.recycle(older);
        self.recycle(old);
        if self.previous.is_none() {
            self.pool.trim();
        }
    }

    fn recycle(&mut self, records: Option<Records<B>>) {
        if let Some(records) = records {
            self.pool.give(records.buffer);
        }
    }
}
