//! Where records go.

use bytemuck::Pod;

use super::source::RUN;
use crate::error::Error;

pub(crate) trait Sink<P> {
    /// Room for at least one record from `start` on, where at least `wanted` more are coming.
    fn room(&mut self, start: usize, wanted: usize) -> Result<&mut [P], Error>;
}

impl<P> Sink<P> for [P] {
    #[inline]
    fn room(&mut self, start: usize, _wanted: usize) -> Result<&mut [P], Error> {
        let capacity = self.len();
        if start < capacity { Ok(&mut self[start..]) } else { Err(Error::BufferFull { capacity }) }
    }
}

impl<P: Pod> Sink<P> for Vec<P> {
    #[inline]
    fn room(&mut self, start: usize, wanted: usize) -> Result<&mut [P], Error> {
        if self.capacity() == 0 {
            self.reserve_exact(wanted);
        }
        self.reserve(wanted);
        // Zeroing only a few records at a time lets the CPU wait for their memory while it packs.
        let missing = self.capacity().min(start + RUN / 2) - self.len();
        // Unlike `resize`, this becomes one `memset`.
        self.extend((0..missing).map(|_| P::zeroed()));
        Ok(&mut self[start..])
    }
}
