//! Custom data: floats, and the integers that survive every renderer.

use super::to_byte;

/// A field for `N` lanes of `#[custom]`.
///
/// ```
/// enum Team { Red, Blue }
///
/// impl mmbuf::convert::ToCustom<1> for Team {
///     type Lane = u8; // so the shader gets an `int`
///
///     fn to_custom(&self) -> [u8; 1] {
///         [match self { Team::Red => 0, Team::Blue => 1 }]
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be packed into exactly {N} of the custom data's lanes",
    label = "name the lanes that it fills; a wide integer needs `cast` or `#[extra]`, and an enum needs `from`",
    note = "a lane takes one `f32`, `f64`, `bool`, `u8` or `i8`, and an array, a vector or a tuple of one of them takes one lane each: name as many as the field has, as in `#[custom(x)]` or `#[custom(yzw)]`",
    note = "a wider integer may arrive changed: mark it `#[extra]` instead to keep up to 32 bits, or add `cast` to pack it `as f32` (exact to 2^24, but to 2048 on the Compatibility renderer)",
    note = "for an enum, derive `Clone, Copy` and put `#[custom(x, name = team, from = self.team as u8)]` on the struct, or implement `ToCustom<1>` for the enum",
    note = "for an `Option` or a nested value, put the attribute on the struct and end it with `from = EXPRESSION`",
    note = "if it is a type named here, it is from another version of glam, or from a library whose feature is off: turn on mmbuf's `glam-032`, `glam-033`, `glam-034`, `nalgebra` or `godot`, or pass an array by `from`"
)]
pub trait ToCustom<const N: usize> {
    /// What each lane holds.
    type Lane: Lane;

    /// The lanes.
    fn to_custom(&self) -> [Self::Lane; N];
}

/// A field for `N` lanes of `#[custom(cast)]`: integers that a lane may not hold exactly.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be cast into exactly {N} of the custom data's lanes",
    label = "`cast` cannot pack this",
    note = "`cast` takes one integer for each lane named, as in `#[custom(x, cast)] frame: u32`",
    note = "floats and `bool` need no `cast`",
    note = "for an `Option`, an enum or a nested value, put the attribute on the struct and end it with `from = EXPRESSION`"
)]
pub trait CastToCustom<const N: usize> {
    /// The integers `as f32`.
    fn cast_to_custom(&self) -> [f32; N];
}

forward_references!(ToCustom<N>);
forward_references!(CastToCustom<N>);

/// A value that one lane of custom data holds: `f32`, `u8`, `i8` or `bool`.
pub trait Lane: Copy + sealed::Lane {}

/// What a lane or an extra holds, which decides its type in a shader and whether it interpolates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneKind {
    /// A float.
    Float,
    /// An integer that is never negative.
    Unsigned,
    /// An integer that may be negative.
    Signed,
    /// 0 or 1.
    Bool,
}

pub(crate) mod sealed {
    pub trait Lane {
        const KIND: super::LaneKind;
        fn float(self) -> f32;
        fn byte(self) -> u8;
    }
}

macro_rules! lanes {
    ($($type:ty: $kind:ident, |$lane:ident| $float:expr, $byte:expr;)*) => {$(
        impl Lane for $type {}

        impl sealed::Lane for $type {
            const KIND: LaneKind = LaneKind::$kind;

            #[inline(always)]
            fn float(self) -> f32 {
                let $lane = self;
                $float
            }

            #[inline(always)]
            fn byte(self) -> u8 {
                let $lane = self;
                $byte
            }
        }

        #[diagnostic::do_not_recommend]
        impl<const N: usize> ToCustom<N> for [$type; N] {
            type Lane = $type;

            #[inline(always)]
            fn to_custom(&self) -> Self {
                *self
            }
        }

        forward!([] ToCustom<1> for $type as [$type; 1], |value| &[*value]);
    )*};
}

lanes! {
    f32: Float, |lane| lane, to_byte(lane);
    u8: Unsigned, |lane| lane as f32, lane;
    i8: Signed, |lane| lane as f32, lane as u8;
    // A shader divides a byte by 255, so `true` reads as 1 in either format.
    bool: Bool, |lane| lane as u8 as f32, lane as u8 * u8::MAX;
}

forward!([const N: usize] ToCustom<N> for [f64; N] as [f32; N], |values| &super::ToVector::to_vector(values));
forward!([] ToCustom<1> for f64 as f32, |value| &(*value as f32));

macro_rules! integers {
    ($($integer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<const N: usize> CastToCustom<N> for [$integer; N] {
            #[inline(always)]
            fn cast_to_custom(&self) -> [f32; N] {
                map_lanes!(self, |integer| integer as f32)
            }
        }

        forward!([] CastToCustom<1> for $integer as [$integer; 1], |value| &[*value]);
    )*};
}

integers!(i8, u8, i16, u16, i32, u32, i64, u64, i128, u128, isize, usize);
