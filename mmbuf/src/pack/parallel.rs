//! Packing slices on rayon's threads.

use rayon::prelude::*;

use super::{exact_records, records};
use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::kernel::Coverage;
use crate::layout::Aabb;

/// Instances per job.
const JOB: usize = 4096;

/// With fewer instances than this, waking the threads costs more than they save.
const FEWEST_FOR_THREADS: usize = 8 * JOB;

/// Like [`pack`](crate::pack), on rayon's threads if there are enough instances to gain by it.
///
/// ```
/// # #[derive(mmbuf::MultiMeshInstance, Clone)]
/// # struct Dot(#[transform2d(position)] [f32; 2]);
/// let dots = vec![Dot([1.0, 2.0]); 100_000];
/// assert_eq!(mmbuf::par_pack(&dots), mmbuf::pack(&dots));
/// ```
pub fn par_pack<T: MultiMeshInstance + Sync>(items: &[T]) -> Vec<T::Packed> {
    if items.len() < FEWEST_FOR_THREADS {
        return super::pack(items);
    }
    let mut records: Vec<T::Packed> = bytemuck::zeroed_vec(items.len());
    fill(items, &mut records, &mut Coverage::unwanted());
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
pub fn par_pack_into<T: MultiMeshInstance + Sync>(
    items: &[T],
    out: &mut [f32],
) -> Result<(), Error> {
    fill(items, exact_records(items.len(), out)?, &mut Coverage::unwanted());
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
pub fn par_pack_with_bounds<T: MultiMeshInstance + Sync>(
    items: &[T],
    out: &mut [f32],
    mesh: Aabb,
) -> Result<Option<Aabb>, Error> {
    let mut coverage: Coverage<'_> = Coverage::of(&mesh)?;
    fill(items, exact_records(items.len(), out)?, &mut coverage);
    Ok(coverage.bounds())
}

/// Packs a slice into as many records.
#[inline]
pub(crate) fn fill<T: MultiMeshInstance + Sync>(
    items: &[T],
    records: &mut [T::Packed],
    coverage: &mut Coverage<'_>,
) {
    if items.len() < FEWEST_FOR_THREADS {
        return records::fill_from_slice(items, records, coverage);
    }
    let start: Coverage<'_> = *coverage;
    // `Pod` does not promise `Send`, so the records cross threads as floats.
    let floats: &mut [f32] = bytemuck::cast_slice_mut(records);
    *coverage = floats
        .par_chunks_mut(JOB * records::stride_of::<T::Packed>())
        .zip(items.par_chunks(JOB))
        .map(|(floats, items)| {
            let mut coverage: Coverage<'_> = start;
            records::fill_from_slice(items, bytemuck::cast_slice_mut(floats), &mut coverage);
            coverage
        })
        .reduce(|| start, Coverage::merge);
}
