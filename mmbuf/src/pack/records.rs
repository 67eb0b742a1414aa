//! Feeds slices and iterators to the kernels.

use arrayvec::ArrayVec;
use bytemuck::Zeroable;
use fearless_simd::Level;

use crate::instance::MultiMeshInstance;
use crate::kernel::{self, BLOCK, BoundsBuilder, PREFETCH_DISTANCE};

/// Instances handled between two passes: few enough to still be in the L1 cache for the second.
const RUN: usize = 8 * BLOCK;

/// Up to this many, filling out a vector costs more than it saves.
const HANDFUL: usize = 3;

/// The fused kernel is compiled with the user's crate, and crawls unless that is optimised. Debug
/// assertions are the sign of such a build. Our own unit tests fuse anyway, to cover it.
const FUSE: bool = !cfg!(debug_assertions) || cfg!(test);

/// Floats per record, from the type itself rather than from constants that anyone may implement.
pub(crate) const fn stride_of<P>() -> usize {
    const {
        assert!(
            size_of::<P>() > 0 && align_of::<P>() == align_of::<f32>(),
            "a packed record must be made of floats, with an alignment of 4"
        );
    }
    size_of::<P>() / size_of::<f32>()
}

/// Packs a slice into as many records.
#[inline]
pub(crate) fn fill_from_slice<T: MultiMeshInstance>(
    items: &[T],
    records: &mut [T::Packed],
    coverage: &mut BoundsBuilder<'_>,
) {
    if (T::__STAGING.plain || !FUSE) && !needs_kernel::<T>(coverage) {
        for (item, record) in items.iter().zip(records) {
            *record = item.__stage();
        }
        return;
    }
    let whole = if FUSE { items.len() / BLOCK * BLOCK } else { 0 };
    let ((blocks, rest), (block_records, rest_records)) =
        (items.split_at(whole), records.split_at_mut(whole));
    if FUSE && !blocks.is_empty() {
        kernel::pack_blocks(Level::new(), blocks, block_records, coverage);
    }
    if FUSE && rest.len() <= HANDFUL {
        kernel::pack_each(rest, rest_records, coverage);
    } else {
        fill_in_place(&mut rest.iter(), rest_records, coverage);
    }
}

/// Packs a slice onto the end of `records`.
#[inline]
pub(super) fn append<T: MultiMeshInstance>(items: &[T], records: &mut Vec<T::Packed>) {
    if const { T::__STAGING.is_ready() && T::__STAGING.plain } {
        return records.extend(items.iter().map(T::__stage));
    }
    // Zeroing a run just before it is packed costs little, as it stays in the cache.
    for run in items.chunks(RUN) {
        let start = records.len();
        records.resize(start + run.len(), Zeroable::zeroed());
        fill_from_slice(run, &mut records[start..], &mut BoundsBuilder::none());
    }
}

/// Packs items into the front of `records` until either ends, and returns how many.
#[inline]
pub(crate) fn fill<T: MultiMeshInstance>(
    items: &mut impl Iterator<Item = T>,
    records: &mut [T::Packed],
    coverage: &mut BoundsBuilder<'_>,
) -> usize {
    // Gathering a run first pays only for small items that need a kernel.
    if const { !FUSE || size_of::<T>() > 256 } || !needs_kernel::<T>(coverage) {
        return fill_in_place(items, records, coverage);
    }
    let mut count = 0;
    // The items beyond a run are there for the kernel to prefetch.
    let mut queue: ArrayVec<T, { RUN + PREFETCH_DISTANCE }> = ArrayVec::new();
    loop {
        let wanted = queue.capacity().min(records.len() - count);
        while queue.len() < wanted {
            let Some(item) = items.next() else { break };
            queue.push(item);
        }
        if !queue.is_full() {
            fill_from_slice(&queue, &mut records[count..][..queue.len()], coverage);
            return count + queue.len();
        }
        kernel::pack_blocks(Level::new(), &queue, &mut records[count..][..RUN], coverage);
        queue.drain(..RUN);
        count += RUN;
    }
}

#[inline]
fn fill_in_place<T: MultiMeshInstance>(
    items: &mut impl Iterator<Item = T>,
    records: &mut [T::Packed],
    coverage: &mut BoundsBuilder<'_>,
) -> usize {
    let mut count = 0;
    while count < records.len() {
        let (start, end) = (count, records.len().min(count + RUN));
        while count < end {
            let Some(item) = items.next() else { break };
            records[count] = item.__stage();
            count += 1;
        }
        finish::<T>(&mut records[start..count], coverage);
        if count < end {
            break;
        }
    }
    count
}

/// Packs all items into a new `Vec`.
#[inline]
pub(super) fn collect<T: MultiMeshInstance>(mut items: impl Iterator<Item = T>) -> Vec<T::Packed> {
    if const { T::__STAGING.is_ready() } {
        return items.map(|item| item.__stage()).collect();
    }
    let mut records = Vec::with_capacity(items.size_hint().0);
    // Taking an item first shows whether the `Vec` has to grow at all.
    while let Some(first) = items.next() {
        records.push(first.pack());
        let (start, room) = (records.len(), RUN.min(records.capacity() - records.len()));
        records.resize(start + room, Zeroable::zeroed());
        let count = fill(&mut items, &mut records[start..], &mut BoundsBuilder::none());
        if count < room {
            records.truncate(start + count);
            break;
        }
    }
    records
}

#[inline(always)]
fn needs_kernel<T: MultiMeshInstance>(coverage: &BoundsBuilder<'_>) -> bool {
    !T::__STAGING.is_ready() || coverage.is_wanted()
}

#[inline(always)]
fn finish<T: MultiMeshInstance>(staged: &mut [T::Packed], coverage: &mut BoundsBuilder<'_>) {
    if needs_kernel::<T>(coverage) {
        let floats: &mut [f32] = bytemuck::cast_slice_mut(staged);
        let stride = stride_of::<T::Packed>();
        kernel::finish(Level::new(), T::__STAGING, floats, stride, coverage);
    }
}
