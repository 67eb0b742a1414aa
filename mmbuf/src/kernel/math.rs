//! The operations that formulas are written in, for one instance or for a SIMD vector of them.
//!
//! Each is exactly rounded, so a formula gives the same bits at every width. Fused multiply-add
//! and approximate reciprocals would break that.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;

use super::transpose::{self, Rows};

/// A way to compute on `WIDTH` instances at once.
pub(crate) trait Math: Copy {
    /// One float of each instance.
    type F: Copy
        + Add<Output = Self::F>
        + Sub<Output = Self::F>
        + Mul<Output = Self::F>
        + Div<Output = Self::F>
        + Neg<Output = Self::F>
        + Add<f32, Output = Self::F>
        + Sub<f32, Output = Self::F>
        + Mul<f32, Output = Self::F>;
    type Mask: Copy;
    const WIDTH: usize;

    fn splat(self, value: f32) -> Self::F;
    /// The floats of a value. [`element_of`](Self::element_of) says which instance has which.
    fn each(self, value: &mut Self::F) -> &mut [f32];
    fn abs(self, value: Self::F) -> Self::F;
    fn sqrt(self, value: Self::F) -> Self::F;
    /// Either argument if one is NaN.
    fn min(self, a: Self::F, b: Self::F) -> Self::F;
    /// Either argument if one is NaN.
    fn max(self, a: Self::F, b: Self::F) -> Self::F;
    fn least(self, value: Self::F) -> f32;
    fn greatest(self, value: Self::F) -> f32;
    fn less(self, a: Self::F, b: Self::F) -> Self::Mask;
    fn any(self, mask: Self::Mask) -> bool;
    fn all(self, mask: Self::Mask) -> bool;
    /// A bit for each element, in the order of [`each`](Self::each).
    fn bits(self, mask: Self::Mask) -> u64;
    fn select(self, mask: Self::Mask, yes: Self::F, no: Self::F) -> Self::F;
    /// The number that the bits of `value` spell as an `i32`.
    fn bits_as_number(self, value: Self::F) -> Self::F;
    /// The inverse of `bits_as_number`, for numbers that fit an `i32`.
    fn number_as_bits(self, value: Self::F) -> Self::F;

    /// Gathers rows from each instance, calling `read` once for each in order.
    fn load<const N: usize>(self, read: impl FnMut(usize) -> Rows<f32, N>) -> Rows<Self::F, N>;
    /// The place in [`each`](Self::each) of the instance that `load` reads at `index`.
    #[inline(always)]
    fn element_of(index: usize) -> usize {
        transpose::element_of(Self::WIDTH, index)
    }
    /// The inverse of `load`.
    fn store<const N: usize>(self, rows: Rows<Self::F, N>, write: impl FnMut(usize, Rows<f32, N>));
}

/// One instance at a time.
#[derive(Clone, Copy)]
pub(crate) struct Scalar;

/// Defines small methods that must inline, or they would lose the caller's target features.
macro_rules! inlined {
    ($(fn $name:ident $arguments:tt -> $output:ty $body:block)*) => {
        $(#[inline(always)] fn $name $arguments -> $output $body)*
    };
}

impl Math for Scalar {
    type F = f32;
    type Mask = bool;
    const WIDTH: usize = 1;

    inlined! {
        fn splat(self, value: f32) -> f32 { value }
        fn each(self, value: &mut f32) -> &mut [f32] { std::slice::from_mut(value) }
        fn abs(self, value: f32) -> f32 { value.abs() }
        fn sqrt(self, value: f32) -> f32 { value.sqrt() }
        fn min(self, a: f32, b: f32) -> f32 { if a < b { a } else { b } }
        fn max(self, a: f32, b: f32) -> f32 { if a > b { a } else { b } }
        fn least(self, value: f32) -> f32 { value }
        fn greatest(self, value: f32) -> f32 { value }
        fn less(self, a: f32, b: f32) -> bool { a < b }
        fn any(self, mask: bool) -> bool { mask }
        fn all(self, mask: bool) -> bool { mask }
        fn bits(self, mask: bool) -> u64 { mask.into() }
        fn select(self, mask: bool, yes: f32, no: f32) -> f32 { if mask { yes } else { no } }
        fn bits_as_number(self, value: f32) -> f32 { value.to_bits() as i32 as f32 }
        fn number_as_bits(self, value: f32) -> f32 { f32::from_bits(value as i32 as u32) }
    }

    #[inline(always)]
    fn load<const N: usize>(self, mut read: impl FnMut(usize) -> Rows<f32, N>) -> Rows<f32, N> {
        read(0)
    }

    #[inline(always)]
    fn store<const N: usize>(self, rows: Rows<f32, N>, mut write: impl FnMut(usize, Rows<f32, N>)) {
        write(0, rows);
    }
}

impl<S: Simd> Math for S {
    type F = S::f32s;
    type Mask = S::mask32s;
    const WIDTH: usize = S::f32s::LEN;

    inlined! {
        fn splat(self, value: f32) -> S::f32s { S::f32s::splat(self, value) }
        fn each(self, value: &mut S::f32s) -> &mut [f32] { value.as_mut_slice() }
        fn abs(self, value: S::f32s) -> S::f32s { value.abs() }
        fn sqrt(self, value: S::f32s) -> S::f32s { value.sqrt() }
        fn min(self, a: S::f32s, b: S::f32s) -> S::f32s { a.min(b) }
        fn max(self, a: S::f32s, b: S::f32s) -> S::f32s { a.max(b) }
        fn least(self, value: S::f32s) -> f32 { value.reduce_min() }
        fn greatest(self, value: S::f32s) -> f32 { value.reduce_max() }
        fn less(self, a: S::f32s, b: S::f32s) -> S::mask32s { a.simd_lt(b) }
        fn any(self, mask: S::mask32s) -> bool { mask.any_true() }
        fn all(self, mask: S::mask32s) -> bool { mask.all_true() }
        fn bits(self, mask: S::mask32s) -> u64 { mask.to_bitmask() }
        fn select(self, mask: S::mask32s, yes: S::f32s, no: S::f32s) -> S::f32s { mask.select(yes, no) }
        fn bits_as_number(self, value: S::f32s) -> S::f32s { value.bitcast::<S::i32s>().to_float() }
        fn number_as_bits(self, value: S::f32s) -> S::f32s { value.to_int::<S::i32s>().bitcast() }
    }

    #[inline(always)]
    fn load<const N: usize>(self, read: impl FnMut(usize) -> Rows<f32, N>) -> Rows<S::f32s, N> {
        transpose::load(self, read)
    }

    #[inline(always)]
    fn store<const N: usize>(self, rows: Rows<S::f32s, N>, write: impl FnMut(usize, Rows<f32, N>)) {
        transpose::store(self, rows, write);
    }
}
