//! Extras: values that reach a shader with all of their bits.

use super::custom::LaneKind;

/// A value for `#[extra]`.
///
/// ```
/// struct Id(u64);
///
/// impl mmbuf::convert::ToExtra for Id {
///     type Value = [u32; 2]; // so the shader gets a `uvec2`
///
///     fn to_extra(&self) -> [u32; 2] {
///         [self.0 as u32, (self.0 >> 32) as u32]
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an extra",
    label = "`#[extra]` cannot pack this",
    note = "an extra is an `f32`, a `bool` or an integer of up to 32 bits, or an array or vector of up to four of them",
    note = "for a 64-bit number, an `Option` or an enum, put the attribute on the struct and compute the value, as in `#[extra(name = id, from = self.id as u32)]`",
    note = "if it is a type named here, it is from another version of glam, or from a library whose feature is off: turn on mmbuf's `glam-032`, `glam-033`, `glam-034`, `nalgebra` or `godot`, or pass an array by `from`"
)]
pub trait ToExtra {
    /// What the shader gets.
    type Value: ExtraValue;

    /// The value.
    fn to_extra(&self) -> Self::Value;
}

forward_references!(ToExtra);

/// What a shader can get as an extra: an `f32`, a `bool` or an integer of up to 32 bits, or an
/// array of one to four of them.
pub trait ExtraValue: Copy + sealed::ExtraValue {}

pub(crate) mod sealed {
    pub trait ExtraValue {
        const KIND: super::LaneKind;
        const WORDS: usize;
        /// The bits of the component at `index`.
        fn word(&self, index: usize) -> u32;
    }
}

macro_rules! value {
    ($type:ty: $kind:ident, $words:literal, |$value:ident, $index:pat_param| $word:expr) => {
        impl ExtraValue for $type {}

        impl sealed::ExtraValue for $type {
            const KIND: LaneKind = LaneKind::$kind;
            const WORDS: usize = $words;

            #[inline(always)]
            fn word(&self, $index: usize) -> u32 {
                let $value = *self;
                $word
            }
        }

        #[diagnostic::do_not_recommend]
        impl ToExtra for $type {
            type Value = Self;

            #[inline(always)]
            fn to_extra(&self) -> Self {
                *self
            }
        }
    };
}

macro_rules! scalars {
    ($($($type:ty),*: $kind:ident, |$value:ident| $word:expr;)*) => {$($(
        value!($type: $kind, 1, |$value, _| $word);
        value!([$type; 1]: $kind, 1, |array, index| array[index].word(0));
        value!([$type; 2]: $kind, 2, |array, index| array[index].word(0));
        value!([$type; 3]: $kind, 3, |array, index| array[index].word(0));
        value!([$type; 4]: $kind, 4, |array, index| array[index].word(0));
    )*)*};
}

scalars! {
    f32: Float, |value| value.to_bits();
    u32: Unsigned, |value| value;
    u8, u16: Unsigned, |value| value.into();
    i8, i16, i32: Signed, |value| value as u32;
    bool: Bool, |value| value.into();
}
