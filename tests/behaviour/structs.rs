//! The shapes of struct that derive, and the conversions that users add.

use glam::{Affine3A, Vec3};
use mmbuf::convert::{ToColor, ToCustom, ToTransform3d};
use mmbuf::{Format, Layout, MultiMeshInstance, Rows2d, Rows3d, TransformFormat};

enum Team {
    Red,
    Blue,
}

impl Team {
    fn index(&self) -> u8 {
        matches!(self, Self::Blue).into()
    }
}

impl ToColor<4> for Team {
    fn to_color(&self) -> [f32; 4] {
        match self {
            Self::Red => [1., 0., 0., 1.],
            Self::Blue => [0., 0., 1., 0.5],
        }
    }
}

#[test]
fn a_field_may_have_several_attributes_and_its_own_conversions() {
    let record = data!(
        #[color(u8)]
        #[custom(u8, w, with = Team::index)]
        Team = Team::Blue
    );
    assert_eq!((record.color, record.custom), ([0, 0, 255, 127], [0, 0, 0, 1]));
}

#[test]
fn with_takes_generic_functions_and_ones_that_borrow() {
    struct Body(Vec3, f32);

    #[derive(MultiMeshInstance)]
    struct Item {
        #[transform3d(position, with = Self::position)]
        #[custom(x, with = Self::mass)]
        body: Body,
        #[custom(y, with = count::<u8, 3>, cast)]
        cargo: [u8; 3],
        #[custom(z, cast, with = str::len)]
        name: String,
    }
    impl Item {
        fn position(body: &Body) -> &Vec3 {
            &body.0
        }
        fn mass(body: &Body) -> &f32 {
            &body.1
        }
    }
    fn count<T, const N: usize>(_: &[T; N]) -> usize {
        N
    }

    let record = Item { body: Body(Vec3::Y, 8.), cargo: [0; 3], name: "ox".into() }.pack();
    assert_eq!((record.transform.origin(), record.custom), ([0., 1., 0.], [8., 3., 2., 0.]));
}

#[test]
fn generic_and_borrowing_structs_share_one_record() {
    #[derive(MultiMeshInstance)]
    struct View<'a, T: ToTransform3d, C, D: ToCustom<1>>(
        #[transform3d] &'a T,
        #[color] &'a mut C,
        #[custom(x)] D,
    )
    where
        C: ToColor<4>;

    let first = View(&Affine3A::IDENTITY, &mut Team::Red, true).pack();
    let second = View(&Rows3d::IDENTITY, &mut [255_u8, 0, 0], &1_f32).pack();
    assert_eq!(first, second);
}

#[test]
fn references_and_records_are_instances_too() {
    #[derive(MultiMeshInstance)]
    #[mmbuf(packed = Record, godot = 3)]
    struct Item(#[transform2d(rotation)] f32, #[custom(u8, x)] u8);

    let layout =
        Layout { transform: TransformFormat::Transform2d, color: None, custom: Some(Format::U8) };
    assert_eq!([Item::LAYOUT, <&Item>::LAYOUT, Record::LAYOUT], [layout; 3]);
    assert_eq!((Record::STRIDE, Record::COLOR_OFFSET, Record::CUSTOM_OFFSET), (9, None, Some(8)));
    let records = mmbuf::pack(&[Item(1., 2)]);
    assert_eq!(mmbuf::pack(&[&Item(1., 2)]), records);
    assert_eq!(mmbuf::pack_iter([&mut Item(1., 2)]), records);
    assert_eq!(mmbuf::pack(&records), records);
}

#[test]
fn a_vec_of_pod_structs_is_the_buffer() {
    #[derive(MultiMeshInstance, Clone, Copy, Debug, PartialEq)]
    #[mmbuf(pod)]
    #[repr(C)]
    struct Spark {
        #[transform2d]
        transform: Rows2d,
        #[color(rgb)]
        rgb: [f32; 3],
        #[color(a)]
        alpha: f32,
        #[custom(x)]
        age: [f32; 1],
        #[custom(yzw)]
        seed: [f32; 3],
    }
    let mut sparks = vec![Spark {
        transform: Rows2d::default(),
        rgb: [1., 2., 3.],
        alpha: 4.,
        age: [5.],
        seed: [6., 7., 8.],
    }];
    sparks[0].transform.set_origin([9., 10.]);
    let floats: &[f32] = bytemuck::cast_slice(&sparks);
    assert_eq!(floats, [1., 0., 0., 9., 0., 1., 0., 10., 1., 2., 3., 4., 5., 6., 7., 8.]);
    assert_eq!(mmbuf::pack(&sparks), sparks);
    assert_eq!(mmbuf::from_floats::<Spark>(floats).unwrap().as_ptr(), sparks.as_ptr());
}

#[test]
fn the_size_of_the_record_counts_and_not_the_constants() {
    struct Liar;

    impl MultiMeshInstance for Liar {
        type Packed = Rows2d;
        const LAYOUT: Layout = Layout {
            transform: TransformFormat::Transform2d,
            color: Some(Format::F32),
            custom: None,
        };
        const STRIDE: usize = 1;

        fn pack(&self) -> Rows2d {
            Rows2d::IDENTITY
        }
    }
    let mut buffer = [0.; 8 * 20];
    assert!(mmbuf::pack_into(&[Liar], &mut buffer[..1]).is_err());
    assert!(
        mmbuf::pack_with_bounds(&[const { Liar }; 20], &mut buffer, mmbuf::Aabb::default())
            .unwrap()
            .is_some()
    );
    assert_eq!(buffer, mmbuf::as_floats(&[Rows2d::IDENTITY; 20]));
}
