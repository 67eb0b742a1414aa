//! Types that games already have, as instances and as fields.

use std::rc::Rc;
use std::sync::Arc;

use glam::{Affine2, Affine3A, DMat4, Vec2, Vec3, Vec4};
use mmbuf::convert::ToColor;
use mmbuf::{Aabb, MultiMeshInstance, as_floats, pack};

#[test]
fn a_whole_transform_is_an_instance() {
    let columns = [1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12.];
    let (solid, rows) =
        (Affine3A::from_cols_array(&columns), [1., 4., 7., 10., 2., 5., 8., 11., 3., 6., 9., 12.]);
    assert_eq!(as_floats(&pack(&[solid])), rows);
    assert_eq!(as_floats(&pack(&[DMat4::from(solid.as_daffine3())])), rows);
    assert_eq!(pack(&pack(&[solid])), pack(&[solid]));
    let isometry = nalgebra::Isometry3::translation(1_f32, 2., 3.);
    assert_eq!(isometry.pack().origin(), [1., 2., 3.]);

    let flat = [Affine2::from_translation(Vec2::new(5., 6.)); 40];
    let mut floats = [0.; 320];
    let aabb = mmbuf::pack_with_bounds(&flat, &mut floats, Aabb::default()).unwrap().unwrap();
    assert_eq!((&floats[312..], aabb.max), (&[1., 0., 0., 5., 0., 1., 0., 6.][..], [5., 6., 0.]));
}

#[test]
fn a_smart_pointer_is_an_instance() {
    #[derive(MultiMeshInstance, Clone, Copy)]
    struct Fish(#[transform3d(yaw)] f32, #[extra(name = id)] u32);

    let school = Vec::from_iter((0..40).map(|id| Fish(id as f32, id)));
    let expected = pack(&school);
    assert_eq!(pack(&Vec::from_iter(school.iter().copied().map(Box::new))), expected);
    assert_eq!(mmbuf::pack_iter(school.iter().copied().map(Rc::new)), expected);
    assert_eq!(mmbuf::par_pack(&Vec::from_iter(school.iter().copied().map(Arc::new))), expected);
    assert_eq!(mmbuf::shader::include::<Arc<Fish>>(), mmbuf::shader::include::<Fish>());
}

#[test]
fn a_tuple_packs_as_its_array_does() {
    let tuples = floats!(
        #[transform3d(position)]
        (i32, i32, i32) = (1, 2, 3),
        #[transform3d(rotation)]
        (f64, f64, f64, f64) = (0., 1., 0., 1.),
        #[transform3d(scale)]
        (f32, f32, f32) = (4., 5., 6.),
        #[color]
        (u8, u8, u8) = (51, 102, 255),
        #[custom(xy)]
        (f32, f32) = (7., 8.),
        #[custom(zw, cast)]
        (u32, u32) = (9, 10)
    );
    let arrays = floats!(
        #[transform3d(position)]
        [i32; 3] = [1, 2, 3],
        #[transform3d(rotation)]
        [f64; 4] = [0., 1., 0., 1.],
        #[transform3d(scale)]
        [f32; 3] = [4., 5., 6.],
        #[color]
        [u8; 3] = [51, 102, 255],
        #[custom(xy)]
        [f32; 2] = [7., 8.],
        #[custom(zw, cast)]
        [u32; 2] = [9, 10]
    );
    assert_eq!(tuples, arrays);
}

#[test]
fn rgb_takes_the_front_of_any_color_and_alpha_takes_a_bool() {
    #[derive(MultiMeshInstance)]
    #[transform2d(scale, from = 1)]
    struct Tinted<C: ToColor<4>>(#[color(rgb)] C, #[color(a)] bool);

    let color = Vec4::new(0.25, 0.5, 0.75, 0.125);
    assert_eq!(Tinted(color, true).pack().color, [0.25, 0.5, 0.75, 1.]);
    assert_eq!(Tinted(Vec3::X, false).pack().color, [1., 0., 0., 0.]);
    assert_eq!(
        data!(
            #[color(rgb, u8)]
            [u8; 4] = [1, 2, 3, 4],
            #[color(a, u8)]
            bool = true
        )
        .color,
        [1, 2, 3, 255]
    );
    // The number of lanes is still inferred.
    assert_eq!(color.to_color().len(), 4);
}

#[test]
fn with_takes_a_value_a_reference_or_what_that_coerces_to() {
    fn sum(values: &[f32]) -> f32 {
        values.iter().sum()
    }

    let record = data!(
        #[custom(x, with = f32::to_radians)] f32 = 180.,
        #[custom(y, with = Clone::clone)] f32 = 2.,
        #[custom(z, with = sum)] Vec<f32> = vec![1., 2.]
    );
    assert_eq!(record.custom, [std::f32::consts::PI, 2., 3., 0.]);
}

#[test]
fn a_packed_struct_derives() {
    #[derive(MultiMeshInstance)]
    #[repr(C, packed)]
    #[transform2d(scale, from = self.2[1])]
    #[custom(yz, from = self.1)]
    struct Wire(
        #[custom(x)] u8,
        #[transform2d(position)] [f32; 2],
        #[color(rgb)] [f32; 3],
        #[extra(name = id)] u32,
    );

    let record = pack(&[Wire(7, [1., 2.], [0.5; 3], 9)])[0];
    assert_eq!((record.transform.origin(), record.color[2], record.custom[0]), ([1., 2.], 0.5, 7.));
    assert_eq!((record.transform.axes()[0], record.custom), ([0.5, 0.], [7., 1., 2., 0.]));
}
