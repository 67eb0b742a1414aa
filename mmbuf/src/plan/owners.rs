//! Tracks which uploader last wrote to each MultiMesh. Only that uploader may write to the
//! MultiMesh between uploads.

use std::hash::Hash;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;

/// An uploader's identity in `Owners`.
pub(crate) struct Writer {
    id: u64,
    /// The id of the node whose own copy of a MultiMesh the uploader writes to.
    node: Option<i64>,
    has_written: bool,
    has_warned: bool,
}

impl Writer {
    pub(crate) fn new(node: Option<i64>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self { id, node, has_written: false, has_warned: false }
    }

    /// Prepares for another MultiMesh, where the first write does not count as alternating with
    /// another writer.
    pub(crate) fn forget_writes(&mut self) {
        self.has_written = false;
    }
}

#[derive(Clone, Copy)]
struct Owner {
    id: u64,
    node: Option<i64>,
    has_set_aabb: bool,
    /// Whether the user has been warned that several writers alternate on this MultiMesh.
    has_warned: bool,
}

/// What a writer learns when it writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Claim {
    /// Whether the contents came from anyone but this writer.
    pub(crate) is_takeover: bool,
    /// Whether the server still has an AABB that mmbuf set, which would not suit the new contents.
    pub(crate) has_stale_aabb: bool,
    /// Whether to warn the user that several writers alternate.
    pub(crate) should_warn: bool,
}

pub(crate) struct Owners<K>(HashMap<K, Owner>);

impl<K> Default for Owners<K> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Hash + Eq> Owners<K> {
    /// Makes `writer` the owner.
    pub(crate) fn claim(&mut self, multimesh: K, writer: &mut Writer, sets_aabb: bool) -> Claim {
        let new =
            Owner { id: writer.id, node: writer.node, has_set_aabb: false, has_warned: false };
        let is_first = !self.0.contains_key(&multimesh);
        let owner = self.0.entry(multimesh).or_insert(new);
        let had_other_owner = owner.id != writer.id;
        let has_warned = writer.has_warned || owner.has_warned;
        let claim = Claim {
            is_takeover: is_first || had_other_owner,
            has_stale_aabb: owner.has_set_aabb,
            should_warn: had_other_owner && writer.has_written && !has_warned,
        };
        writer.has_written = true;
        writer.has_warned = has_warned || claim.should_warn;
        *owner = Owner { has_set_aabb: sets_aabb, has_warned: writer.has_warned, ..new };
        claim
    }

    pub(crate) fn is_owned_by(&self, multimesh: K, writer: &Writer) -> bool {
        self.0.get(&multimesh).is_some_and(|owner| owner.id == writer.id)
    }

    /// Whether the MultiMesh is the copy that an uploader has made for this node.
    pub(crate) fn is_copy_for(&self, multimesh: K, node: i64) -> bool {
        self.0.get(&multimesh).is_some_and(|owner| owner.node == Some(node))
    }

    pub(crate) fn has_set_aabb(&self, multimesh: K) -> bool {
        self.0.get(&multimesh).is_some_and(|owner| owner.has_set_aabb)
    }

    /// Leaves the MultiMesh with no owner.
    pub(crate) fn release(&mut self, multimesh: K) {
        self.0.remove(&multimesh);
        // Free the memory now, because hot reloading does not run the destructors of thread locals.
        if self.0.is_empty() {
            self.0.shrink_to_fit();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_writer_owns_and_a_drop_releases_only_its_own() {
        let rng = &mut fastrand::Rng::with_seed(7);
        let mut owners = Owners::default();
        // Writer `index` writes to the MultiMesh `index % 2`.
        let mut writers = [(); 5].map(|()| Writer::new(None));
        let mut model: [Option<(usize, bool)>; 2] = [None; 2];
        for _step in 0..5000 {
            let index = rng.usize(..writers.len());
            let multimesh = index % 2;
            let sets_aabb = rng.bool();
            let last = model[multimesh];
            let was_owner = last.is_some_and(|(owner, _)| owner == index);
            assert_eq!(owners.is_owned_by(multimesh, &writers[index]), was_owner);
            match rng.u8(..8) {
                0 if was_owner => {
                    owners.release(multimesh);
                    model[multimesh] = None;
                }
                0 | 1 if !was_owner => writers[index] = Writer::new(None),
                _ => {
                    let claim = owners.claim(multimesh, &mut writers[index], sets_aabb);
                    assert_eq!(claim.is_takeover, !was_owner);
                    assert_eq!(claim.has_stale_aabb, last.is_some_and(|(_, aabb)| aabb));
                    model[multimesh] = Some((index, sets_aabb));
                }
            }
        }
    }

    #[test]
    fn writers_that_alternate_are_warned_once_and_a_successor_is_not() {
        let mut owners = Owners::default();
        let mut writers = [(); 3].map(|()| Writer::new(None));
        let warned = [0, 1, 2, 2, 0, 1, 2, 0]
            .map(|index| owners.claim((), &mut writers[index], false).should_warn);
        assert_eq!(warned, [false, false, false, false, true, false, false, false]);
    }
}
