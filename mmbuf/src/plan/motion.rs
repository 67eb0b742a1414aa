//! Keeps each instance's motion vectors right when the instance changes its slot.
//!
//! The engine compares each slot with the same slot in the previous frame. After slots change, the
//! engine must therefore be given the previous frame again, with each instance in its new slot.

use std::mem;

use super::keys::Keys;

/// The frame that was drawn last, and which instance was in each of its slots.
#[derive(Default)]
pub(crate) struct MotionHistory {
    /// For these keys, each frame counts as a tick.
    keys: Keys,
    is_keyed: bool,
    drawn: Vec<f32>,
    /// The records that the coming frame shows, if `has_sent`.
    sent: Vec<f32>,
    has_sent: bool,
    /// For each slot of the latest upload, the instance's slot in `drawn`.
    drawn_slots: Vec<u32>,
    reordered: Vec<f32>,
    /// Whether the engine has been given a reordered frame since it last drew.
    has_reordered: bool,
}

impl MotionHistory {
    /// Records an upload, and returns whether it, or an earlier upload in this frame, has changed
    /// any instance's slot.
    ///
    /// With no `keys`, an instance is identified by its index in the source. `indices` has that
    /// index for each slot, or is empty if the records are in source order.
    pub(crate) fn follow(&mut self, keys: Option<&[u64]>, indices: &[u32], count: usize) -> bool {
        if self.is_keyed != keys.is_some() {
            *self = Self { is_keyed: keys.is_some(), ..Self::default() };
        }
        match keys {
            Some(keys) => self.keys.begin().extend(keys),
            None => self.keys.begin().extend(0..count as u64),
        }
        self.keys.link().expect("an upload with a repeated key is refused");
        self.keys.commit(indices, &mut self.drawn_slots);
        self.has_reordered |= !self.drawn_slots.iter().copied().eq(0..count as u32);
        self.has_reordered
    }

    /// The last frame, reordered to match the upload's slots. An instance that is new in the upload
    /// gets its current record, so that it has no motion.
    pub(crate) fn last_frame(&mut self, records: &[f32], stride: usize) -> &[f32] {
        self.reordered.clear();
        for (record, &slot) in records.chunks_exact(stride).zip(&self.drawn_slots) {
            let drawn = self.drawn.chunks_exact(stride).nth(slot as usize);
            self.reordered.extend_from_slice(drawn.unwrap_or(record));
        }
        &self.reordered
    }

    pub(crate) fn mark_sent(&mut self, records: &[f32]) {
        records.clone_into(&mut self.sent);
        self.has_sent = true;
    }

    /// Notes that the engine draws what was sent.
    pub(crate) fn end_frame(&mut self) {
        if self.has_sent {
            mem::swap(&mut self.drawn, &mut self.sent);
        }
        self.keys.end_tick();
        self.has_sent = false;
        self.has_reordered = false;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    /// A record is one float here. The earlier half of the engine's buffer holds the last frame's
    /// slots, until the engine is given a reordered frame.
    #[test]
    fn each_slot_is_compared_with_its_own_instances_last_frame() {
        let rng = &mut fastrand::Rng::with_seed(3);
        let mut history = MotionHistory::default();
        let mut drawn = HashMap::new();
        let mut earlier_half = Vec::new();
        let mut replacements = 0;
        for _frame in 0..2000 {
            let mut slots = Vec::new();
            for _upload in 0..rng.u8(..3) {
                let keys = Vec::from_iter((0..4).filter(|_| rng.u8(..20) > 0));
                let mut indices = Vec::from_iter(0..keys.len() as u32);
                if rng.u8(..8) == 0 {
                    rng.shuffle(&mut indices);
                }
                let records = Vec::from_iter(indices.iter().map(|_| rng.f32()));
                if history.follow(Some(&keys), &indices, keys.len()) {
                    earlier_half = history.last_frame(&records, 1).to_vec();
                    replacements += 1;
                }
                history.mark_sent(&records);
                let keys = indices.iter().map(|&index| keys[index as usize]);
                slots = keys.zip(records).collect();
                for (slot, (key, record)) in slots.iter().enumerate() {
                    assert_eq!(earlier_half[slot], *drawn.get(key).unwrap_or(record));
                }
            }
            if history.has_sent {
                earlier_half = slots.iter().map(|&(_, record)| record).collect();
                drawn = slots.into_iter().collect();
            }
            history.end_frame();
        }
        assert!((300..1200).contains(&replacements), "{replacements}");
    }
}
