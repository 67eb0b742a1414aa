//! Keeps the last frame of every instance that a crowd shows, so that an instance keeps its motion
//! vectors when it changes its slot or its level.

use super::motion::MotionHistory;
use super::population::Population;

#[derive(Default)]
pub(crate) struct CrowdMotion {
    history: MotionHistory,
    /// The instances that any node shows, in source order.
    indices: Vec<u32>,
    ids: Vec<u64>,
    records: Vec<f32>,
    last_frame: Vec<f32>,
    reordered: Vec<f32>,
}

impl CrowdMotion {
    /// Advances to the coming frame. Each of `lists` has the instances that one node shows in it.
    pub(crate) fn follow<'a>(
        &mut self,
        population: &mut Population,
        lists: impl Iterator<Item = &'a Vec<u32>>,
        slerp: bool,
        stride: usize,
    ) {
        self.indices.clear();
        self.indices.extend(lists.flatten());
        self.indices.sort_unstable();
        self.indices.dedup();
        self.ids.clear();
        self.ids.extend(population.ids(&self.indices));
        self.records.resize(self.indices.len() * stride, 0.);
        population.write(&self.indices, slerp, &mut self.records, |_| {});

        self.history.follow(Some(&self.ids), &[], self.ids.len());
        self.history.last_frame(&self.records, stride).clone_into(&mut self.last_frame);
        self.history.mark_sent(&self.records);
        self.history.end_frame();
    }

    /// The last frame's records of the instances in one of the lists that `follow` was given.
    pub(crate) fn last_frame(&mut self, indices: &[u32], stride: usize) -> &[f32] {
        self.reordered.clear();
        for place in indices.iter().flat_map(|index| self.indices.binary_search(index)) {
            self.reordered.extend_from_slice(&self.last_frame[place * stride..][..stride]);
        }
        &self.reordered
    }
}
