//! Packing slices on rayon's threads.

use std::iter;
use std::sync::Mutex;

use super::{exact_records, records};
use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::kernel::{BLOCK, BoundsBuilder};
use crate::layout::Aabb;

/// For fewer instances than this, waking a thread costs more than it saves.
const FEWEST_PER_THREAD: usize = 16_384;

/// Enough that the others take over from a thread that starts late.
const JOBS_PER_THREAD: usize = 8;

fn is_small<T>(items: &[T]) -> bool {
    items.len() < 2 * FEWEST_PER_THREAD
}

/// Like [`pack`](crate::pack), on rayon's threads if there are enough instances to gain by it.
///
/// ```
/// # #[derive(mmbuf::MultiMeshInstance, Clone)]
/// # struct Dot(#[transform2d(position)] [f32; 2]);
/// let dots = vec![Dot([1.0, 2.0]); 100_000];
/// assert_eq!(mmbuf::par_pack(&dots), mmbuf::pack(&dots));
/// ```
pub fn par_pack<T: MultiMeshInstance + Sync>(items: &[T]) -> Vec<T::Packed> {
    if is_small(items) {
        return super::pack(items);
    }
    let mut records = bytemuck::zeroed_vec(items.len());
    fill(items, &mut records, &mut BoundsBuilder::none());
    records
}

/// Like [`pack_into`](crate::pack_into), on rayon's threads if there are enough instances.
///
/// # Errors
///
/// [`Error::WrongLength`], with `out` untouched.
///
/// ```
/// # use mmbuf::MultiMeshInstance;
/// # #[derive(MultiMeshInstance, Clone)]
/// # struct Dot(#[transform2d(position)] [f32; 2]);
/// let dots = vec![Dot([1.0, 2.0]); 100_000];
/// let mut buffer = vec![0.0; dots.len() * Dot::STRIDE];
/// mmbuf::par_pack_into(&dots, &mut buffer)?;
/// # Ok::<(), mmbuf::Error>(())
/// ```
#[inline]
pub fn par_pack_into<T: MultiMeshInstance + Sync>(
    items: &[T],
    out: &mut [f32],
) -> Result<(), Error> {
    if is_small(items) {
        return super::pack_into(items, out);
    }
    fill(items, exact_records(items.len(), out)?, &mut BoundsBuilder::none());
    Ok(())
}

/// Like [`pack_with_bounds`](crate::pack_with_bounds), on rayon's threads if there are enough
/// instances.
///
/// # Errors
///
/// [`Error::WrongLength`] or [`Error::InvalidBounds`], with `out` untouched.
///
/// ```
/// # #[derive(mmbuf::MultiMeshInstance, Clone)]
/// # struct Dot(#[transform2d(position)] [f32; 2]);
/// let dots = vec![Dot([1.0, 2.0]); 100_000];
/// let bounds = mmbuf::par_pack_with_bounds(&dots, &mut vec![0.0; 800_000], Default::default())?;
/// assert_eq!(bounds.unwrap().min, [1.0, 2.0, 0.0]);
/// # Ok::<(), mmbuf::Error>(())
/// ```
#[inline]
pub fn par_pack_with_bounds<T: MultiMeshInstance + Sync>(
    items: &[T],
    out: &mut [f32],
    mesh: Aabb,
) -> Result<Option<Aabb>, Error> {
    if is_small(items) {
        return super::pack_with_bounds(items, out, mesh);
    }
    let mut coverage = BoundsBuilder::of(&mesh)?;
    fill(items, exact_records(items.len(), out)?, &mut coverage);
    Ok(coverage.bounds())
}

/// Packs a slice into as many records.
#[inline]
pub(crate) fn fill<T: MultiMeshInstance + Sync>(
    items: &[T],
    records: &mut [T::Packed],
    coverage: &mut BoundsBuilder<'_>,
) {
    if is_small(items) {
        return records::fill_from_slice(items, records, coverage);
    }
    let threads = rayon::current_num_threads().min(items.len() / FEWEST_PER_THREAD);
    let job = (items.len() / (threads * JOBS_PER_THREAD)).next_multiple_of(BLOCK);
    let start = *coverage;
    // `Pod` does not promise `Send`, so the records cross threads as floats.
    let floats: &mut [f32] = bytemuck::cast_slice_mut(records);
    let jobs = Mutex::new(
        items.chunks(job).zip(floats.chunks_mut(job * records::stride_of::<T::Packed>())),
    );
    let total = Mutex::new(coverage);
    let work = || {
        let mut coverage = start;
        for (items, floats) in iter::from_fn(|| jobs.lock().unwrap().next()) {
            records::fill_from_slice(items, bytemuck::cast_slice_mut(floats), &mut coverage);
        }
        total.lock().unwrap().merge(coverage);
    };
    // This thread works too. A parallel iterator would have it sleep while the pool wakes up.
    rayon::in_place_scope(|scope| {
        for _helper in 1..threads {
            scope.spawn(|_| work());
        }
        work();
    });
}
