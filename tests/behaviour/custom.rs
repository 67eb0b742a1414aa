use glam::{IVec2, Vec2};

#[test]
fn lanes_land_where_they_are_named_and_the_rest_are_zero() {
    assert_eq!(
        data!(
            #[custom(w)]
            f32 = 4.,
            #[custom(xy)]
            Vec2 = Vec2::new(1., 2.)
        )
        .custom,
        [1., 2., 0., 4.]
    );
    assert_eq!(
        data!(
            #[custom(yzw)]
            [f64; 3] = [2., 3., 4.]
        )
        .custom,
        [0., 2., 3., 4.]
    );
    assert_eq!(
        data!(
            #[custom(xyzw)]
            [f32; 4] = [1., 2., 3., 4.]
        )
        .custom,
        [1., 2., 3., 4.]
    );
    assert_eq!(
        data!(
            #[custom(x)]
            #[custom(z)]
            f64 = 7.
        )
        .custom,
        [7., 0., 7., 0.]
    );
}

#[test]
fn small_integers_are_their_numbers() {
    assert_eq!(
        data!(
            #[custom(x)]
            bool = true,
            #[custom(y)]
            u8 = 255,
            #[custom(zw)]
            [i8; 2] = [-128, 7]
        )
        .custom,
        [1., 255., -128., 7.]
    );
    assert_eq!(
        data!(
            #[custom]
            [bool; 4] = [false, true, true, false]
        )
        .custom,
        [0., 1., 1., 0.]
    );
}

#[test]
fn cast_is_as_f32() {
    let custom = data!(
        #[custom(x, cast)]
        u32 = (1 << 24) + 1,
        #[custom(y, cast)]
        usize = 9,
        #[custom(zw, cast)]
        IVec2 = IVec2::new(-5, 70_000)
    )
    .custom;
    assert_eq!(custom, [16_777_216., 9., -5., 70_000.]);
}

#[test]
fn the_u8_format_keeps_bytes_and_scales_floats() {
    let custom = data!(
        #[custom(u8, x)]
        u8 = 7,
        #[custom(u8, y)]
        f32 = 0.5,
        #[custom(u8, z)]
        bool = true,
        #[custom(u8, w)]
        i8 = -2
    )
    .custom;
    assert_eq!(custom, [7, 127, 255, 254]);
    assert_eq!(
        data!(
            #[custom(u8, y)]
            bool = false
        )
        .custom,
        [0; 4]
    );
}

#[test]
fn with_splits_a_wide_integer_into_bytes() {
    fn bytes(id: &u32) -> [u8; 4] {
        id.to_le_bytes()
    }
    assert_eq!(
        data!(
            #[custom(with = bytes)]
            u32 = 0xFF03_0201
        )
        .custom,
        [1., 2., 3., 255.]
    );
}
