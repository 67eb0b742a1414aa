//! Buffers that were read in the engine's source or seen in the running engine.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine2, Affine3A, Quat, Vec4};
use mmbuf::MultiMeshInstance;

use crate::assert_close;

#[test]
fn the_recorded_answers_of_both_engines() {
    for (godot, json) in [
        (3, include_str!("../engine/recorded/godot3.json")),
        (4, include_str!("../engine/recorded/godot4.json")),
    ] {
        mmbuf_tests::assert_agrees(godot, &serde_json::from_str(json).unwrap());
    }
}

#[test]
fn rows_interleave_the_origin() {
    let transform = Affine3A::from_cols_array(&[1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12.]);
    assert_eq!(
        floats!(
            #[transform3d]
            Affine3A = transform
        ),
        [1., 4., 7., 10., 2., 5., 8., 11., 3., 6., 9., 12.]
    );
    let transform = Affine2::from_cols_array(&[1., 2., 3., 4., 5., 6.]);
    assert_eq!(
        floats!(
            #[transform2d]
            Affine2 = transform
        ),
        [1., 3., 0., 5., 2., 4., 0., 6.]
    );
}

#[test]
fn a_quarter_turn_about_y_in_every_form() {
    for floats in [
        floats!(
            #[transform3d(yaw)]
            f32 = FRAC_PI_2
        ),
        floats!(
            #[transform3d(euler)]
            [f32; 3] = [0., FRAC_PI_2, 0.]
        ),
        floats!(
            #[transform3d(rotation)]
            Quat = Quat::from_rotation_y(FRAC_PI_2)
        ),
        floats!(
            #[transform3d(direction)]
            [i32; 3] = [-1, 0, 0]
        ),
    ] {
        assert_close(&floats, &[0., 0., 1., 0., 0., 1., 0., 0., -1., 0., 0., 0.], 2e-7);
    }
}

#[test]
fn flip_y_negates_the_local_axis_but_not_the_position() {
    assert_eq!(
        floats!(mmbuf(flip_y); #[transform2d(position)] [f32; 2] = [10., 20.]),
        [1., 0., 0., 10., 0., -1., 0., 20.]
    );
}

#[test]
fn colors() {
    assert_eq!(
        data!(
            #[color(u8)]
            [f32; 4] = [0.1, 0.2, 0.3, 0.5]
        )
        .color,
        [25, 51, 76, 127]
    );
    assert_close(
        &data!(
            #[color(srgb_to_linear)]
            [f32; 4] = [0.5, 0., 0., 0.5]
        )
        .color,
        &[0.21404, 0., 0., 0.5],
        5e-6,
    );
}

#[test]
fn the_17_float_layout() {
    #[derive(MultiMeshInstance)]
    struct Boid {
        #[custom(f32)]
        data: Vec4,
        #[color(u8)]
        tint: [u8; 4],
        #[transform3d]
        transform: Affine3A,
    }
    assert_eq!(
        (Boid::STRIDE, Boid::STRIDE_BYTES, Boid::COLOR_OFFSET, Boid::CUSTOM_OFFSET),
        (17, 68, Some(12), Some(13))
    );
    assert_eq!((size_of::<BoidPacked>(), align_of::<BoidPacked>()), (68, 4));
    assert_eq!(
        (std::mem::offset_of!(BoidPacked, color), std::mem::offset_of!(BoidPacked, custom)),
        (48, 52)
    );
}
