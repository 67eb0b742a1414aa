//! Decides which keys each chunk has. A chunk with too many or too few instances is dissolved, and
//! its instances are assigned to chunks again as if they were new.

use super::Partition;
use crate::layout::Aabb;
use crate::spatial::chunk::{Chunk, Member};
use crate::spatial::policy::{self, Grid, Key};

impl Partition {
    /// Finds or makes the chunk for the first of these sorted instances. Returns the chunk's index
    /// and how many of the instances belong there. The caller must then add those instances to it.
    pub(in crate::spatial) fn assign_chunk<T>(
        &mut self,
        items: &[T],
        key: impl Fn(&T) -> Key,
    ) -> (u32, usize) {
        let first = key(&items[0]);
        let span_of = |(_, &index): (&Key, &u32)| (index, self.chunks[index as usize].span);
        let below = self.order.range(..=first).next_back().map(span_of);
        if let Some((index, [_, high])) = below.filter(|(_, span)| first <= span[1]) {
            return (index, items.partition_point(|item| key(item) <= high));
        }
        let above = self.order.range(first..).next().map(span_of);
        let end = above.map_or(Key::MAX, |(_, span)| span[0]);
        let items = &items[..items.partition_point(|item| key(item) < end)];
        let count = self.grid.first_chunk(items, &key);
        let last = key(&items[count - 1]);
        // The nearest neighbour is the one whose key shares the most leading bits with `first`.
        let neighbours = [
            below.map(|(index, span)| (span[1], index)),
            above.map(|(index, span)| (span[0], index)),
        ];
        let joinable =
            neighbours.into_iter().flatten().filter(|&(end, _)| self.grid.may_join(first, end));
        let nearest = joinable.min_by_key(|&(end, _)| first ^ end).filter(|_| Grid::are_few(count));
        let Some((_, index)) = nearest else {
            let index = self.add_chunk([first, last]);
            return (index, count);
        };
        let [low, high] = self.chunks[index as usize].span;
        self.set_span(index, [low.min(first), high.max(last)]);
        (index, count)
    }

    /// Dissolves the chunks that now have too many or too few instances, and measures the new
    /// chunks.
    pub(in crate::spatial) fn recut(&mut self) {
        let mut next = 0;
        while let Some(&index) = self.resized.get(next) {
            next += 1;
            let chunk = &self.chunks[index as usize];
            let is_thin = self.grid.is_thin(chunk.len()) && self.has_neighbour(chunk);
            if chunk.len() > 0 && (is_thin || self.grid.is_crowded(chunk.len(), chunk.span)) {
                self.dissolve(index);
            }
        }
        while let Some(index) = self.resized.pop() {
            if self.chunks[index as usize].is_unmeasured {
                self.measure(index);
            }
        }
    }

    /// Empties a chunk and frees its index. The chunk keeps its memory until it is sent.
    pub(in crate::spatial) fn vacate(&mut self, index: u32) {
        self.send_later(index);
        let chunk = &mut self.chunks[index as usize];
        self.order.remove(&chunk.span[0]);
        chunk.members.clear();
        chunk.records.clear();
        chunk.aabb = Aabb::EMPTY;
        chunk.is_unmeasured = false;
        chunk.unsent.all_slots = true;
        chunk.unsent.before.clear();
        self.vacant.push(index);
        self.tree.invalidate();
    }

    /// Sorts a chunk's instances by key, if the keys are the draw order.
    pub(in crate::spatial) fn sort(&mut self, index: u32) {
        let chunk = &self.chunks[index as usize];
        if !self.grid.orders_drawing()
            || !chunk.unsent.has_records()
            || self.keys(chunk).is_sorted()
        {
            return;
        }
        let stride = self.layout.stride();
        let mut keys = Vec::from_iter(self.keys(chunk));
        keys.sort();
        let records =
            Vec::from_iter(keys.iter().map(|&(_, slot)| chunk.record(slot, stride))).concat();
        let members = Vec::from_iter(keys.iter().map(|&(_, slot)| chunk.members[slot]));
        for (slot, member) in (0..).zip(&members) {
            self.locations[member.id.index as usize].slot = slot;
        }
        let chunk = &mut self.chunks[index as usize];
        chunk.records = records;
        chunk.members = members;
        chunk.unsent.all_slots = true;
    }

    fn add_chunk(&mut self, span: [Key; 2]) -> u32 {
        let index = match self.vacant.pop() {
            Some(index) => index,
            None => {
                self.chunks.push(Chunk::default());
                self.chunks.len() as u32 - 1
            }
        };
        self.chunks[index as usize].span = span;
        self.order.insert(span[0], index);
        self.tree.invalidate();
        index
    }

    fn set_span(&mut self, index: u32, span: [Key; 2]) {
        let chunk = &mut self.chunks[index as usize];
        if chunk.span[0] != span[0] {
            self.order.remove(&chunk.span[0]);
            self.order.insert(span[0], index);
        }
        chunk.span = span;
    }

    fn has_neighbour(&self, chunk: &Chunk) -> bool {
        let [low, high] = chunk.span;
        let neighbours = [self.order.range(..low).next_back(), self.order.range(high + 1..).next()];
        neighbours.into_iter().flatten().any(|(&start, _)| self.grid.may_join(low, start))
    }

    /// The key and the slot of each of a chunk's instances.
    fn keys(&self, chunk: &Chunk) -> impl Iterator<Item = (Key, usize)> {
        let places = chunk.records.chunks_exact(self.layout.stride()).map(|it| self.place_of(it));
        let key = |(place, member): (u64, &Member)| {
            policy::key(chunk.is_moving(), place, member.id.serial)
        };
        places.zip(&chunk.members).map(key).zip(0..)
    }

    fn dissolve(&mut self, index: u32) {
        let chunk = &self.chunks[index as usize];
        let stride = self.layout.stride();
        let mut keys = Vec::from_iter(self.keys(chunk));
        keys.sort_by_key(|&(key, _)| key);
        let gather = |floats: &[f32]| {
            let records =
                keys.iter().filter_map(|&(_, slot)| floats.chunks_exact(stride).nth(slot));
            Vec::from_iter(records).concat()
        };
        let records = gather(&chunk.records);
        let before = gather(&chunk.unsent.before);
        let members = Vec::from_iter(keys.iter().map(|&(_, slot)| chunk.members[slot]));
        self.vacate(index);
        let mut first = 0;
        while first < keys.len() {
            let (target, count) = self.assign_chunk(&keys[first..], |&(key, _)| key);
            let floats = first * stride..(first + count) * stride;
            let members = members[first..first + count].iter().copied();
            self.add_members(target, members, &records[floats.clone()], before.get(floats));
            first += count;
        }
    }
}
