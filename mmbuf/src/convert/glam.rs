//! glam's types, for each version that is turned on.

macro_rules! version {
    ($feature:literal, $glam:ident) => {
        #[cfg(feature = $feature)]
        mod $glam {
            use ::$glam::*;

            use crate::convert::*;
            use crate::layout::{Rows2d, Rows3d};

            vectors!(f32: Vec2, Vec3, Vec4 => ToCustom, ToColor; ToExtra);
            vectors!(f64: DVec2, DVec3, DVec4 => ToCustom, ToColor);
            vectors!(u8: U8Vec2, U8Vec3, U8Vec4 => ToCustom, ToColor; ToExtra);
            vectors!(i8: I8Vec2, I8Vec3, I8Vec4 => ToCustom; ToExtra);
            vectors!(i16: I16Vec2, I16Vec3, I16Vec4 => CastToCustom; ToExtra);
            vectors!(u16: U16Vec2, U16Vec3, U16Vec4 => CastToCustom; ToExtra);
            vectors!(i32: IVec2, IVec3, IVec4 => CastToCustom; ToExtra);
            vectors!(u32: UVec2, UVec3, UVec4 => CastToCustom; ToExtra);
            vectors!(i64: I64Vec2, I64Vec3, I64Vec4 => CastToCustom);
            vectors!(u64: U64Vec2, U64Vec3, U64Vec4 => CastToCustom);
            like_array!(Vec3A as [f32; 3], |v| [v.x, v.y, v.z]
                => ToVector<3>, ToScale<3>, ToCustom<3>, ToColor<3>, ToColor<4>, ToExtra);
            like_array!(Quat as [f32; 4], |q| q.to_array() => ToQuaternion, ToCustom<4>, ToExtra);
            like_array!(DQuat as [f64; 4], |q| q.to_array() => ToQuaternion, ToCustom<4>);
            like_array!(BVec2 as [bool; 2], |v| [v.x, v.y] => ToCustom<2>, ToExtra);
            like_array!(BVec3 as [bool; 3], |v| [v.x, v.y, v.z] => ToCustom<3>, ToExtra);
            like_array!(BVec4 as [bool; 4], |v| [v.x, v.y, v.z, v.w] => ToCustom<4>, ToExtra);

            like_axes!(Mat3, |m| [m.x_axis, m.y_axis, m.z_axis]);
            like_axes!(Mat3A, |m| [m.x_axis, m.y_axis, m.z_axis]);
            like_axes!(DMat3, |m| [m.x_axis, m.y_axis, m.z_axis]);
            transform3d!(Affine3A, |t| Mat4::from(t), |a| a);
            transform3d!(Affine3, |t| Mat4::from(t), |a| a.into());
            transform3d!(Mat4, |t| t, |a| a.into());
            transform3d!(DAffine3, |t| DMat4::from(t), |a| a.as_daffine3());
            transform3d!(DMat4, |t| t, |a| a.as_daffine3().into());
            transform2d!(Affine2, |a| a);
            transform2d!(Mat3, |a| a.into());
            transform2d!(Mat3A, |a| a.into());
            transform2d!(DAffine2, |a| a.as_daffine2());
            transform2d!(DMat3, |a| a.as_daffine2().into());
            instances!(ToTransform3d: Affine3A, Affine3, Mat4, DAffine3, DMat4);
            instances!(ToTransform2d: Affine2, DAffine2);
        }
    };
}

macro_rules! vectors {
    ($number:ty: $two:ty, $three:ty, $four:ty => $custom:ident $(, $color:ident)? $(; $extra:ident)?) => {
        like_array!($two as [$number; 2], |v| [v.x, v.y]
            => ToVector<2>, ToScale<2>, $custom<2> $(, $color<2>)? $(, $extra)?);
        like_array!($three as [$number; 3], |v| [v.x, v.y, v.z]
            => ToVector<3>, ToScale<3>, $custom<3> $(, $color<3>, $color<4>)? $(, $extra)?);
        like_array!($four as [$number; 4], |v| v.to_array() => $custom<4> $(, $color<4>)? $(, $extra)?);
    };
}

macro_rules! transform3d {
    ($type:ty, |$t:ident| $matrix:expr, |$affine:ident| $from_affine:expr) => {
        like_rows!(ToTransform3d: $type as Rows3d, |$t| {
            let [a, b, c, _] = $matrix.transpose().to_cols_array_2d();
            Rows3d([narrow!(a), narrow!(b), narrow!(c)])
        }, |rows| {
            let [x, y, z] = rows.axes();
            let $affine = Affine3A::from_cols_array_2d(&[x, y, z, rows.origin()]);
            $from_affine
        });
    };
}

macro_rules! transform2d {
    ($type:ty, |$affine:ident| $from_affine:expr) => {
        like_rows!(ToTransform2d: $type as Rows2d, |t| {
            let (x, y, origin) = (t.x_axis, t.y_axis, t.z_axis);
            Rows2d([narrow!([x.x, y.x, 0., origin.x]), narrow!([x.y, y.y, 0., origin.y])])
        }, |rows| {
            let [x, y] = rows.axes();
            let $affine = Affine2::from_cols_array_2d(&[x, y, rows.origin()]);
            $from_affine
        });
    };
}

version!("glam-032", glam_032);
version!("glam-033", glam_033);
version!("glam-034", glam_034);
