use bytemuck::Pod;

use crate::convert::custom::LaneKind;
use crate::kernel::{self, Staging};
use crate::layout::Layout;

/// A value that packs into one record of a MultiMesh buffer.
///
/// [Derive it](derive@crate::MultiMeshInstance). References to an instance and its packed records
/// are instances too, so slices and iterators may hold any of the three.
///
/// To implement it by hand, give `Packed`, `LAYOUT` and `pack`:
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
    note = "put `#[derive(MultiMeshInstance)]` on the struct, or map it to a struct that has it"
)]
pub trait MultiMeshInstance {
    /// The record in the buffer: `STRIDE_BYTES` long, with the alignment of `f32`.
    type Packed: Pod;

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

    /// What turns the result of `__stage` into the result of `pack`.
    #[doc(hidden)]
    const __STAGING: Staging = Staging::finished(Self::LAYOUT.transform);

    /// Whether the crate that derived this is compiled with optimisation.
    #[doc(hidden)]
    const __OPTIMISED: bool = false;

    #[doc(hidden)]
    #[inline(always)]
    fn __stage(&self) -> Self::Packed {
        self.pack()
    }

    /// The CPU follows a slice of small structs by itself, but loses track of large ones.
    #[doc(hidden)]
    #[inline(always)]
    fn __prefetch(&self) {
        if size_of_val(self) > 128 {
            kernel::prefetch(self);
        }
    }

    /// The struct's name, which shader code is named after.
    #[doc(hidden)]
    const __NAME: &'static str = "Instance";

    #[doc(hidden)]
    fn __custom_fields() -> CustomFields {
        [None; 4]
    }

    /// False for the record of a generic struct, if its `__custom_fields` depend on the parameters.
    #[doc(hidden)]
    const __KNOWS_FIELDS: bool = true;

    /// The `#[extra]` fields, in the order of their words.
    #[doc(hidden)]
    const __EXTRA_FIELDS: &'static [ExtraField] = &[];

    /// How many 32-bit words the `#[extra]` fields take.
    #[doc(hidden)]
    const __EXTRA_WORDS: usize = 0;

    /// True for the record of a struct with `#[extra]` fields, which leaves them out.
    #[doc(hidden)]
    const __LOST_EXTRAS: bool = false;

    /// Writes the `#[extra]` fields to `__EXTRA_WORDS` words.
    #[doc(hidden)]
    #[inline(always)]
    fn __extras(&self, _words: &mut [u32]) {}
}

/// The field that starts at each lane of the custom data.
pub type CustomFields = [Option<CustomField>; 4];

/// A field's share of the custom data.
#[derive(Clone, Copy, Debug)]
pub struct CustomField {
    /// The name for its accessor in a shader, without the struct's.
    pub name: &'static str,
    /// How many lanes it fills.
    pub width: usize,
    /// What the lanes hold.
    pub kind: LaneKind,
}

/// An `#[extra]` field, whose `width` is in words.
pub type ExtraField = CustomField;

macro_rules! through_reference {
    ($($reference:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: MultiMeshInstance + ?Sized> MultiMeshInstance for $reference {
            type Packed = T::Packed;
            const LAYOUT: Layout = T::LAYOUT;
            const __STAGING: Staging = T::__STAGING;
            const __NAME: &'static str = T::__NAME;
            const __OPTIMISED: bool = T::__OPTIMISED;
            const __KNOWS_FIELDS: bool = T::__KNOWS_FIELDS;
            const __EXTRA_FIELDS: &'static [ExtraField] = T::__EXTRA_FIELDS;
            const __EXTRA_WORDS: usize = T::__EXTRA_WORDS;
            const __LOST_EXTRAS: bool = T::__LOST_EXTRAS;

            #[inline(always)]
            fn __extras(&self, words: &mut [u32]) {
                T::__extras(self, words);
            }

            #[inline(always)]
            fn pack(&self) -> T::Packed {
                T::pack(self)
            }

            #[inline(always)]
            fn __stage(&self) -> T::Packed {
                T::__stage(self)
            }

            #[inline(always)]
            fn __prefetch(&self) {
                kernel::prefetch::<T>(self);
            }

            fn __custom_fields() -> CustomFields {
                T::__custom_fields()
            }
        }
    )*};
}

through_reference!(&T, &mut T);

/// The body of a derived `pack`.
#[inline(always)]
pub fn pack_one<T: MultiMeshInstance + ?Sized>(instance: &T) -> T::Packed {
    let mut record = [instance.__stage()];
    if const { T::__STAGING.is_finished() } {
        return record[0];
    }
    if const { T::__OPTIMISED } {
        kernel::finish_one(T::__STAGING, bytemuck::cast_slice_mut(&mut record));
    } else {
        kernel::finish_one_out_of_line(T::__STAGING, bytemuck::cast_slice_mut(&mut record));
    }
    record[0]
}
