//! Packing slices and iterators, and viewing the result.

mod driver;
mod fused;
#[cfg(feature = "rayon")]
pub(crate) mod parallel;
mod room;
mod sink;
mod source;
#[cfg(test)]
mod tests;

use bytemuck::Pod;

use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::kernel::BoundsBuilder;
use crate::layout::Aabb;
pub(crate) use driver::drive;
pub(crate) use room::stride_of;
pub(crate) use sink::Sink;
pub(crate) use source::{Items, Source};

/// Allocators take a block of this size from the system, whose pages are zeroed already.
const FRESH_BYTES: usize = 32 << 20;

/// Packs instances into new records, with one allocation.
///
/// ```
/// # #[derive(mmbuf::MultiMeshInstance)]
/// # struct Dot(#[transform2d(position)] [f32; 2]);
/// let packed: Vec<DotPacked> = mmbuf::pack(&[Dot([5.0, 6.0])]);
/// assert_eq!(mmbuf::as_floats(&packed), [1.0, 0.0, 0.0, 5.0, 0.0, 1.0, 0.0, 6.0]);
/// ```
pub fn pack<T: MultiMeshInstance>(items: &[T]) -> Vec<T::Packed> {
    if source::is_a_copy::<T>() {
        return items.iter().map(T::pack).collect();
    }
    if items.len().saturating_mul(size_of::<T::Packed>()) < FRESH_BYTES {
        return into_vec(items);
    }
    let mut records = bytemuck::zeroed_vec(items.len());
    pack_into(items, bytemuck::cast_slice_mut(&mut records)).expect("each item has a record");
    records
}

/// Packs instances into a buffer of exactly `items.len() * T::STRIDE` floats, without allocating.
///
/// # Errors
///
/// [`Error::WrongLength`], with `out` untouched.
///
/// ```
/// # use mmbuf::MultiMeshInstance;
/// # #[derive(MultiMeshInstance)]
/// # struct Dot(#[transform2d(position)] [f32; 2]);
/// let dots = [Dot([1.0, 2.0]), Dot([3.0, 4.0])];
/// let mut buffer = vec![0.0; dots.len() * Dot::STRIDE];
/// mmbuf::pack_into(&dots, &mut buffer)?;
/// # assert_eq!(buffer[11], 3.0);
/// # Ok::<(), mmbuf::Error>(())
/// ```
#[inline]
pub fn pack_into<T: MultiMeshInstance>(items: &[T], out: &mut [f32]) -> Result<(), Error> {
    into_exact(items, out, BoundsBuilder::NONE).map(drop)
}

/// Like [`pack_into`], and returns the AABB around `mesh` under every instance's transform.
///
/// An instance whose AABB is not finite is left out. With none left, the bounds are `None`.
///
/// # Errors
///
/// [`Error::WrongLength`] or [`Error::InvalidBounds`], with `out` untouched.
///
/// ```
/// # #[derive(mmbuf::MultiMeshInstance)]
/// # struct Dot(#[transform2d(position)] [f32; 2]);
/// let quad = mmbuf::Aabb { min: [-1.0, -1.0, 0.0], max: [1.0, 1.0, 0.0] };
/// let dots = [Dot([0.0, 0.0]), Dot([10.0, 20.0])];
/// let bounds = mmbuf::pack_with_bounds(&dots, &mut [0.0; 16], quad)?;
/// assert_eq!(bounds.unwrap().max, [11.0, 21.0, 0.0]);
/// # Ok::<(), mmbuf::Error>(())
/// ```
#[inline]
pub fn pack_with_bounds<T: MultiMeshInstance>(
    items: &[T],
    out: &mut [f32],
    mesh: Aabb,
) -> Result<Option<Aabb>, Error> {
    into_exact(items, out, BoundsBuilder::checked(mesh)?)
}

/// Like [`pack`], from an iterator of instances, references to them, or ready records.
///
/// ```
/// # #[derive(mmbuf::MultiMeshInstance)]
/// # struct Dot(#[transform2d(position)] [f32; 2]);
/// let row: Vec<DotPacked> = mmbuf::pack_iter((0..10).map(|x| Dot([x as f32, 0.0])));
/// assert_eq!(row[7].transform.origin(), [7.0, 0.0]);
/// ```
pub fn pack_iter<T: MultiMeshInstance>(items: impl IntoIterator<Item = T>) -> Vec<T::Packed> {
    if const { T::__DESCRIPTION.staging.is_finished() } {
        return items.into_iter().map(|item| item.pack()).collect();
    }
    into_vec(Items::new(items))
}

/// Packs an iterator into the front of `out` without allocating, and returns how many instances
/// it gave. The rest of `out` is untouched.
///
/// # Errors
///
/// [`Error::PartialRecord`], with `out` untouched, or [`Error::BufferFull`], with `out` holding
/// the instances that fit.
///
/// ```
/// # #[derive(mmbuf::MultiMeshInstance)]
/// # struct Dot(#[transform2d(position)] [f32; 2]);
/// let dots = [Dot([-1.0, 0.0]), Dot([1.0, 0.0])];
/// let mut buffer = [0.0; 16];
/// let count = mmbuf::pack_iter_into(dots.iter().filter(|dot| dot.0[0] > 0.0), &mut buffer)?;
/// assert_eq!(count, 1);
/// # Ok::<(), mmbuf::Error>(())
/// ```
#[inline]
pub fn pack_iter_into<T: MultiMeshInstance>(
    items: impl IntoIterator<Item = T>,
    out: &mut [f32],
) -> Result<usize, Error> {
    Ok(into_front(Items::new(items), out, BoundsBuilder::NONE)?.0)
}

/// Like [`pack_iter_into`], and also returns the bounds that [`pack_with_bounds`] would.
///
/// # Errors
///
/// Those of [`pack_iter_into`], or [`Error::InvalidBounds`] with `out` untouched.
///
/// ```
/// # #[derive(mmbuf::MultiMeshInstance)]
/// # struct Dot(#[transform2d(position)] [f32; 2]);
/// let row = (0..10).map(|x| Dot([x as f32, 0.0]));
/// let point = mmbuf::Aabb::default();
/// let (count, bounds) = mmbuf::pack_iter_with_bounds(row, &mut [0.0; 800], point)?;
/// assert_eq!((count, bounds.unwrap().max), (10, [9.0, 0.0, 0.0]));
/// # Ok::<(), mmbuf::Error>(())
/// ```
#[inline]
pub fn pack_iter_with_bounds<T: MultiMeshInstance>(
    items: impl IntoIterator<Item = T>,
    out: &mut [f32],
    mesh: Aabb,
) -> Result<(usize, Option<Aabb>), Error> {
    into_front(Items::new(items), out, BoundsBuilder::checked(mesh)?)
}

/// Views records as the buffer that the engine takes, without copying.
///
/// Godot's `set_buffer` takes floats rather than records, so give it
/// `&PackedFloat32Array::from(as_floats(&records))`.
///
/// A `u8` color often reads as a NaN, so move and compare such floats as bits.
///
/// ```
/// # #[derive(mmbuf::MultiMeshInstance)]
/// # struct Dot(#[transform2d(position)] [f32; 2]);
/// let packed = mmbuf::pack(&[Dot([1.0, 2.0]), Dot([3.0, 4.0])]);
/// assert_eq!(mmbuf::as_floats(&packed).len(), 16);
/// ```
pub fn as_floats<P: Floats>(packed: &[P]) -> &[f32] {
    const { stride_of::<P>() };
    bytemuck::cast_slice(packed)
}

/// `Pod`, with an error in our words.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a record, so it cannot be viewed as floats",
    label = "pack the instances first, as in `as_floats(&mmbuf::pack(&items))`"
)]
pub trait Floats: Pod {}

#[diagnostic::do_not_recommend]
impl<P: Pod> Floats for P {}

/// Views a buffer as the records of `T`, without copying.
///
/// # Errors
///
/// [`Error::PartialRecord`].
///
/// ```
/// # #[derive(mmbuf::MultiMeshInstance)]
/// # struct Dot(#[transform2d(position)] [f32; 2]);
/// let records = mmbuf::from_floats::<Dot>(&[1.0, 0.0, 0.0, 5.0, 0.0, 1.0, 0.0, 6.0])?;
/// assert_eq!(records[0].transform.origin(), [5.0, 6.0]);
/// # Ok::<(), mmbuf::Error>(())
/// ```
pub fn from_floats<T: MultiMeshInstance>(floats: &[f32]) -> Result<&[T::Packed], Error> {
    check_whole_records::<T::Packed>(floats)?;
    Ok(bytemuck::cast_slice(floats))
}

fn check_whole_records<P>(floats: &[f32]) -> Result<(), Error> {
    let stride = stride_of::<P>();
    if floats.len().is_multiple_of(stride) {
        Ok(())
    } else {
        Err(Error::PartialRecord { stride, floats: floats.len() })
    }
}

#[inline]
fn into_vec<T: MultiMeshInstance>(source: impl Source<Item = T>) -> Vec<T::Packed> {
    let mut records = Vec::new();
    let count = drive(source, &mut records, &mut { BoundsBuilder::NONE }, None);
    records.truncate(count.expect("a `Vec` always has room"));
    records
}

/// Packs a source that knows its length into a buffer of exactly that length.
#[inline]
fn into_exact<T: MultiMeshInstance>(
    mut source: impl Source<Item = T>,
    out: &mut [f32],
    bounds: BoundsBuilder,
) -> Result<Option<Aabb>, Error> {
    let instances = source.remaining();
    let stride = stride_of::<T::Packed>();
    if instances.checked_mul(stride) != Some(out.len()) {
        return Err(Error::WrongLength { instances, stride, floats: out.len() });
    }
    Ok(into_front(source, out, bounds)?.1)
}

#[inline]
fn into_front<T: MultiMeshInstance>(
    source: impl Source<Item = T>,
    out: &mut [f32],
    mut bounds: BoundsBuilder,
) -> Result<(usize, Option<Aabb>), Error> {
    check_whole_records::<T::Packed>(out)?;
    let count = drive(source, bytemuck::cast_slice_mut::<_, T::Packed>(out), &mut bounds, None)?;
    Ok((count, bounds.build()))
}
