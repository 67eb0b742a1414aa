//! Where instances come from, and which loop packs them.

use arrayvec::ArrayVec;
use fearless_simd::Level;

use super::fused::{self, BLOCK, PREFETCH_DISTANCE};
use super::room::{Room, stride_of};
use crate::instance::{MultiMeshInstance, extra_words};
use crate::kernel::{self, BoundsBuilder, Given};

/// Instances handled between two passes: few enough to still be in the L1 cache for the second.
pub(crate) const RUN: usize = 8 * BLOCK;

/// Up to this many instances are faster one by one than in a SIMD vector that is mostly empty.
const HANDFUL: usize = 3;

/// Gathering items larger than this costs more than the fused loop saves.
const LARGEST_GATHERED: usize = 256;

pub(crate) trait Source {
    type Item: MultiMeshInstance;

    /// A lower bound on the items that are left, which is zero only at the end.
    fn remaining(&mut self) -> usize;

    /// The items that are left, if one thread would read them from a slice.
    #[inline]
    fn as_slice(&self) -> Option<&[Self::Item]> {
        None
    }

    /// Whether the source gains by room for all of its items at once.
    #[cfg(any(feature = "godot", test))]
    fn is_shared_by_threads(&self) -> bool {
        false
    }

    /// Packs items into the front of `room` until they end or it is full, and returns how many.
    fn pack_into(&mut self, room: Room<'_, Self::Item>, bounds: &mut BoundsBuilder) -> usize;
}

impl<T: MultiMeshInstance> Source for &[T] {
    type Item = T;

    #[inline]
    fn remaining(&mut self) -> usize {
        self.len()
    }

    #[inline]
    fn as_slice(&self) -> Option<&[T]> {
        Some(self)
    }

    #[inline]
    fn pack_into(&mut self, room: Room<'_, T>, bounds: &mut BoundsBuilder) -> usize {
        let count = self.len().min(room.records.len());
        pack_slice(self, room.range(0..count), bounds);
        *self = &self[count..];
        count
    }
}

/// An iterator as a source.
pub(crate) struct Items<I: Iterator> {
    /// `None` once the iterator has ended.
    rest: Option<I>,
    peeked: Option<I::Item>,
}

impl<I: Iterator> Items<I> {
    #[inline]
    pub(crate) fn new(items: impl IntoIterator<IntoIter = I>) -> Self {
        Self { rest: Some(items.into_iter()), peeked: None }
    }
}

impl<T: MultiMeshInstance, I: Iterator<Item = T>> Source for Items<I> {
    type Item = T;

    #[inline]
    fn remaining(&mut self) -> usize {
        let Some(rest) = &mut self.rest else { return 0 };
        if self.peeked.is_none() {
            self.peeked = rest.next();
        }
        if self.peeked.is_some() { rest.size_hint().0.saturating_add(1) } else { 0 }
    }

    #[inline]
    fn pack_into(&mut self, mut room: Room<'_, T>, bounds: &mut BoundsBuilder) -> usize {
        let Some(first) = self.peeked.take() else { return 0 };
        let Some(mut rest) = self.rest.take() else { return 0 };
        let slots = room.records.len();
        let count = if const { T::__DESCRIPTION.optimised && size_of::<T>() <= LARGEST_GATHERED }
            && needs_kernel::<T>(bounds)
        {
            gather(first, &mut rest, room, bounds)
        } else {
            let first = pack_in_place(&mut [first].into_iter(), room.reborrow(), bounds);
            first + pack_in_place(&mut rest, room.range(first..slots), bounds)
        };
        self.rest = (count == slots).then_some(rest);
        count
    }
}

/// Whether a plain loop is fastest when no bounds are wanted. A whole 3D transform is three vector
/// moves already, and the `u8` format does not fill vectors.
pub(super) const fn is_a_copy<T: MultiMeshInstance>() -> bool {
    let staging = T::__DESCRIPTION.staging;
    let is_whole = !matches!(staging.given, Given::InParts);
    staging.is_finished() && (is_whole && staging.rows() == 3 || !T::LAYOUT.fits_godot4())
}

#[inline(always)]
fn needs_kernel<T: MultiMeshInstance>(bounds: &BoundsBuilder) -> bool {
    !T::__DESCRIPTION.staging.is_finished() || bounds.mesh.is_some()
}

/// Fills all of `room` from the front of `items`. Further items are only prefetched.
#[inline]
fn pack_slice<T: MultiMeshInstance>(
    items: &[T],
    mut room: Room<'_, T>,
    bounds: &mut BoundsBuilder,
) {
    let count = room.records.len();
    if const { is_a_copy::<T>() && extra_words::<T>() == 0 } && bounds.mesh.is_none() {
        for (record, item) in room.records.iter_mut().zip(items) {
            *record = item.__stage();
        }
        return;
    }
    let mut done = 0;
    // The fused loop is compiled with the user's crate, and is very slow unless that crate is optimised.
    if const { T::__DESCRIPTION.optimised } {
        done = count / BLOCK * BLOCK;
        if done > 0 {
            fused::pack_blocks(
                fused::fastest_level(),
                items,
                room.reborrow().range(0..done),
                bounds,
            );
        }
        if count - done <= HANDFUL {
            return fused::pack_each(&items[done..count], room.range(done..count), bounds);
        }
    }
    pack_in_place(&mut items[done..count].iter(), room.range(done..count).of_references(), bounds);
}

/// Moves items into a queue, a run at a time, so that the fused loop can take them as a slice.
#[inline]
fn gather<T: MultiMeshInstance>(
    first: T,
    rest: &mut impl Iterator<Item = T>,
    mut room: Room<'_, T>,
    bounds: &mut BoundsBuilder,
) -> usize {
    let mut queue = ArrayVec::<T, { RUN + PREFETCH_DISTANCE }>::new();
    queue.push(first);
    let mut count = 0;
    loop {
        let wanted = queue.capacity().min(room.records.len() - count);
        while queue.len() < wanted {
            let Some(item) = rest.next() else { break };
            queue.push(item);
        }
        let run = if queue.is_full() { RUN } else { queue.len() };
        pack_slice(&queue, room.reborrow().range(count..count + run), bounds);
        count += run;
        if !queue.is_full() {
            return count;
        }
        queue.drain(..RUN);
    }
}

/// Stages items until the iterator ends or the room is full, and returns how many.
#[inline]
fn stage<T: MultiMeshInstance>(items: &mut impl Iterator<Item = T>, room: Room<'_, T>) -> usize {
    let mut extras = room.extras.chunks_exact_mut(extra_words::<T>().max(1));
    let mut count = 0;
    for (record, item) in room.records.iter_mut().zip(items) {
        *record = item.__stage();
        if const { extra_words::<T>() > 0 }
            && let Some(words) = extras.next()
        {
            item.__extras(words);
        }
        count += 1;
    }
    count
}

/// Stages items in the room, and finishes them there with the kernel that is compiled in mmbuf.
#[inline]
fn pack_in_place<T: MultiMeshInstance>(
    items: &mut impl Iterator<Item = T>,
    mut room: Room<'_, T>,
    bounds: &mut BoundsBuilder,
) -> usize {
    let slots = room.records.len();
    let mut count = 0;
    let run = if needs_kernel::<T>(bounds) { RUN } else { slots };
    while count < slots {
        let start = count;
        let end = slots.min(start + run);
        count += stage(items, room.reborrow().range(start..end));
        let floats = bytemuck::cast_slice_mut(&mut room.records[start..count]);
        if const { T::__DESCRIPTION.staging.is_finished() } {
            kernel::measure(floats, T::LAYOUT, bounds);
        } else {
            kernel::finish(
                Level::new(),
                T::__DESCRIPTION.staging,
                floats,
                stride_of::<T::Packed>(),
                bounds,
            );
        }
        if count < end {
            break;
        }
    }
    count
}
