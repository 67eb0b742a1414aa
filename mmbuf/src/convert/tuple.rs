//! Tuples of two to four like numbers, which convert as their arrays do.

use super::*;

macro_rules! tuples {
    ($($number:ty),* => $traits:tt) => {$(
        tuples!(@each $number, $traits);
    )*};
    (@each $n:ty, [$($trait:ident),*]) => {$(
        forward!([] $trait<2> for ($n, $n) as [$n; 2], |tuple| &(*tuple).into());
        forward!([] $trait<3> for ($n, $n, $n) as [$n; 3], |tuple| &(*tuple).into());
        forward!([] $trait<4> for ($n, $n, $n, $n) as [$n; 4], |tuple| &(*tuple).into());
    )*};
}

tuples!(f32, f64, i8, u8, i16, u16, i32, u32, i64, u64, isize, usize => [ToVector, ToScale]);
tuples!(f32, f64, u8 => [ToColor]);
tuples!(f32, f64, u8, i8, bool => [ToCustom]);
tuples!(i8, u8, i16, u16, i32, u32, i64, u64, isize, usize => [CastToCustom]);

macro_rules! extras {
    ($($n:ty),*) => {$(
        like_array!(($n, $n) as [$n; 2], |tuple| (*tuple).into() => ToExtra);
        like_array!(($n, $n, $n) as [$n; 3], |tuple| (*tuple).into() => ToExtra);
        like_array!(($n, $n, $n, $n) as [$n; 4], |tuple| (*tuple).into() => ToExtra);
    )*};
}

extras!(f32, i8, u8, i16, u16, i32, u32, bool);

like_array!((f32, f32, f32) as [f32; 3], |rgb| (*rgb).into() => ToColor<4>);
like_array!((f64, f64, f64) as [f64; 3], |rgb| (*rgb).into() => ToColor<4>);
like_array!((u8, u8, u8) as [u8; 3], |rgb| (*rgb).into() => ToColor<4>);
like_array!((f32, f32, f32, f32) as [f32; 4], |xyzw| (*xyzw).into() => ToQuaternion);
like_array!((f64, f64, f64, f64) as [f64; 4], |xyzw| (*xyzw).into() => ToQuaternion);
