use std::rc::Rc;
use std::sync::Arc;

use bytemuck::Pod;

use crate::description::{Description, Fields};
use crate::kernel;
use crate::layout::{Layout, Rows2d, Rows3d};

/// A value that packs into one record of a MultiMesh buffer.
///
/// [Derive it](derive@crate::MultiMeshInstance). References to an instance, a `Box`, an `Rc` or an
/// `Arc` of one, and its packed records are instances too, so slices and iterators may hold any of
/// these. So is a whole transform such as `Transform3D`, `Affine3A` or `Affine2`.
///
/// To implement it by hand, give `Packed`, `LAYOUT` and `pack`. With a derived record as `Packed`,
/// the lanes are named and interpolated as that struct's are. Only the derive can carry `#[extra]`
/// fields, so an upload that would lose them does not build.
///
/// ```
/// use mmbuf::{Layout, MultiMeshInstance, Rows2d, TransformFormat};
///
/// struct Tile(u8);
///
/// impl MultiMeshInstance for Tile {
///     type Packed = Rows2d;
///     const LAYOUT: Layout =
///         Layout { transform: TransformFormat::Transform2d, color: None, custom: None };
///
///     fn pack(&self) -> Rows2d {
///         let mut rows = Rows2d::IDENTITY;
///         rows.set_origin([f32::from(self.0 % 16), f32::from(self.0 / 16)]);
///         rows
///     }
/// }
///
/// assert_eq!(mmbuf::pack(&[Tile(18)])[0].origin(), [2.0, 1.0]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a MultiMesh instance",
    note = "put `#[derive(MultiMeshInstance)]` on the struct, or map it to a struct that has it",
    note = "for an ECS guard such as `Mut<T>` or `Ref<T>`, map it to a reference by `into_inner()`, or query for `&T`",
    note = "a whole transform is an instance if mmbuf has the feature for its library and version, such as `glam-033`; a 3 by 3 matrix never is, since it could be a 2D transform or a 3D basis"
)]
pub trait MultiMeshInstance {
    /// The record in the buffer: `STRIDE_BYTES` long, with the alignment of `f32`.
    type Packed: Record;

    /// The formats of the record.
    const LAYOUT: Layout;
    /// Floats per instance.
    const STRIDE: usize = Self::LAYOUT.stride();
    /// Bytes per instance.
    const STRIDE_BYTES: usize = Self::LAYOUT.stride_bytes();
    /// Where the color starts in a record, in floats.
    const COLOR_OFFSET: Option<usize> = Self::LAYOUT.color_offset();
    /// Where the custom data starts in a record, in floats.
    const CUSTOM_OFFSET: Option<usize> = Self::LAYOUT.custom_offset();

    /// This instance's record. For many instances, [`pack`](crate::pack) and its kin are faster
    /// and give the same bits.
    fn pack(&self) -> Self::Packed;

    #[doc(hidden)]
    const __DESCRIPTION: Description =
        Description::of_records(Self::LAYOUT.transform, false, Self::Packed::__FIELDS);

    #[doc(hidden)]
    #[inline(always)]
    fn __stage(&self) -> Self::Packed {
        self.pack()
    }

    /// The memory that packing reads, for prefetching.
    #[doc(hidden)]
    #[inline(always)]
    fn __memory(&self) -> *const [u8] {
        kernel::memory_of(self)
    }

    /// Writes the words of the `#[extra]` fields.
    #[doc(hidden)]
    #[inline(always)]
    fn __extras(&self, _words: &mut [u32]) {}
}

/// The floats of one instance, as the buffer stores them.
///
/// The derive implements it for the records that it generates. [`Rows2d`], [`Rows3d`] and arrays
/// have it too. For a `Pod` struct of your own, write `impl mmbuf::Record for MyRecord {}`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a record",
    note = "for a `Pod` struct of your own, add `impl mmbuf::Record for {Self} {{}}`"
)]
pub trait Record: Pod {
    #[doc(hidden)]
    const __FIELDS: Fields = Fields::UNNAMED;
}

impl Record for Rows2d {}
impl Record for Rows3d {}
impl<T: Pod, const N: usize> Record for [T; N] {}

macro_rules! through_reference {
    ($($reference:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: MultiMeshInstance + ?Sized> MultiMeshInstance for $reference {
            type Packed = T::Packed;
            const LAYOUT: Layout = T::LAYOUT;
            const __DESCRIPTION: Description = T::__DESCRIPTION;

            #[inline(always)]
            fn pack(&self) -> T::Packed {
                T::pack(self)
            }

            #[inline(always)]
            fn __stage(&self) -> T::Packed {
                T::__stage(self)
            }

            #[inline(always)]
            fn __memory(&self) -> *const [u8] {
                T::__memory(self)
            }

            #[inline(always)]
            fn __extras(&self, words: &mut [u32]) {
                T::__extras(self, words);
            }
        }
    )*};
}

through_reference!(&T, &mut T, Box<T>, Rc<T>, Arc<T>);

/// How many 32-bit words the extras of one `T` take.
#[inline(always)]
pub(crate) const fn extra_words<T: MultiMeshInstance>() -> usize {
    const { T::__DESCRIPTION.fields.extra_words() }
}

/// The body of a derived `pack`.
#[inline(always)]
pub fn pack_one<T: MultiMeshInstance + ?Sized>(instance: &T) -> T::Packed {
    let mut record = [instance.__stage()];
    if const { T::__DESCRIPTION.staging.is_finished() } {
        return record[0];
    }
    if const { T::__DESCRIPTION.optimised } {
        kernel::finish_one(T::__DESCRIPTION.staging, bytemuck::cast_slice_mut(&mut record));
    } else {
        kernel::finish_one_out_of_line(
            T::__DESCRIPTION.staging,
            bytemuck::cast_slice_mut(&mut record),
        );
    }
    record[0]
}
