//! The box that the engine culls by.

use godot::classes::{BoxMesh, MultiMesh};
use godot::prelude::*;
use mmbuf::godot::{Bounds, Uploader, upload};

use crate::stage::*;

tests![
    spares_and_a_nan_do_not_spoil_the_bounds,
    the_engines_own_bounds_ignore_spares,
    auto_follows_the_mesh,
    explicit_bounds,
    the_users_box_stays_theirs_and_wins,
    far_2d_instances_stay_drawn,
    far_2d_instances_on_a_rid_stay_drawn,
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

async fn far_2d_instances_stay_drawn() {
    for way in ["uploader", "one shot", "by hand"] {
        let mut stage = Stage::flat();
        let mut uploader = Uploader::new(stage.multimesh.clone());
        for x in [1, 5000, -70_000] {
            stage.look_from(x - 1);
            match way {
                "uploader" => uploader.upload(&square(x)).unwrap(),
                "one shot" => upload(&mut stage.multimesh, &square(x)).unwrap(),
                _ => upload_by_hand(&mut stage.multimesh, &square(x)),
            }
            let vanishes = way == "by hand" && x != 1;
            assert_eq!(stage.drawn().await, if vanishes { vec![] } else { vec![x] }, "{way}");
        }
    }
}

async fn far_2d_instances_on_a_rid_stay_drawn() {
    for bounds in [Bounds::Auto, Bounds::Radius(1.)] {
        let mut stage = Stage::flat();
        let bare = stage.add_rid();
        let mut uploader = Uploader::from_rid(bare.rid, bounds);
        // The item takes its rectangle now, before any upload.
        frame().await;
        for x in [1, 5000, -70_000] {
            stage.look_from(x - 1);
            uploader.upload(&square(x)).unwrap();
            assert_eq!(stage.drawn().await, [x]);
        }
    }
}
