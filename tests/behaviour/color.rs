use crate::assert_close;

#[test]
fn bytes_mean_255ths_and_survive_a_round_trip() {
    for byte in 0..=255 {
        let color = data!(
            #[color]
            [u8; 4] = [byte, 0, 255, byte]
        )
        .color;
        assert_eq!(color, [f32::from(byte) / 255., 0., 1., f32::from(byte) / 255.]);
        assert_eq!(
            data!(
                #[color(u8)]
                [f32; 4] = color
            )
            .color,
            [byte, 0, 255, byte]
        );
    }
}

#[test]
fn floats_are_clamped_and_truncated() {
    assert_eq!(
        data!(
            #[color(u8)]
            [f32; 4] = [f32::NAN, -1., 2., f32::INFINITY]
        )
        .color,
        [0, 0, 255, 255]
    );
    for byte in 1..=255 {
        let step = f32::from(byte) / 255.;
        assert_eq!(
            data!(
                #[color(u8)]
                [f32; 3] = [step.next_down(), step, step.next_up()]
            )
            .color,
            [byte - 1, byte, byte, 255]
        );
    }
}

#[test]
fn missing_lanes_are_one() {
    assert_eq!(
        data!(
            #[color]
            [f64; 3] = [0.5, 0.25, 0.]
        )
        .color,
        [0.5, 0.25, 0., 1.]
    );
    assert_eq!(
        data!(
            #[color(rgb)]
            [u8; 3] = [0; 3]
        )
        .color,
        [0., 0., 0., 1.]
    );
    assert_eq!(
        data!(
            #[color(a)]
            f32 = 0.5
        )
        .color,
        [1., 1., 1., 0.5]
    );
    assert_eq!(
        data!(
            #[color(u8, a)]
            u8 = 9
        )
        .color,
        [255, 255, 255, 9]
    );
    assert_eq!(
        data!(
            #[color(u8)]
            [u8; 3] = [1, 2, 3]
        )
        .color,
        [1, 2, 3, 255]
    );
}

#[test]
fn two_fields_share_a_color() {
    assert_eq!(
        data!(
            #[color(u8, a)]
            f64 = 0.5,
            #[color(rgb, u8)]
            [u8; 3] = [1, 2, 3]
        )
        .color,
        [1, 2, 3, 127]
    );
    let color = data!(
        #[color(a)]
        u8 = 51,
        #[color(rgb, srgb_to_linear)]
        [f32; 3] = [0.5, 1., 0.]
    )
    .color;
    assert_close(&color, &[0.21404, 1., 0., 0.2], 5e-6);
}

#[test]
fn srgb_follows_the_standard_without_clamping() {
    let ordinary = (-100..=2000).map(|step| step as f32 / 1000.);
    for srgb in ordinary.chain([0.04045, 1e-30, 16., 1e4, 1e15]) {
        let x = f64::from(srgb);
        let linear =
            if srgb < 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) } as f32;
        let color = data!(
            #[color(srgb_to_linear)]
            [f32; 4] = [srgb; 4]
        )
        .color;
        assert_close(&color, &[linear, linear, linear, srgb], linear.abs() * 2e-6);
    }
    let [nan, infinite, huge, _] = data!(
        #[color(srgb_to_linear)]
        [f32; 3] = [f32::NAN, f32::INFINITY, 1e30]
    )
    .color;
    assert!(nan.is_nan() && infinite == f32::INFINITY && huge == f32::INFINITY);
}

#[test]
fn srgb_keeps_black_white_and_alpha_exact() {
    assert_eq!(
        data!(
            #[color(srgb_to_linear)]
            [u8; 3] = [255, 0, 255]
        )
        .color,
        [1., 0., 1., 1.]
    );
    assert_eq!(
        data!(
            #[color(u8, srgb_to_linear)]
            [u8; 4] = [255, 0, 128, 128]
        )
        .color,
        [255, 0, 55, 128]
    );
}

#[test]
fn bytes_that_read_as_nan_keep_their_bits() {
    #[derive(mmbuf::MultiMeshInstance, Clone)]
    struct Item(#[transform2d(rotation)] f32, #[color(u8)] [u8; 4], #[custom(u8)] [u8; 4]);

    let (signalling, quiet) = ([1, 0, 128, 255], [255; 4]);
    let mut buffer = [0.; 10 * 37];
    mmbuf::pack_with_bounds(
        &vec![Item(1., signalling, quiet); 37],
        &mut buffer,
        mmbuf::Aabb::default(),
    )
    .unwrap();
    assert!(buffer[8].is_nan() && buffer[9].is_nan());
    for record in mmbuf::from_floats::<Item>(&buffer).unwrap() {
        assert_eq!((record.color, record.custom), (signalling, quiet));
    }
}

#[test]
fn any_run_of_lanes() {
    let split = data! {
        #[color(ba)] glam::Vec2 = glam::vec2(0.25, 0.5), #[color(r)] u8 = 51
    };
    assert_eq!(split.color, [0.2, 1., 0.25, 0.5]);
    assert_eq!(data! { #[color(u8, gba)] [u8; 3] = [1, 2, 3] }.color, [255, 1, 2, 3]);
}

#[test]
fn srgb_converts_only_the_lanes_that_ask_for_it() {
    let [linear, ..] = data! { #[color(srgb_to_linear)] [f32; 3] = [0.5; 3] }.color;
    let mixed = data! {
        #[color(r, srgb_to_linear)] f32 = 0.5,
        #[color(g)] f32 = 0.5,
        #[color(ba, srgb_to_linear)] [f32; 2] = [0.5; 2]
    };
    assert_eq!(mixed.color, [linear, 0.5, linear, 0.5]);
    let tail = data! { #[color(gba, srgb_to_linear)] [f32; 3] = [0.5; 3] };
    assert_eq!(tail.color, [1., linear, linear, 0.5]);
    let bytes = data! {
        #[color(u8, rg)] [u8; 2] = [128; 2], #[color(u8, ba, srgb_to_linear)] [u8; 2] = [128; 2]
    };
    assert_eq!(bytes.color, [128, 128, 55, 128]);
}
