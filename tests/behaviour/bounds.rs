use glam::{Affine2, Affine3A, Vec3};
use mmbuf::{Aabb, MultiMeshInstance, Rows3d};

use crate::random;

#[derive(MultiMeshInstance, Clone)]
struct Solid(
    #[transform3d(position)] [f32; 3],
    #[transform3d(rotation)] [f32; 4],
    #[transform3d(scale)] [f32; 3],
);

#[derive(MultiMeshInstance, Clone)]
#[mmbuf(flip_y)]
struct Flat(
    #[transform2d(position)] [f32; 2],
    #[transform2d(rotation)] f32,
    #[transform2d(scale)] [f32; 2],
);

fn bounds<T: MultiMeshInstance>(items: &[T], mesh: Aabb) -> Option<Aabb> {
    mmbuf::pack_with_bounds(items, &mut vec![0.; items.len() * T::STRIDE], mesh).unwrap()
}

/// The box around the mesh's corners, under each item in turn.
fn by_corners<T>(items: &[T], mesh: Aabb, carry: impl Fn(&T, Vec3) -> Vec3) -> Option<Aabb> {
    let corners = (0..8).map(|bits| {
        Vec3::from(std::array::from_fn(|axis| [mesh.min, mesh.max][bits >> axis & 1][axis]))
    });
    corners
        .flat_map(|corner| items.iter().map(|item| carry(item, corner)).collect::<Vec<_>>())
        .map(|point| Aabb { min: point.into(), max: point.into() })
        .reduce(Aabb::union)
}

#[test]
fn bounds_are_exactly_the_outermost_corners() {
    let rng = &mut fastrand::Rng::with_seed(5);
    for count in (0..40).chain([300]) {
        let (a, b) = (Vec3::from(random(rng, 3.)), Vec3::from(random(rng, 3.)));
        let mesh = Aabb { min: a.min(b).into(), max: a.max(b).into() };
        let solids: Vec<Solid> =
            (0..count).map(|_| Solid(random(rng, 20.), random(rng, 1.), random(rng, 4.))).collect();
        let carry =
            |item: &Solid, corner| Affine3A::from(item.pack().transform).transform_point3(corner);
        assert_eq!(bounds(&solids, mesh), by_corners(&solids, mesh, carry));
        let flats: Vec<Flat> =
            (0..count).map(|_| Flat(random(rng, 20.), rng.f32() * 7., random(rng, 4.))).collect();
        let carry = |item: &Flat, corner: Vec3| {
            Affine2::from(item.pack().transform)
                .transform_point2(corner.truncate())
                .extend(corner.z)
        };
        assert_eq!(bounds(&flats, mesh), by_corners(&flats, mesh, carry));
    }
}

#[test]
fn an_instance_with_any_float_not_finite_is_left_out() {
    #[derive(MultiMeshInstance, Clone)]
    struct Whole(#[transform3d] Rows3d);

    // A mesh that is flat in Z would hide a bad Z axis from a careless product.
    let mesh = Aabb { min: [-1., 0., 0.], max: [0., 1., 0.] };
    for (index, bad) in (0..12)
        .flat_map(|index| [f32::NAN, f32::INFINITY, f32::NEG_INFINITY].map(|bad| (index, bad)))
    {
        let mut floats = [1000.; 12];
        floats[index] = bad;
        let spoiled = Whole(bytemuck::cast(floats));
        for count in [1, 2, 19] {
            assert_eq!(bounds(&vec![spoiled.clone(); count], mesh), None);
            let mut items = vec![Whole(Rows3d::IDENTITY); count];
            items.insert(index % count, spoiled.clone());
            assert_eq!(bounds(&items, mesh), Some(mesh), "{bad} in index {index}");
        }
    }
    assert_eq!(bounds(&[Flat([0.; 2], f32::NAN, [1.; 2])], mesh), None);
}

#[test]
fn an_instance_that_overflows_on_one_side_is_left_out_of_many() {
    let mesh = Aabb { min: [0.; 3], max: [2.; 3] };
    for (scale, place) in [(3e38, 0), (-3e38, 64), (-3e38, 299)] {
        let mut items = Vec::from_iter((0..300).map(|x| Solid([x as f32; 3], [0.; 4], [1.; 3])));
        items.insert(place, Solid([-9.; 3], [0.; 4], [1., scale, 1.]));
        assert_eq!(bounds(&items, mesh), Some(Aabb { min: [0.; 3], max: [301.; 3] }));
    }
}

#[test]
fn far_instances_still_count() {
    let far = Solid([3e38, -3e38, 3e38], [0.; 4], [1.; 3]);
    assert_eq!(
        bounds(std::slice::from_ref(&far), Aabb::default()),
        Some(Aabb { min: far.0, max: far.0 })
    );
}
