//! The words that `#[extra]` gives the texture. The engine tests read them in shaders.

use glam::{BVec2, I16Vec2, UVec3, Vec2, Vec3A};
use mmbuf::convert::ToExtra;
use mmbuf::{MultiMeshInstance, Rows2d};

fn words<T: MultiMeshInstance>(item: T) -> Vec<u32> {
    let mut words = vec![0xdead; T::__DESCRIPTION.fields.extra_words()];
    item.__extras(&mut words);
    words
}

macro_rules! words {
    ($($type:ty = $value:expr),*) => {{
        #[derive(MultiMeshInstance)]
        #[transform2d(scale, from = 1)]
        struct Item($(#[extra] $type),*);

        words(Item($($value),*))
    }};
}

#[test]
fn each_component_is_one_word() {
    assert_eq!(words!(u32 = u32::MAX, u16 = u16::MAX, u8 = 200), [u32::MAX, 0xffff, 200]);
    assert_eq!(words!(i32 = i32::MIN, i16 = -2, i8 = -3), [1 << 31, !1, !2]);
    assert_eq!(words!(f32 = -0., f32 = f32::from_bits(0x7fc0_1234)), [1 << 31, 0x7fc0_1234]);
    assert_eq!(
        words!(bool = true, [bool; 1] = [false], [u8; 4] = [1, 2, 3, 4]),
        [1, 0, 1, 2, 3, 4]
    );
}

#[test]
fn vectors_are_their_arrays() {
    assert_eq!(
        words! {
            Vec3A = Vec3A::X, UVec3 = UVec3::Y, I16Vec2 = I16Vec2::NEG_X, BVec2 = BVec2::new(false, true),
            nalgebra::Vector2<i32> = [-1, 2].into(), nalgebra::Point2<f32> = [3., 4.].into()
        },
        words! {
            [f32; 3] = [1., 0., 0.], [u32; 3] = [0, 1, 0], [i32; 2] = [-1, 0], [bool; 2] = [false, true],
            [i8; 2] = [-1, 2], Vec2 = Vec2::new(3., 4.)
        }
    );
}

#[test]
fn words_are_in_the_order_of_the_source_and_no_part_of_the_record() {
    #[derive(MultiMeshInstance)]
    #[extra(name = id, from = [self.id as u32, (self.id >> 32) as u32])]
    struct Unit {
        #[extra(with = Option::is_some)]
        target: Option<u64>,
        #[transform2d]
        rows: Rows2d,
        #[extra]
        tick: u32,
        id: u64,
    }

    let unit = Unit { target: Some(0), rows: Rows2d::IDENTITY, tick: 7, id: 5 << 32 | 4 };
    assert_eq!(words(&unit), [4, 5, 1, 7]);
    assert_eq!(mmbuf::as_floats(&[unit.pack()]), mmbuf::as_floats(&[Rows2d::IDENTITY]));
    assert_eq!(words(unit.pack()), [0_u32; 0]);
    let described = [Unit::__DESCRIPTION, UnitPacked::__DESCRIPTION];
    assert_eq!(described.map(|it| it.fields.extras.is_some()), [true, false]);
}

#[test]
fn a_generic_struct_counts_its_words_by_its_parameters() {
    #[derive(MultiMeshInstance)]
    #[transform2d(scale, from = 1)]
    #[extra(from = self.1[0])]
    struct Tagged<'a, A: ToExtra, B: ToExtra>(#[extra] &'a A, [B; 1]);

    assert_eq!(words(Tagged(&1_u8, [true])), [1, 1]);
    assert_eq!(words(Tagged(&[1_u32, 2, 3], [[4_i8, 5]])), [4, 5, 1, 2, 3]);
}
