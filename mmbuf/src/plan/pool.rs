//! Buffers to write again, as few as avoid a copy.
//!
//! The engine may keep a reference to a buffer for a while, and a write to a shared buffer copies
//! it. Each such copy makes buffers wait one turn longer.

use std::collections::VecDeque;

use super::storage::Storage;

/// Enough for a render thread that is sent several buffers in a frame.
const LONGEST_WAIT: usize = 3;

#[derive(Default)]
pub(super) struct Pool<B> {
    free: VecDeque<B>,
    wait: usize,
}

impl<B: Storage + Default> Pool<B> {
    /// The buffer that was given last, of those that have waited long enough.
    pub(super) fn take(&mut self) -> B {
        let waited = self.free.len().checked_sub(self.wait + 1);
        waited.and_then(|index| self.free.remove(index)).unwrap_or_default()
    }

    pub(super) fn give(&mut self, mut buffer: B) {
        if buffer.take_was_copied() {
            self.wait = LONGEST_WAIT.min(self.wait + 1);
        }
        self.free.push_back(buffer);
    }

    /// Frees all but the buffers that are waiting, and the next to take.
    pub(super) fn trim(&mut self) {
        self.free.drain(..self.free.len().saturating_sub(self.wait + 1));
    }

    pub(super) fn clear(&mut self) {
        self.free.clear();
    }
}
