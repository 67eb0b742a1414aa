//! Transforms at the edges of what floats hold.

use glam::{Affine3A, DQuat, DVec3, Mat3A, Quat, Vec3, Vec3A};
use mmbuf::{Rows2d, Rows3d};

use crate::{assert_close, random};

#[test]
fn a_zero_turn_is_no_rotation() {
    assert_eq!(
        record!(
            #[transform3d(rotation)]
            [f32; 4] = [0.; 4]
        )
        .transform,
        Rows3d::IDENTITY
    );
    assert_eq!(
        record!(
            #[transform3d(rotation)]
            [f64; 4] = [0.; 4]
        )
        .transform,
        Rows3d::IDENTITY
    );
    assert_eq!(
        record!(
            #[transform3d(direction)]
            [f32; 3] = [0., -0., 0.]
        )
        .transform,
        Rows3d::IDENTITY
    );
    assert_eq!(
        record!(
            #[transform3d(euler)]
            [f32; 3] = [0.; 3]
        )
        .transform,
        Rows3d::IDENTITY
    );
    assert_eq!(
        record!(
            #[transform2d(direction)]
            [f32; 2] = [-0., 0.]
        )
        .transform,
        Rows2d::IDENTITY
    );
    assert_eq!(
        record!(
            #[transform2d(rotation)]
            f32 = 0.
        )
        .transform,
        Rows2d::IDENTITY
    );
}

#[test]
fn length_does_not_matter_to_quaternions_or_directions() {
    let quaternion = [1., -2., 3., 4.];
    let rotation = mmbuf::as_floats(&[Rows3d::from(Affine3A::from_quat(
        Quat::from_array(quaternion).normalize(),
    ))])
    .to_vec();
    let facing = floats!(
        #[transform3d(direction)]
        Vec3 = Vec3::new(1., -2., 3.).normalize()
    );
    let flat = [0.6, 0.8, 0., 0., -0.8, 0.6, 0., 0.];
    for exponent in -149..=125 {
        let size = 2_f64.powi(exponent) as f32;
        assert_close(
            &floats!(
                #[transform3d(rotation)]
                [f32; 4] = quaternion.map(|c| c * size)
            ),
            &rotation,
            1e-6,
        );
        assert_close(
            &floats!(
                #[transform3d(direction)]
                Vec3 = Vec3::new(1., -2., 3.) * size
            ),
            &facing,
            1e-6,
        );
        assert_close(
            &floats!(
                #[transform2d(direction)]
                [f32; 2] = [3. * size, -4. * size]
            ),
            &flat,
            1e-6,
        );
    }
    for size in [1e-300, 1e-44, 1e-31, 1., 1e39, 4e307] {
        assert_close(
            &floats!(
                #[transform3d(rotation)]
                DQuat = DQuat::from_array(quaternion.map(f64::from)) * size
            ),
            &rotation,
            1e-6,
        );
        assert_close(
            &floats!(
                #[transform3d(direction)]
                DVec3 = DVec3::new(1., -2., 3.) * size
            ),
            &facing,
            1e-6,
        );
    }
}

#[test]
fn every_direction_is_a_rotation_that_faces_it() {
    let parts = [0., 1e-44, -1e-20, 1e-4, 1., -1., 1e20, f32::MAX];
    for direction in parts
        .iter()
        .flat_map(|&x| parts.iter().flat_map(move |&y| parts.map(|z| Vec3::new(x, y, z))))
        .skip(1)
    {
        let basis = Affine3A::from(
            record!(
                #[transform3d(direction)]
                Vec3 = direction
            )
            .transform,
        )
        .matrix3;
        assert!(
            (basis * basis.transpose()).abs_diff_eq(Mat3A::IDENTITY, 1e-6),
            "{direction}: {basis}"
        );
        assert!(
            basis.determinant() > 0. && basis.x_axis.y == 0. && basis.y_axis.y >= 0.,
            "{direction}: {basis}"
        );
        assert!(
            (-basis.z_axis).abs_diff_eq(direction.as_dvec3().normalize().as_vec3a(), 1e-6),
            "{direction}: {basis}"
        );
    }
}

#[test]
fn angles_of_any_size_are_right() {
    let expected = |angle: f64| {
        [angle.cos(), -angle.sin(), 0., 0., angle.sin(), angle.cos(), 0., 0.].map(|x| x as f32)
    };
    let mut rng = fastrand::Rng::with_seed(1);
    for size in [1e-20, 1., 7., 300., 11_999., 13_000., 5e4, 1e7, 1e9, 1e12, f32::MAX] {
        for angle in random::<500>(&mut rng, size).into_iter().chain([size]) {
            assert_close(
                &floats!(
                    #[transform2d(rotation)]
                    f32 = angle
                ),
                &expected(angle.into()),
                3e-7,
            );
            // No `f32` is near this one, so it has to be wrapped before it is narrowed.
            let angle = f64::from(angle) * 1.000_000_03;
            assert_close(
                &floats!(
                    #[transform2d(rotation)]
                    f64 = angle
                ),
                &expected(angle),
                3e-7,
            );
            assert_eq!(
                floats!(
                    #[transform3d(euler)]
                    [f64; 3] = [0., angle, 0.]
                ),
                floats!(
                    #[transform3d(yaw)]
                    f64 = angle
                )
            );
        }
    }
}

#[test]
fn a_mirrored_scale_applies_before_the_rotation() {
    let (scale, rotation, position) =
        (Vec3::new(-2., 3., 0.5), Quat::from_xyzw(0.5, -0.5, 0.1, 0.7).normalize(), Vec3::X);
    let record = record!(
        #[transform3d(scale)]
        Vec3 = scale,
        #[transform3d(rotation)]
        Quat = rotation,
        #[transform3d(position)]
        Vec3A = position.into()
    );
    assert!(
        Affine3A::from(record.transform).abs_diff_eq(
            Affine3A::from_scale_rotation_translation(scale, rotation, position),
            1e-6
        )
    );
}

#[test]
fn a_turn_that_is_not_finite_spoils_only_the_basis() {
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        for rows in [
            record!(
                #[transform3d(position)]
                Vec3 = Vec3::ONE,
                #[transform3d(yaw)]
                f32 = bad
            )
            .transform,
            record!(
                #[transform3d(position)]
                Vec3 = Vec3::ONE,
                #[transform3d(yaw)]
                f64 = bad.into()
            )
            .transform,
            record!(
                #[transform3d(position)]
                Vec3 = Vec3::ONE,
                #[transform3d(rotation)]
                [f32; 4] = [bad, 0., 0., 1.]
            )
            .transform,
            record!(
                #[transform3d(position)]
                Vec3 = Vec3::ONE,
                #[transform3d(direction)]
                [f32; 3] = [bad, 0., 1.]
            )
            .transform,
            record!(
                #[transform3d(position)]
                Vec3 = Vec3::ONE,
                #[transform3d(direction)]
                [f64; 3] = [bad.into(), 0., 0.]
            )
            .transform,
        ] {
            assert_eq!(rows.origin(), [1.; 3]);
            assert!(!Affine3A::from(rows).is_finite(), "{bad}: {rows:?}");
        }
    }
}
