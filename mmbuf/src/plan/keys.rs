//! Finds each key's slot in the last upload of an earlier tick.
//!
//! Keys mostly arrive in the same order as in that upload, so each key is first compared with the
//! next key there. Only keys that differ are looked up in the hash table, and the table changes
//! only when keys are added or removed.

use std::mem;

use foldhash::{HashMap, HashSet};

use crate::error::Error;

/// Stands for the previous slot of an instance that has none.
pub(crate) const NO_SLOT: u32 = u32::MAX;

/// Stands for the index of a key that the earlier upload did not have.
const NEW: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Keys {
    /// An id for each key of `earlier`. The id stays the same when the key's index changes.
    ids: HashMap<u64, u32>,
    /// The index in `earlier` of each id.
    indices: Vec<u32>,
    free_ids: Vec<u32>,
    /// The last upload of an earlier tick.
    earlier: Upload,
    /// The last upload of this tick, if `has_latest`.
    latest: Upload,
    has_latest: bool,
    /// The upload in progress, which may yet fail.
    incoming: Upload,
    new_keys: HashSet<u64>,
    snapping: HashSet<u64>,
}

/// The keys of one upload. `keys`, `links` and `slots` are in the order in which the keys were
/// given.
#[derive(Default)]
struct Upload {
    keys: Vec<u64>,
    /// Each key's index in `earlier`. In `earlier` itself, each key's id.
    links: Vec<u32>,
    slots: Vec<u32>,
    /// Which keys of `earlier` this upload has.
    kept: Vec<bool>,
}

impl Keys {
    pub(crate) fn snap(&mut self, key: u64) {
        self.snapping.insert(key);
    }

    /// The keys of this tick's last upload, as they were given.
    pub(crate) fn latest(&self) -> Option<&[u64]> {
        self.has_latest.then_some(&self.latest.keys)
    }

    /// Whether an earlier tick had any key.
    pub(crate) fn has_earlier(&self) -> bool {
        !self.earlier.keys.is_empty()
    }

    /// Starts an upload, and returns the list to push its keys to.
    pub(crate) fn begin(&mut self) -> &mut Vec<u64> {
        self.incoming.keys.clear();
        &mut self.incoming.keys
    }

    /// Finds the incoming keys in the earlier upload, and refuses a key that is repeated.
    pub(crate) fn link(&mut self) -> Result<(), Error> {
        let Upload { keys, links, kept, .. } = &mut self.incoming;
        links.resize(keys.len(), NEW);
        kept.clear();
        kept.resize(self.earlier.keys.len(), false);
        self.new_keys.clear();
        // Lookups have a loop of their own, in which their cache misses overlap.
        let mut next = 0;
        for (&key, link) in keys.iter().zip(&mut *links) {
            *link = match self.earlier.keys.get(next) {
                Some(&expected) if expected == key => next as u32,
                _ => {
                    let Some(&id) = self.ids.get(&key) else {
                        *link = NEW;
                        continue;
                    };
                    self.indices[id as usize]
                }
            };
            next = *link as usize + 1;
        }
        for (index, (&key, &link)) in keys.iter().zip(&*links).enumerate() {
            let is_repeated = match kept.get_mut(link as usize) {
                Some(kept) => {
                    let was_kept = *kept;
                    *kept = true;
                    was_kept
                }
                None => {
                    let is_first = self.new_keys.insert(key);
                    !is_first
                }
            };
            if is_repeated {
                return Err(Error::RepeatedKey { key, index });
            }
        }
        Ok(())
    }

    /// Accepts the incoming upload, and lists the previous slot for each of its slots. `order` has
    /// the index of the key in each slot, or is empty if the slots are in the order of the keys.
    pub(crate) fn commit(&mut self, order: &[u32], previous_slots: &mut Vec<u32>) {
        for key in self.snapping.drain() {
            if let Some(&id) = self.ids.get(&key) {
                self.earlier.slots[self.indices[id as usize] as usize] = NO_SLOT;
            }
        }
        let Upload { links, slots, .. } = &mut self.incoming;
        let previous = |&link: &u32| *self.earlier.slots.get(link as usize).unwrap_or(&NO_SLOT);
        slots.clear();
        slots.extend(0..links.len() as u32);
        for (slot, &index) in (0..).zip(order) {
            slots[index as usize] = slot;
        }
        previous_slots.clear();
        if order.is_empty() {
            previous_slots.extend(links.iter().map(previous));
        } else {
            previous_slots.extend(order.iter().map(|&index| previous(&links[index as usize])));
        }
        mem::swap(&mut self.latest, &mut self.incoming);
        self.has_latest = true;
    }

    /// Makes this tick's last upload the earlier one. Does nothing if this tick had no upload.
    pub(crate) fn end_tick(&mut self) {
        if !self.has_latest {
            return;
        }
        self.has_latest = false;
        if self.indices.len() > 4 * self.latest.keys.len() + 64 {
            self.forget_earlier();
        }
        self.assign_ids();
        mem::swap(&mut self.earlier, &mut self.latest);
    }

    /// Keeps only the latest upload, which frees the memory of keys that are gone.
    fn forget_earlier(&mut self) {
        let latest = Upload {
            keys: self.latest.keys.clone(),
            links: vec![NEW; self.latest.keys.len()],
            slots: self.latest.slots.clone(),
            kept: Vec::new(),
        };
        let snapping = mem::take(&mut self.snapping);
        *self = Self { latest, snapping, ..Self::default() };
    }

    /// Replaces the latest upload's links with ids, and frees the ids of the keys that it lacks.
    fn assign_ids(&mut self) {
        for (key, &is_kept) in self.earlier.keys.iter().zip(&self.latest.kept) {
            if is_kept {
                continue;
            }
            let id = self.ids.remove(key);
            self.free_ids.extend(id);
        }
        for (&key, link) in self.latest.keys.iter().zip(&mut self.latest.links) {
            if let Some(&id) = self.earlier.links.get(*link as usize) {
                *link = id;
                continue;
            }
            let id = match self.free_ids.pop() {
                Some(id) => id,
                None => {
                    self.indices.push(0);
                    self.indices.len() as u32 - 1
                }
            };
            self.ids.insert(key, id);
            *link = id;
        }
        for (index, &id) in (0..).zip(&self.latest.links) {
            self.indices[id as usize] = index;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn upload(keys: &mut Keys, given: &[u64], order: &[u32]) -> Result<Vec<u32>, Error> {
        keys.begin().extend(given);
        keys.link()?;
        let mut previous_slots = Vec::new();
        keys.commit(order, &mut previous_slots);
        Ok(previous_slots)
    }

    #[test]
    fn previous_slots_match_a_search_of_the_last_upload_in_an_earlier_tick() {
        let rng = &mut fastrand::Rng::with_seed(6);
        let mut keys = Keys::default();
        // The key in each slot, or `None` once it has been told to snap.
        let mut earlier = Vec::<Option<u64>>::new();
        let mut latest = Vec::new();
        let mut tick = 0;
        let mut latest_tick = 0;
        let mut snapping = Vec::new();
        for _ in 0..2000 {
            if rng.u8(..3) > 0 {
                tick += 1;
                keys.end_tick();
            }
            let share = [0, 5, 95, 100][rng.usize(..4)];
            let mut given: Vec<u64> = (0..120).filter(|_| rng.u8(..100) < share).collect();
            let mut order: Vec<u32> = (0..given.len() as u32).collect();
            match rng.u8(..6) {
                0 => rng.shuffle(&mut given),
                1 => rng.shuffle(&mut order),
                2 => snapping.push(rng.u64(..120)),
                3 if !given.is_empty() => {
                    let key = given[rng.usize(..given.len())];
                    let index = given.len();
                    given.push(key);
                    assert_eq!(
                        upload(&mut keys, &given, &[]),
                        Err(Error::RepeatedKey { key, index })
                    );
                    continue;
                }
                _ => {}
            }
            if latest_tick != tick {
                latest_tick = tick;
                earlier.clone_from(&latest);
            }
            for key in snapping.drain(..) {
                keys.snap(key);
                for old in &mut earlier {
                    *old = old.filter(|&old| old != key);
                }
            }
            latest = order.iter().map(|&index| Some(given[index as usize])).collect();
            let find =
                |key| earlier.iter().position(|old| old == key).map_or(NO_SLOT, |at| at as u32);
            let order = if order.is_sorted() { &[][..] } else { &order };
            assert_eq!(upload(&mut keys, &given, order), Ok(latest.iter().map(find).collect()));
        }
    }

    #[test]
    fn keys_that_are_gone_keep_no_memory() {
        let mut keys = Keys::default();
        for tick in 0..200 {
            let count = if tick < 100 { 5000 } else { 10 };
            let given: Vec<u64> = (tick * 5000..).take(count).collect();
            keys.end_tick();
            upload(&mut keys, &given, &[]).unwrap();
            assert!(keys.indices.len() <= 5000);
        }
        let uploads = [&keys.earlier, &keys.latest, &keys.incoming];
        let kept = uploads.map(|upload| upload.keys.capacity() + upload.kept.capacity());
        assert!(keys.ids.capacity() + keys.new_keys.capacity() + kept.iter().sum::<usize>() < 200);
    }
}
