//! nalgebra's types.

use ::nalgebra::*;

use super::*;
use crate::layout::{Rows2d, Rows3d};

/// Vectors of any size convert as their arrays do, and so do points, translations and scales.
macro_rules! vectors {
    ($($number:ty),* => $custom:ident) => {$(
        forward!([const N: usize] ToVector<N> for SVector<$number, N> as [$number; N], |v| &v.data.0[0]);
        forward!([const N: usize] ToScale<N> for SVector<$number, N> as [$number; N], |v| &v.data.0[0]);
        forward!([const N: usize] $custom<N> for SVector<$number, N> as [$number; N], |v| &v.data.0[0]);
        forward!([const N: usize] ToVector<N> for Point<$number, N> as SVector<$number, N>, |p| &p.coords);
        forward!([const N: usize] $custom<N> for Point<$number, N> as SVector<$number, N>, |p| &p.coords);
        forward!([const N: usize] ToVector<N> for Translation<$number, N> as SVector<$number, N>, |t| &t.vector);
        forward!([const N: usize] ToScale<N> for Scale<$number, N> as SVector<$number, N>, |s| &s.vector);
    )*};
}

vectors!(f32, f64, u8, i8 => ToCustom);
vectors!(i16, u16, i32, u32, i64, u64 => CastToCustom);

macro_rules! colors {
    ($($number:ty),*) => {$(
        forward!([const N: usize] ToColor<N> for SVector<$number, N> as [$number; N], |v| &v.data.0[0]);
        like_array!(Vector3<$number> as [$number; 3], |v| v.data.0[0] => ToColor<4>);
    )*};
}

colors!(f32, f64, u8);

macro_rules! extras {
    ($($number:ty),*) => {$(
        extras!($number: 2 3 4);
    )*};
    ($number:ty: $($n:literal)*) => {$(
        like_array!(SVector<$number, $n> as [$number; $n], |v| v.data.0[0] => ToExtra);
        like_array!(Point<$number, $n> as [$number; $n], |p| p.coords.data.0[0] => ToExtra);
    )*};
}

extras!(f32, u8, i8, u16, i16, u32, i32, bool);
like_array!(Quaternion<f32> as [f32; 4], |q| q.coords.data.0[0] => ToExtra);
like_array!(UnitQuaternion<f32> as [f32; 4], |q| q.coords.data.0[0] => ToExtra);

macro_rules! geometry {
    ($($float:ty),*) => {$(
        forward!([const N: usize] ToVector<N> for Unit<SVector<$float, N>> as SVector<$float, N>, |v| v.as_ref());
        like_array!(Quaternion<$float> as [$float; 4], |q| q.coords.data.0[0] => ToQuaternion, ToCustom<4>);
        like_array!(UnitQuaternion<$float> as [$float; 4], |q| q.coords.data.0[0] => ToQuaternion, ToCustom<4>);
        forward!([] ToQuaternion for Rotation3<$float> as UnitQuaternion<$float>, |r| &(*r).into());
        forward!([] ToAngle for UnitComplex<$float> as $float, |r| &r.angle());
        forward!([] ToAngle for Rotation2<$float> as $float, |r| &r.angle());
        like_axes!(Matrix3<$float>, |m| m.data.0);
        like_axes!(Rotation3<$float>, |r| r.matrix().data.0);

        like_rows!(ToTransform3d: Matrix4<$float> as Rows3d, |m| {
            let [a, b, c, _] = m.transpose().data.0;
            Rows3d([narrow!(a), narrow!(b), narrow!(c)])
        }, |rows| {
            let [a, b, c] = rows.0;
            Matrix4::from([a, b, c, [0., 0., 0., 1.]]).transpose().cast()
        });
        like_rows!(ToTransform2d: Matrix3<$float> as Rows2d, |m| {
            Rows2d([narrow!([m.m11, m.m12, 0., m.m13]), narrow!([m.m21, m.m22, 0., m.m23])])
        }, |rows| {
            let [a, b] = rows.0;
            Matrix3::new(a[0], a[1], a[3], b[0], b[1], b[3], 0., 0., 1.).cast()
        });
        instances!(ToTransform3d: Matrix4<$float>);
        homogeneous!(ToTransform3d as Matrix4<$float>: Isometry3<$float>, IsometryMatrix3<$float>,
            Similarity3<$float>, SimilarityMatrix3<$float>, Affine3<$float>);
        homogeneous!(ToTransform2d as Matrix3<$float>: Isometry2<$float>, IsometryMatrix2<$float>,
            Similarity2<$float>, SimilarityMatrix2<$float>, Affine2<$float>);
    )*};
}

macro_rules! homogeneous {
    ($trait:ident as $matrix:ty: $($type:ty),*) => {
        $(forward!([] $trait for $type as $matrix, |t| &t.to_homogeneous());)*
        instances!($trait: $($type),*);
    };
}

geometry!(f32, f64);
