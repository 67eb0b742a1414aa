//! Packing slices on rayon's threads.

use std::iter;
use std::sync::Mutex;

use super::fused::BLOCK;
use super::room::Room;
use super::{Source, into_exact, stride_of};
use crate::error::Error;
use crate::instance::{MultiMeshInstance, extra_words};
use crate::kernel::BoundsBuilder;
use crate::layout::Aabb;

/// For fewer instances than this, waking a thread costs more than it saves.
const FEWEST_PER_THREAD: usize = 16_384;

/// With this many jobs each, the other threads take over the share of one that starts late.
const JOBS_PER_THREAD: usize = 8;

#[inline]
fn gains_by_threads(count: usize) -> bool {
    count >= 2 * FEWEST_PER_THREAD && !may_be_unloaded()
}

/// Godot's editor unloads an extension to reload it. rayon's threads cannot be stopped, and would
/// crash in the code that is gone.
fn may_be_unloaded() -> bool {
    #[cfg(feature = "godot")]
    if godot::init::is_class_available::<godot::classes::Engine>() {
        return godot::init::is_editor_hint();
    }
    false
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
    if !gains_by_threads(items.len()) {
        return super::pack(items);
    }
    let mut records = bytemuck::zeroed_vec(items.len());
    Threads(items)
        .pack_into(Room { records: &mut records, extras: &mut [] }, &mut { BoundsBuilder::NONE });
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
    into_exact(Threads(items), out, BoundsBuilder::NONE).map(drop)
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
    into_exact(Threads(items), out, BoundsBuilder::checked(mesh)?)
}

/// A slice as a source that threads share.
pub(crate) struct Threads<'a, T>(pub(crate) &'a [T]);

impl<T: MultiMeshInstance + Sync> Source for Threads<'_, T> {
    type Item = T;

    #[inline]
    fn remaining(&mut self) -> usize {
        self.0.len()
    }

    #[cfg(any(feature = "godot", test))]
    fn is_shared_by_threads(&self) -> bool {
        gains_by_threads(self.0.len())
    }

    #[inline]
    fn pack_into(&mut self, room: Room<'_, T>, bounds: &mut BoundsBuilder) -> usize {
        let count = self.0.len().min(room.records.len());
        if !gains_by_threads(count) {
            return self.0.pack_into(room, bounds);
        }
        fill_on_threads(&self.0[..count], room, bounds);
        self.0 = &self.0[count..];
        count
    }
}

fn fill_on_threads<T: MultiMeshInstance + Sync>(
    items: &[T],
    room: Room<'_, T>,
    bounds: &mut BoundsBuilder,
) {
    let threads = rayon::current_num_threads().min(items.len() / FEWEST_PER_THREAD);
    let job = (items.len() / (threads * JOBS_PER_THREAD)).next_multiple_of(BLOCK);
    // `Pod` does not promise `Send`, so the records cross threads as floats.
    let floats = bytemuck::cast_slice_mut::<_, f32>(room.records);
    let extras = room.extras.chunks_mut(job * extra_words::<T>().max(1));
    let jobs = Mutex::new(
        items
            .chunks(job)
            .zip(floats.chunks_mut(job * stride_of::<T::Packed>()))
            .zip(extras.chain(iter::repeat_with(Default::default))),
    );
    let start = *bounds;
    let total = Mutex::new(bounds);
    let work = || {
        let mut bounds = start;
        for ((mut items, floats), extras) in iter::from_fn(|| jobs.lock().unwrap().next()) {
            let records = bytemuck::cast_slice_mut(floats);
            items.pack_into(Room { records, extras }, &mut bounds);
        }
        total.lock().unwrap().merge(bounds);
    };
    // This thread works too. A parallel iterator would have it sleep while the pool wakes up.
    rayon::in_place_scope(|scope| {
        for _helper in 1..threads {
            scope.spawn(|_| work());
        }
        work();
    });
}
