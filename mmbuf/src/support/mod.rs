//! What generated code calls. None of it is public API.

mod color;
mod with;

pub use color::{ColorValue, rgb_of};
pub use std::option::Option::{None, Some};
pub use with::argument_of;

pub use bytemuck::{Pod, Zeroable};

pub use crate::convert::custom::LaneKind;
use crate::convert::{ExtraValue, Lane, ToCustom, ToExtra};
pub use crate::description::{CustomField, Description, Field, Fields, LaneMotion};
pub use crate::instance::{Record, pack_one};
use crate::kernel::srgb_to_linear;
pub use crate::kernel::{
    Given, Rotation2d, Rotation3d, Staged, Staging, flip_scale, scaled_basis, stage2d, stage3d,
    with_up,
};
use crate::layout::{Rows2d, Rows3d};
// Under their public names, Rust 1.89 would report a wrong `crate = path` once for each of these,
// with a hint to import it.
pub use crate::{Format as DataFormat, TransformFormat as Dimensions, convert as traits};

/// Wraps the expression of a `from`. The compiler parses the expression only when it expands this
/// macro, so a syntax error there is one error and does not discard the rest of the derive.
#[doc(hidden)]
#[macro_export]
macro_rules! __expression {
    ($($token:tt)*) => { $($token)* };
}

pub use __expression as expression;

/// Calls `to_custom`. An associated type in the result would repeat a field's error, so there is none.
#[inline(always)]
pub fn custom_lanes<T: ToCustom<N, Lane = L> + ?Sized, L: Lane, const N: usize>(
    value: &T,
) -> [L; N] {
    value.to_custom()
}

/// `custom_lanes` for an expression, where a `_` for the type would get an error of its own.
#[inline(always)]
pub fn custom_lanes_of<L: Lane, const N: usize>(
    value: &(impl ToCustom<N, Lane = L> + ?Sized),
) -> [L; N] {
    value.to_custom()
}

/// Lanes in the `f32` format.
#[inline(always)]
pub fn lane_floats<L: Lane, const N: usize>(lanes: [L; N]) -> [f32; N] {
    map_lanes!(lanes, |lane| lane.float())
}

/// Lanes in the `u8` format.
#[inline(always)]
pub fn lane_bytes<L: Lane, const N: usize>(lanes: [L; N]) -> [u8; N] {
    map_lanes!(lanes, |lane| lane.byte())
}

/// The kind of the lanes that `read` returns, whose type may have no name after a `with`.
pub const fn lane_kind<'a, T: ?Sized, L: Lane, const N: usize>(
    _read: fn(&'a T) -> [L; N],
) -> LaneKind {
    L::KIND
}

/// Describes a field of the custom data. Only floats interpolate.
pub const fn custom_field(field: Field, motion: LaneMotion) -> Option<CustomField> {
    if let LaneMotion::Wrap(period) = motion {
        assert!(
            matches!(field.kind, LaneKind::Float),
            "`wrap` is for floats, since integers and `bool`s never interpolate: remove it, or make the value a float"
        );
        assert!(
            period > 0. && period.is_finite(),
            "the period of `wrap` must be positive and finite, as in `wrap = 1.0`"
        );
    }
    let motion = if matches!(field.kind, LaneKind::Float) { motion } else { LaneMotion::Snap };
    Some(CustomField { field, motion })
}

/// Applies `srgb_to_linear` to the lanes of a color from `first_lane` on, except to alpha.
#[inline]
pub fn linear_lanes<const N: usize>(mut lanes: [f32; N], first_lane: usize) -> [f32; N] {
    for channel in lanes.iter_mut().take(3 - first_lane) {
        *channel = srgb_to_linear(*channel);
    }
    lanes
}

/// Calls `to_extra`, with no associated type in the result, as [`custom_lanes`] does.
#[inline(always)]
pub fn extra_value<T: ToExtra<Value = V> + ?Sized, V: ExtraValue>(value: &T) -> V {
    value.to_extra()
}

/// Describes the extra that `read` returns.
pub const fn extra_field<'a, T: ?Sized, V: ExtraValue>(
    name: &'static str,
    _read: fn(&'a T) -> V,
) -> Field {
    Field { name, width: V::WORDS, kind: V::KIND }
}

/// Writes `value` to the front of `words`, and moves past it.
#[inline(always)]
pub fn write_extra<V: ExtraValue>(value: V, words: &mut &mut [u32]) {
    let (front, rest) = std::mem::take(words).split_at_mut(V::WORDS);
    for (index, word) in front.iter_mut().enumerate() {
        *word = value.word(index);
    }
    *words = rest;
}

/// `Copy`, with an error in our words.
#[diagnostic::on_unimplemented(
    message = "a `pod` struct must be `Copy`",
    label = "add `Clone, Copy` to the derives of `{Self}`"
)]
pub trait PodStruct {
    const CHECKED: usize = 0;
}

#[diagnostic::do_not_recommend]
impl<T: Copy> PodStruct for T {}

/// Names `T` by way of a constant. If the constant has an error, uses of the type add no further errors.
pub trait After<T> {
    type Type;
}

impl<T, const CHECK: usize> After<T> for [(); CHECK] {
    type Type = T;
}

/// Copies a `pod` struct, with no error of its own if that is not `Copy`.
#[inline(always)]
pub fn copy<T: Pod>(record: &T) -> T {
    *record
}

/// A type that is, bit for bit, the part of the buffer that `Stored` describes.
///
/// Generated `Pod` impls rely on this, so it is sealed.
#[diagnostic::on_unimplemented(
    message = "this field of a `pod` struct must be `{Stored}`, not `{Self}`",
    label = "nothing converts in a `pod` struct",
    note = "change the field's type, or remove `pod` to pack the struct into a companion record"
)]
pub trait PodField<Stored>: Pod + sealed::PodField<Stored> {}

mod sealed {
    pub trait PodField<Stored> {}
}

macro_rules! pod_fields {
    ($($type:ty => $stored:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl PodField<$stored> for $type {}
        impl sealed::PodField<$stored> for $type {}
    )*};
}

pod_fields!(
    Rows2d => Rows2d, Rows3d => Rows3d, [u8; 4] => [u8; 4], f32 => f32, [f32; 1] => f32,
    [f32; 2] => [f32; 2], [f32; 3] => [f32; 3], [f32; 4] => [f32; 4]
);

/// The size of the field that `read` returns, which must be a `Stored`.
pub const fn pod_field_size<Stored, T, F: PodField<Stored>>(_read: fn(T) -> F) -> usize {
    size_of::<F>()
}

/// Stops the build unless `T` is just its fields.
pub const fn assert_no_padding<T>(field_bytes: usize) {
    assert!(size_of::<T>() == field_bytes, "the record has bytes that are not in the buffer");
}
