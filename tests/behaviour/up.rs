//! `up` and `basis` at the edges of what floats hold. The engines judge ordinary values.

use glam::{Affine3A, DQuat, DVec3, Mat3, Mat3A, Vec3};
use mmbuf::Rows3d;

fn basis(rows: Rows3d) -> Mat3 {
    Mat3::from_cols_array_2d(&rows.axes())
}

fn tilted(up: Vec3) -> Mat3 {
    basis(record! { #[transform3d(up)] Vec3 = up }.transform)
}

fn yawed(yaw: f32, up: Vec3) -> Mat3 {
    basis(record! { #[transform3d(up)] Vec3 = up, #[transform3d(yaw)] f32 = yaw }.transform)
}

fn facing(direction: Vec3, up: Vec3) -> Mat3 {
    let record =
        record! { #[transform3d(direction)] Vec3 = direction, #[transform3d(up)] Vec3 = up };
    basis(record.transform)
}

/// Every vector of these components but zero.
fn vectors(parts: &[f32]) -> Vec<Vec3> {
    let rows = parts.iter().flat_map(|&x| parts.iter().map(move |&y| (x, y)));
    let all = rows.flat_map(|(x, y)| parts.iter().map(move |&z| Vec3::new(x, y, z)));
    all.filter(|&vector| vector != Vec3::ZERO).collect()
}

fn unit(vector: Vec3) -> Vec3 {
    vector.as_dvec3().normalize().as_vec3()
}

fn is_rotation(basis: Mat3) -> bool {
    (basis * basis.transpose()).abs_diff_eq(Mat3::IDENTITY, 2e-6) && basis.determinant() > 0.
}

#[test]
fn up_is_the_shortest_rotation_for_any_vector() {
    for up in vectors(&[0., 1e-44, -1e-20, 1e-4, 1., -1., 1e20, f32::MIN]) {
        let basis = tilted(up);
        assert!(is_rotation(basis) && basis.y_axis.abs_diff_eq(unit(up), 1e-6), "{up}: {basis}");
        // Within a rounding error of straight down, every horizontal axis is as short.
        if unit(up).with_y(0.).length() > 1e-10 {
            let axis = unit(Vec3::Y.cross(up));
            assert!((basis * axis).abs_diff_eq(axis, 1e-6), "{up}: {basis}");
        }
        assert!(yawed(2., up).abs_diff_eq(basis * Mat3::from_rotation_y(2.), 1e-6), "{up}");
    }
    assert_eq!(tilted(Vec3::NEG_Y), Mat3::from_diagonal(Vec3::new(-1., -1., 1.)));
}

#[test]
fn an_f64_up_may_be_beyond_f32() {
    let up = DVec3::new(1., -2., 3.);
    let expected = Mat3::from_quat(DQuat::from_rotation_arc(DVec3::Y, up.normalize()).as_quat());
    for size in [1e-300, 1., 1e300] {
        let rows = record! { #[transform3d(up)] DVec3 = up * size }.transform;
        assert!(basis(rows).abs_diff_eq(expected, 1e-6), "{size}");
    }
}

#[test]
fn a_zero_or_plain_up_changes_nothing() {
    for up in [Vec3::ZERO, -Vec3::ZERO, Vec3::Y, Vec3::Y * 1e-40, Vec3::Y * 3e38] {
        assert_eq!(tilted(up), Mat3::IDENTITY);
        assert_eq!(yawed(2., up), basis(record! { #[transform3d(yaw)] f32 = 2. }.transform));
        for direction in vectors(&[0., 1., -3.]) {
            let plain = record! { #[transform3d(direction)] Vec3 = direction }.transform;
            assert_eq!(facing(direction, up), basis(plain), "{direction}");
        }
    }
}

#[test]
fn any_direction_and_up_are_a_rotation_that_faces_the_direction() {
    let vectors = vectors(&[0., 1e-44, 1., -3., f32::MAX]);
    for &up in &vectors {
        assert_eq!(facing(Vec3::ZERO, up), tilted(up));
        for &direction in &vectors {
            let basis = facing(direction, up);
            let faces = (-basis.z_axis).abs_diff_eq(unit(direction), 2e-6);
            let is_level =
                basis.x_axis.dot(unit(up)).abs() < 2e-6 && basis.y_axis.dot(unit(up)) > -2e-6;
            assert!(is_rotation(basis) && faces && is_level, "{direction}, {up}: {basis}");
        }
    }
}

#[test]
fn a_direction_along_up_does_not_spin() {
    let rng = &mut fastrand::Rng::with_seed(3);
    for _ in 0..2000 {
        let (up, [speed]) = (Vec3::from(crate::random(rng, 1.)), crate::random(rng, 50.));
        assert!(facing(up * speed, up).x_axis.abs_diff_eq(tilted(up).x_axis, 1e-6), "{up}");
    }
}

#[test]
fn an_up_that_is_not_finite_spoils_only_the_basis() {
    for bad in [f32::NAN, f32::INFINITY] {
        for up in Vec3::AXES.map(|axis| Vec3::select(axis.cmpeq(Vec3::ONE), Vec3::splat(bad), axis))
        {
            let record =
                record! { #[transform3d(up)] Vec3 = up, #[transform3d(position)] Vec3 = Vec3::ONE };
            assert_eq!(record.transform.origin(), [1.; 3]);
            let bases = [tilted(up), yawed(1., up), facing(Vec3::X, up), facing(up, Vec3::X)];
            assert!(!bases.iter().any(Mat3::is_finite), "{up}: {bases:?}");
        }
    }
}

#[test]
fn a_basis_is_kept_as_it_is_and_follows_the_scale() {
    let sheared = Mat3::from_cols_array(&[1., 2., 3., 4., 5., 6., 7., 8., 1e30]);
    let scale = Vec3::new(2., -1., 0.5);
    let record = record! {
        #[transform3d(scale)] Vec3 = scale,
        #[transform3d(basis)] Mat3A = sheared.into(),
        #[transform3d(position)] Vec3 = Vec3::X
    };
    let expected = Affine3A::from_mat3_translation(sheared * Mat3::from_diagonal(scale), Vec3::X);
    assert_eq!(record.transform, expected.into());

    let rows = record! { #[transform3d(basis)] Mat3 = Mat3::NAN }.transform;
    assert!(basis(rows).is_nan() && rows.origin() == [0.; 3]);
}
