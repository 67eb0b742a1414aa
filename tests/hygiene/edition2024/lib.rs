//! The derive in hostile surroundings, on two editions, with a renamed mmbuf as the only dependency.

#![no_implicit_prelude]
#![forbid(unsafe_code)]
#![deny(
    warnings,
    missing_docs,
    missing_debug_implementations,
    unused_qualifications,
    unused_results
)]
#![deny(trivial_casts, trivial_numeric_casts, unused_lifetimes, single_use_lifetimes)]
#![deny(clippy::pedantic, clippy::nursery)]

/// Names that generated code might lean on, each with another meaning.
#[allow(non_camel_case_types, non_upper_case_globals, missing_docs, missing_debug_implementations)]
pub mod shadows {
    macro_rules! shadow {
        ($($name:ident)*) => { $(pub struct $name;)* };
    }
    shadow!(f32 u8 u32 usize str bool Option Some None Result Default Copy Clone Debug Sized Pod Layout);
    shadow!(this transform color custom words size_of Rows3d Format Lane ExtraValue);
    pub mod core {}
    pub mod std {}
    pub mod mmbuf {}
    pub mod bytemuck {}
}

pub use shadows::*;

/// An alias, which the derive cannot see through.
pub type Float = ::core::primitive::f32;
/// Another.
pub type Byte = ::core::primitive::u8;

const fn halve(value: &[Float; 4]) -> Float {
    value[0] / 2.0
}

/// Raw identifiers, `cfg`, `with`, and other derives.
#[derive(
    ::core::fmt::Debug, ::core::clone::Clone, ::renamed::MultiMeshInstance, ::core::default::Default,
)]
#[mmbuf(crate = ::renamed)]
pub struct Everything {
    #[transform3d(position)]
    r#type: [Float; 3],
    #[transform3d(yaw)]
    #[custom(x, wrap = 2.0 * ::core::f32::consts::PI)]
    r#fn: Float,
    #[cfg(any())]
    #[transform2d]
    absent: NoSuchType,
    #[cfg_attr(not(any()), color(u8, rgb, srgb_to_linear))]
    rgb: [Byte; 3],
    #[custom(y, snap, with = halve)]
    wide: [Float; 4],
    #[custom(w, cast)]
    _frame: ::core::primitive::u32,
}

/// A struct that is its own record.
#[derive(
    ::core::fmt::Debug, ::core::clone::Clone, ::core::marker::Copy, ::renamed::MultiMeshInstance,
)]
#[mmbuf(crate = ::renamed, pod)]
#[repr(C)]
pub struct Plain(
    #[transform2d] ::renamed::Rows2d,
    #[color(u8)] [Byte; 4],
    #[custom(x)] Float,
    #[custom(yzw)] [Float; 3],
);

/// Lifetimes, types and constants as parameters, and a record with a name of its own.
#[derive(::core::fmt::Debug, ::renamed::MultiMeshInstance)]
#[mmbuf(crate = ::renamed, packed = Record, flip_y, godot = 4)]
pub struct Generic<'a, T: ::renamed::convert::ToVector<2>, const N: ::core::primitive::usize = 1>
where
    [Byte; N]: ::renamed::convert::ToCustom<1>,
{
    #[transform2d(position)]
    position: &'a T,
    #[custom(z)]
    team: [Byte; N],
}

macro_rules! declare {
    ($(#[$option:meta])* $name:ident, $attribute:meta, $field:ident: $type:ty $(, $with:path)?) => {
        /// From a macro.
        #[derive(::core::fmt::Debug, ::core::clone::Clone, ::core::marker::Copy, ::renamed::MultiMeshInstance)]
        #[mmbuf(crate = ::renamed)]
        $(#[$option])*
        pub struct $name {
            #[$attribute]
            $field: $type,
            $(#[custom(x, with = $with)] data: [Float; 4],)?
        }
    };
}

declare!(r#Declared, transform2d(direction), velocity: [Float; 2], halve);
declare!(#[mmbuf(pod)] #[repr(C)] DeclaredPod, transform3d, rows: ::renamed::Rows3d);

/// Every value from an expression, on an enum with a lifetime and a type as parameters.
#[derive(::core::fmt::Debug, ::renamed::MultiMeshInstance)]
#[mmbuf(crate = ::renamed)]
#[transform3d(position, from = match self { Self::At(at, _) => at })]
#[transform3d(up, from = [0, 1, 0])]
#[transform3d(yaw, from = 0.0)]
#[color(gb, srgb_to_linear, from = [0.0; 2])]
#[color(r, from = 0.5)]
#[custom(x, name = r#type, with = halve, from = [5.0; 4])]
#[custom(y, cast, from = 7_u64)]
#[extra(name = tag, from = match self { Self::At(_, tag) => tag })]
pub enum Computed<'a, T: ::renamed::convert::ToExtra> {
    /// A place and a tag.
    At(&'a [Float; 3], T),
}

macro_rules! declare_from {
    ($name:ident, $value:expr) => {
        /// From a macro, with a `self` from each side of it.
        #[derive(::core::fmt::Debug, ::renamed::MultiMeshInstance)]
        #[mmbuf(crate = ::renamed)]
        #[transform2d(scale, from = self.0)]
        #[custom(x, from = $value * self.0)]
        pub struct $name(#[extra] Float);
    };
}

declare_from!(DeclaredFrom, self.0 + 1.0);

/// Derives on a private struct inside a function, and never reads the record's fields.
#[must_use]
pub fn stride_inside_a_function() -> ::core::primitive::usize {
    #[derive(::renamed::MultiMeshInstance)]
    #[mmbuf(crate = ::renamed)]
    struct Local<'a>(#[transform3d(scale)] Float, #[custom(x)] &'a Byte);

    ::renamed::as_floats(&::renamed::pack(&[Local(2.0, &1)])).len()
}

#[cfg(test)]
#[::core::prelude::v1::test]
fn the_records_are_right() {
    use ::renamed::MultiMeshInstance;

    let everything = Everything {
        r#type: [1.0, 2.0, 3.0],
        r#fn: 0.0,
        rgb: [255, 0, 0],
        wide: [3.0; 4],
        _frame: 9,
    };
    let record: EverythingPacked = everything.pack();
    ::core::assert_eq!((record.color, record.custom), ([255, 0, 0, 255], [0.0, 1.5, 0.0, 9.0]));
    let record: Record = Generic { position: &[1, 2], team: [3] }.pack();
    ::core::assert_eq!(
        (record.transform.origin(), record.custom),
        ([1.0, 2.0], [0.0, 0.0, 3.0, 0.0])
    );
    let record = Computed::At(&[1.0; 3], true).pack();
    ::core::assert_eq!((record.color, record.custom), ([0.5, 0.0, 0.0, 1.0], [2.5, 7.0, 0.0, 0.0]));
    ::core::assert_eq!(DeclaredFrom(2.0).pack().custom[..1], [6.0]);
    ::core::assert_eq!(
        [Plain::STRIDE, DeclaredPacked::STRIDE, DeclaredPod::STRIDE, stride_inside_a_function()],
        [13, 12, 12, 16]
    );
}
