//! Each math library's types pack as the plain arrays do.

macro_rules! version {
    ($test:ident, $glam:ident) => {
        #[test]
        fn $test() {
            use mmbuf::{Rows2d, Rows3d};
            use $glam::*;

            macro_rules! whole {
                ($attribute:ident, $rows:expr, $type:ty, $value:expr) => {
                    let value: $type = $value.into();
                    assert_eq!(
                        record!(
                            #[$attribute]
                            $type = value
                        )
                        .transform,
                        $rows
                    );
                    assert_eq!(<$type>::from($rows), value);
                    assert_eq!($rows, value.into());
                };
            }
            let (axes, origin) = ([[1., 2., 3.], [4., 5., 6.], [7., 8., 9.]], [10., 11., 12.]);
            let mut rows = Rows3d::from_axes(axes[0], axes[1], axes[2], [0.; 3]);
            rows.set_origin(origin);
            let affine = Affine3A::from_cols_array_2d(&[axes[0], axes[1], axes[2], origin]);
            whole!(transform3d, rows, Affine3A, affine);
            whole!(transform3d, rows, Affine3, affine);
            whole!(transform3d, rows, Mat4, affine);
            whole!(transform3d, rows, DAffine3, affine.as_daffine3());
            whole!(transform3d, rows, DMat4, affine.as_daffine3());
            let matrix = Mat3::from_cols_array_2d(&axes);
            assert_eq!(record! { #[transform3d(basis)] Mat3 = matrix }.transform.axes(), axes);
            assert_eq!(
                record! { #[transform3d(basis)] DMat3 = matrix.as_dmat3() }.transform.axes(),
                axes
            );
            let rows = Rows2d::from_axes([1., 2.], [3., 4.], [5., 6.]);
            let affine = Affine2::from_cols_array(&[1., 2., 3., 4., 5., 6.]);
            whole!(transform2d, rows, Affine2, affine);
            whole!(transform2d, rows, Mat3, affine);
            whole!(transform2d, rows, Mat3A, affine);
            whole!(transform2d, rows, DAffine2, affine.as_daffine2());
            whole!(transform2d, rows, DMat3, affine.as_daffine2());

            assert_eq!(
                floats!(
                    #[transform3d(position)]
                    I64Vec3 = i64vec3(1, -2, 3),
                    #[transform3d(rotation)]
                    DQuat = dquat(1., 2., 3., 4.),
                    #[transform3d(scale)]
                    Vec3A = vec3a(4., 5., 6.),
                    #[color]
                    U8Vec3 = u8vec3(1, 2, 3),
                    #[custom]
                    Quat = quat(1., 2., 3., 4.)
                ),
                floats!(
                    #[transform3d(position)]
                    [f32; 3] = [1., -2., 3.],
                    #[transform3d(rotation)]
                    [f32; 4] = [1., 2., 3., 4.],
                    #[transform3d(scale)]
                    [u8; 3] = [4, 5, 6],
                    #[color]
                    [u8; 4] = [1, 2, 3, 255],
                    #[custom]
                    [i8; 4] = [1, 2, 3, 4]
                ),
            );
            assert_eq!(
                floats!(
                    #[transform2d(position)]
                    UVec2 = uvec2(1, 2),
                    #[transform2d(direction)]
                    DVec2 = dvec2(3., 4.),
                    #[transform2d(scale)]
                    Vec2 = vec2(5., 5.),
                    #[color]
                    DVec4 = dvec4(1., 2., 3., 4.),
                    #[custom(yzw, cast)]
                    U16Vec3 = u16vec3(1, 2, 3)
                ),
                floats!(
                    #[transform2d(position)]
                    [f32; 2] = [1., 2.],
                    #[transform2d(direction)]
                    [i32; 2] = [3, 4],
                    #[transform2d(scale)]
                    u8 = 5,
                    #[color]
                    [f32; 4] = [1., 2., 3., 4.],
                    #[custom]
                    [f32; 4] = [0., 1., 2., 3.]
                ),
            );
        }
    };
}

version!(version_032, glam_032);
version!(version_033, glam_033);
version!(version_034, glam);

macro_rules! nalgebra {
    ($test:ident, $float:ty) => {
        #[test]
        fn $test() {
            use mmbuf::{Rows2d, Rows3d};
            use nalgebra::*;

            use crate::assert_close;

            type F = $float;
            macro_rules! close {
                ($attribute:meta, $type:ty, $value:expr, $expected:expr) => {
                    assert_close(&floats! { #[$attribute] $type = $value }, &$expected, 1e-6)
                };
            }

            let turn = UnitQuaternion::<F>::from_quaternion(Quaternion::new(4., 1., 2., 3.));
            let turned = floats! { #[transform3d(rotation)] [f32; 4] = [1., 2., 3., 4.] };
            close!(transform3d(rotation), UnitQuaternion<F>, turn, turned);
            close!(transform3d(rotation), Quaternion<F>, *turn * 3., turned);
            close!(transform3d(rotation), Rotation3<F>, turn.into(), turned);
            close!(transform3d(basis), Rotation3<F>, turn.into(), turned);
            close!(transform3d(basis), Matrix3<F>, turn.to_rotation_matrix().into(), turned);
            close!(transform3d, Isometry3<F>, convert(turn), turned);
            close!(transform3d, IsometryMatrix3<F>, convert(turn), turned);

            let similarity = Similarity3::from_parts([5., 6., 7.].into(), turn, 2.);
            let placed = floats! {
                #[transform3d(position)] Point3<F> = Point3::new(5., 6., 7.),
                #[transform3d(rotation)] [f32; 4] = [1., 2., 3., 4.],
                #[transform3d(scale)] Vector3<i32> = Vector3::repeat(2)
            };
            close!(transform3d, Similarity3<F>, similarity, placed);
            close!(transform3d, Affine3<F>, convert(similarity), placed);
            let rows = Rows3d::from_axes([1., 2., 3.], [4., 5., 6.], [7., 8., 9.], [10., 11., 12.]);
            let matrix = Matrix4::<F>::from(rows);
            assert_eq!((matrix.m12, matrix.m34, matrix.m44, matrix.into()), (4., 12., 1., rows));

            let turned = floats! { #[transform2d(rotation)] f32 = 2. };
            close!(transform2d(rotation), UnitComplex<F>, UnitComplex::new(2.), turned);
            close!(transform2d(rotation), Rotation2<F>, Rotation2::new(2.), turned);
            close!(
                transform2d(direction),
                UnitVector2<F>,
                Rotation2::new(2.) * Vector2::x_axis(),
                turned
            );
            close!(transform2d, Isometry2<F>, Isometry2::rotation(2.), turned);
            let placed = floats! {
                #[transform2d(position)] Translation2<F> = Translation2::new(5., 6.),
                #[transform2d(rotation)] f32 = 2.,
                #[transform2d(scale)] Scale2<F> = Scale2::new(3., 3.)
            };
            close!(
                transform2d,
                Similarity2<F>,
                Similarity2::new(Vector2::new(5., 6.), 2., 3.),
                placed
            );
            let rows = Rows2d::from_axes([1., 2.], [3., 4.], [5., 6.]);
            let matrix = Matrix3::<F>::from(rows);
            assert_eq!((matrix.m12, matrix.m23, matrix.m33, matrix.into()), (3., 6., 1., rows));

            let record = data! {
                #[color] Vector3<F> = Vector3::new(1., 2., 3.),
                #[custom(xy)] Vector2<F> = Vector2::new(4., 5.),
                #[custom(zw, cast)] Point2<u32> = Point2::new(6, 7)
            };
            assert_eq!((record.color, record.custom), ([1., 2., 3., 1.], [4., 5., 6., 7.]));
        }
    };
}

nalgebra!(nalgebra_f32, f32);
nalgebra!(nalgebra_f64, f64);
