//! Each glam version's types pack as the plain arrays do.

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
