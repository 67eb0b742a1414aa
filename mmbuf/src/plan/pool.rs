//! Keeps buffers for reuse, but only as many as it takes to avoid copies.
//!
//! The engine may keep a reference to a buffer for a while, and a write to a shared buffer copies
//! it. After each such copy, a buffer waits behind one more buffer before it is reused.

use std::collections::VecDeque;

use super::storage::Storage;

/// The most buffers that wait. It is enough for a render thread that is sent several in a frame.
const LONGEST_WAIT: usize = 3;

#[derive(Default)]
pub(super) struct Pool<B> {
    free: VecDeque<B>,
    /// How many of the most recently returned buffers must not be reused yet.
    wait: usize,
}

impl<B: Storage + Default> Pool<B> {
    /// Takes the most recently returned buffer that has waited long enough, or else a new one.
    pub(super) fn take(&mut self) -> B {
        let waited = self.free.len().checked_sub(self.wait + 1);
        let Some(index) = waited else { return B::default() };
        self.free.remove(index).unwrap_or_default()
    }

    pub(super) fn give(&mut self, mut buffer: B) {
        let was_copied = buffer.take_was_copied();
        if was_copied {
            self.wait = LONGEST_WAIT.min(self.wait + 1);
        }
        self.free.push_back(buffer);
    }

    /// Frees every buffer except those that are waiting and the one that `take` returns next.
    pub(super) fn trim(&mut self) {
        self.free.drain(..self.free.len().saturating_sub(self.wait + 1));
    }

    pub(super) fn clear(&mut self) {
        self.free.clear();
    }
}
