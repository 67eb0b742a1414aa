//! Reads a color for generated code, with two rules that [`ToColor`] itself cannot have without
//! breaking the inference of its other callers.

use std::marker::PhantomData;
use std::ops::Deref;

use crate::convert::ToColor;

explaining_colors! {
    /// [`ToColor`], but an integer literal with no suffix is an error rather than a byte. As a byte, the
    /// `1` in `from = [1, 0, 0, 1]` would be all but black.
    pub trait ColorValue<const N: usize> {
        fn to_color(&self) -> [f32; N];

        fn to_color_bytes(&self) -> [u8; N];
    }
}

#[diagnostic::do_not_recommend]
impl<T: ToColor<N> + ?Sized, const N: usize> ColorValue<N> for T {
    #[inline(always)]
    fn to_color(&self) -> [f32; N] {
        ToColor::to_color(self)
    }

    #[inline(always)]
    fn to_color_bytes(&self) -> [u8; N] {
        ToColor::to_color_bytes(self)
    }
}

/// With impls for a second integer type, the compiler cannot choose `u8` for a bare literal.
macro_rules! ambiguous {
    ($($type:ty),*) => {$(
        ambiguous!(@impl $type);
        ambiguous!(@impl &$type);
    )*};
    (@impl $type:ty) => {
        #[diagnostic::do_not_recommend]
        impl<const N: usize> ColorValue<N> for $type {
            fn to_color(&self) -> [f32; N] {
                const { panic!("a color is made of floats or `u8`s") }
            }

            fn to_color_bytes(&self) -> [u8; N] {
                const { panic!("a color is made of floats or `u8`s") }
            }
        }
    };
}

ambiguous!(i128, [i128; 1], [i128; 2], [i128; 3], [i128; 4]);
ambiguous!((i128, i128), (i128, i128, i128), (i128, i128, i128, i128));

/// How many lanes to read of a value for `rgb`.
#[derive(Clone, Copy)]
pub struct Lanes<const N: usize>;

/// Generated code calls `lanes` on the result. Three types have that method, each derefs to the
/// next, and the compiler picks the first whose bound the value meets.
pub fn rgb_of<T: ?Sized>(_value: &T) -> OfThree<T> {
    OfThree(OfFour(PhantomData))
}

pub struct OfThree<T: ?Sized>(OfFour<T>);

pub struct OfFour<T: ?Sized>(PhantomData<T>);

/// For a value that is no color. It has three lanes, so that the error asks for three.
pub struct OfNeither;

impl<T: ColorValue<3> + ?Sized> OfThree<T> {
    pub fn lanes(&self) -> Lanes<3> {
        Lanes
    }
}

impl<T: ColorValue<4> + ?Sized> OfFour<T> {
    pub fn lanes(&self) -> Lanes<4> {
        Lanes
    }
}

impl OfNeither {
    pub fn lanes(&self) -> Lanes<3> {
        Lanes
    }
}

impl<T: ?Sized> Deref for OfThree<T> {
    type Target = OfFour<T>;

    fn deref(&self) -> &OfFour<T> {
        &self.0
    }
}

impl<T: ?Sized> Deref for OfFour<T> {
    type Target = OfNeither;

    fn deref(&self) -> &OfNeither {
        &OfNeither
    }
}

impl<const N: usize> Lanes<N> {
    #[inline(always)]
    pub fn to_color(self, value: &(impl ColorValue<N> + ?Sized)) -> [f32; 3] {
        let lanes = value.to_color();
        [lanes[0], lanes[1], lanes[2]]
    }

    #[inline(always)]
    pub fn to_color_bytes(self, value: &(impl ColorValue<N> + ?Sized)) -> [u8; 3] {
        let lanes = value.to_color_bytes();
        [lanes[0], lanes[1], lanes[2]]
    }
}
