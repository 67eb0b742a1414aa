//! The box that the engine culls by.

use godot::classes::{BoxMesh, MultiMesh, PointMesh};
use godot::prelude::*;
use mmbuf::godot::{Bounds, Uploader, upload, upload_rid};

use crate::stage::*;

tests![
    spares_and_a_nan_do_not_spoil_the_bounds,
    the_engines_own_bounds_ignore_spares,
    auto_follows_the_mesh,
    explicit_bounds,
    the_users_box_stays_theirs_and_wins,
    bounds_follow_the_mesh_between_uploads,
    one_point_is_drawn,
    a_nan_hides_nothing_where_the_engine_computes_bounds,
    a_copy_has_the_right_bounds,
];

async fn spares_and_a_nan_do_not_spoil_the_bounds() {
    let mut stage = Stage::solid();
    stage.look_from(100);
    let mut uploader = Uploader::new(stage.multimesh.clone()).with_capacity(50);
    let mut items = cubes([101, 103, 0, 200]);
    items[2].position.y = f32::NAN;
    uploader.upload(&items).unwrap();
    assert_eq!((stage.multimesh.get_aabb(), stage.drawn().await), (span(101, 200), vec![101, 103]));
    uploader.upload(&items[2..3]).unwrap();
    assert!(stage.multimesh.get_aabb().size.length() < 0.001);

    // The control: the engine's own bounds forget what came before a NaN.
    drop(uploader);
    upload_by_hand(&mut stage.multimesh, &items);
    assert_ne!(stage.multimesh.get_aabb(), span(101, 200));
}

async fn the_engines_own_bounds_ignore_spares() {
    let mut multimesh = MultiMesh::new_gd();
    let mut uploader = Uploader::new(multimesh.clone()).with_capacity(50);
    uploader.upload(&cubes([100, 105])).unwrap();
    frame().await;
    multimesh.set_mesh(&BoxMesh::new_gd());
    assert_eq!(multimesh.get_aabb(), span(100, 105));

    let stage = Stage::solid();
    let bare = stage.add_rid();
    let mut uploader = Uploader::from_rid(bare.rid, Bounds::Radius(9.)).with_capacity(50);
    uploader.upload(&cubes(-9..9)).unwrap();
    uploader.set_bounds(Bounds::Auto);
    uploader.upload(&cubes([100, 105])).unwrap();
    assert_eq!(server().multimesh_get_aabb(bare.rid), span(100, 105));
}

async fn auto_follows_the_mesh() {
    let mut stage = Stage::solid();
    let mut uploader = Uploader::new(stage.multimesh.clone());
    uploader.upload(&cubes([-2])).unwrap();
    assert_eq!(stage.drawn().await, [0; 0]);

    let mut long = BoxMesh::new_gd();
    long.set_size(Vector3::new(7., 1., 1.));
    stage.multimesh.set_mesh(&long);
    uploader.upload(&cubes([-2])).unwrap();
    assert_eq!((stage.multimesh.get_aabb(), stage.drawn().await), (span(-5, 1), vec![0, 1]));

    long.set_custom_aabb(span(0, 30));
    uploader.upload(&cubes([-2])).unwrap();
    assert_eq!(stage.multimesh.get_aabb(), span(-2, 28));
}

async fn explicit_bounds() {
    let mut multimesh = multimesh();
    multimesh.set_custom_aabb(span(-99, 99));
    let mut uploader = Uploader::new(multimesh.clone());
    for (bounds, expected) in [
        (Bounds::Mesh(span(0, 2).into()), span(10, 22)),
        (Bounds::Radius(0.5), span(10, 20)),
        (Bounds::Fixed(span(1, 2).into()), span(1, 2)),
        (Bounds::Auto, span(-99, 99)),
    ] {
        uploader.set_bounds(bounds);
        uploader.upload(&cubes([10, 20])).unwrap();
        assert_eq!(multimesh.get_aabb(), expected);
    }
}

async fn the_users_box_stays_theirs_and_wins() {
    let mut multimesh = multimesh();
    let mut uploader = Uploader::new(multimesh.clone());
    for (property, expected) in
        [(Aabb::default(), span(3, 4)), (span(0, 9), span(0, 9)), (Aabb::default(), span(3, 4))]
    {
        multimesh.set_custom_aabb(property);
        uploader.upload(&cubes([3, 4])).unwrap();
        assert_eq!((multimesh.get_custom_aabb(), multimesh.get_aabb()), (property, expected));
    }
}

async fn bounds_follow_the_mesh_between_uploads() {
    for interrupted in [false, true] {
        let mut stage = Stage::solid();
        let mut uploader = stage.uploader();
        let mut below = cubes([2]);
        below[0].position.y = -5.;
        uploader.upload(&below).unwrap();
        if interrupted {
            uploader.upload_keyed([1, 1].into_iter().zip(cubes([50, 60]))).unwrap_err();
        }
        assert_eq!(stage.drawn().await, [0; 0]);
        let mut mesh = box_mesh(1., 12.);
        stage.multimesh.set_mesh(&mesh);
        assert_eq!(stage.drawn().await, [2]);
        mesh.set_size(Vector3::ONE);
        assert_eq!((stage.drawn().await, stage.multimesh.get_aabb().size), (vec![], Vector3::ONE));
        stage.multimesh.set_custom_aabb(span(50, 50));
        mesh.set_size(Vector3::new(3., 12., 1.));
        assert_eq!(stage.drawn().await, [0; 0]);
        stage.multimesh.set_custom_aabb(Aabb::default());
        assert_eq!(stage.drawn().await, [1, 2, 3]);
    }
}

async fn one_point_is_drawn() {
    let at_2 = mmbuf::Aabb { min: [2., 0., 0.], max: [2., 0., 0.] };
    for bounds in [Bounds::Auto, Bounds::Radius(0.), Bounds::Fixed(at_2)] {
        let mut stage = Stage::solid();
        stage.multimesh.set_mesh(&PointMesh::new_gd());
        let points = material("spatial", "void vertex() { POINT_SIZE = 4.0; }");
        stage.solid_node().set_material_override(&points);
        let mut uploader = stage.uploader();
        uploader.set_bounds(bounds);
        uploader.upload(&cubes([2])).unwrap();
        assert_eq!(stage.drawn().await, [2], "{bounds:?}");
    }
}

fn with_a_nan(xs: [i32; 2]) -> Vec<Cube> {
    let mut items = cubes([xs[0], xs[1], 5]);
    items[2].yaw = f32::NAN;
    items
}

async fn a_nan_hides_nothing_where_the_engine_computes_bounds() {
    for way in 0..3 {
        let mut stage = Stage::solid();
        let bare = stage.add_rid();
        match way {
            0 => upload(&mut stage.multimesh, &with_a_nan([1, 3])),
            1 => upload_rid(bare.rid, &with_a_nan([1, 3])),
            _ => Uploader::from_rid(bare.rid, Bounds::Auto).upload(&with_a_nan([1, 3])),
        }
        .unwrap();
        assert_eq!(stage.drawn().await, [1, 3]);
    }
}

async fn a_copy_has_the_right_bounds() {
    for bounds in [Bounds::Auto, Bounds::Fixed(span(0, 999).into())] {
        let (multimesh, stage) = (multimesh(), Stage::solid());
        let mut uploader = Uploader::new(multimesh.clone());
        uploader.set_bounds(bounds);
        for (items, expected) in [(with_a_nan([1, 900]), span(1, 900)), (cubes([1]), span(1, 1))] {
            uploader.upload(&items).unwrap();
            for copy in [multimesh.duplicate_resource(), saved(&multimesh, "res://saved.tres")] {
                stage.solid_node().set_multimesh(&copy);
                assert_eq!((stage.drawn().await, copy.get_aabb()), (vec![1], expected));
            }
        }
    }
}
