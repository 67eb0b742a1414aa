//! Dropping an uploader changes nothing that is drawn.

use godot::prelude::*;
use mmbuf::godot::{Bounds, Uploader, upload};

use crate::stage::*;

tests![
    a_drop_keeps_what_is_drawn_and_leaves_no_box,
    a_drop_spares_what_others_uploaded,
    a_drop_does_nothing_to_a_rid,
    an_earlier_uploader_never_writes_again,
    a_drop_keeps_a_setters_change,
    a_drop_keeps_explicit_bounds,
    a_drop_leaves_no_visible_count,
    a_drop_ends_a_blend,
    a_drop_lets_the_engine_interpolate_again if !threaded(),
];

async fn a_drop_keeps_what_is_drawn_and_leaves_no_box() {
    for interpolated in [false, true] {
        tree().set_physics_interpolation_enabled(interpolated);
        let mut stage = Stage::solid();
        stage.look_from(100);
        let mut uploader = Uploader::new(stage.multimesh.clone()).with_capacity(9);
        let mut items = cubes([101, 0, 200]);
        items[1].position.x = f32::NAN;
        uploader.upload(&items).unwrap();
        drop(uploader);
        frame().await;
        assert_eq!((stage.drawn().await, stage.multimesh.get_aabb()), (vec![101], span(101, 200)));

        stage.look_from(0);
        upload_by_hand(&mut stage.multimesh, &cubes(0..5));
        for _ in 0..12 {
            frame().await;
        }
        assert_eq!(stage.drawn().await, [0, 1, 2, 3, 4]);
    }
}

async fn a_drop_spares_what_others_uploaded() {
    let mut stage = Stage::solid();
    let [mut old, mut new] = [(); 2].map(|()| Uploader::new(stage.multimesh.clone()));
    old.upload(&cubes([1])).unwrap();
    new.upload(&cubes([2])).unwrap();
    drop(old);
    assert_eq!(stage.drawn().await, [2]);

    upload_by_hand(&mut stage.multimesh, &cubes([104, 105]));
    stage.multimesh.set_visible_instance_count(-1);
    drop(new);
    stage.look_from(100);
    assert_eq!(stage.drawn().await, [104, 105]);
}

async fn a_drop_does_nothing_to_a_rid() {
    let stage = Stage::solid();
    let bare = stage.add_rid();
    let [mut kept, mut orphan] =
        [(); 2].map(|()| Uploader::from_rid(bare.rid, Bounds::Radius(0.5)));
    orphan.upload(&cubes([1])).unwrap();
    kept.upload(&cubes([3])).unwrap();
    drop(kept);
    assert_eq!(
        (stage.drawn().await, server().multimesh_get_custom_aabb(bare.rid)),
        (vec![3], span(3, 3))
    );
    // Any call on a freed RID would log an error.
    drop((bare, orphan));
}

async fn an_earlier_uploader_never_writes_again() {
    tree().set_physics_interpolation_enabled(true);
    for one_shot in [false, true] {
        let mut stage = Stage::solid().colored();
        let [mut old, mut new] = [(); 2].map(|()| Uploader::new(stage.multimesh.clone()));
        tick().await;
        // The same count and the same box, with a blend under way.
        old.upload_interpolated(&painted(Color::RED, [1, 3, 10]), &cubes([1, 5, 10])).unwrap();
        let green = painted(Color::GREEN, [1, 7, 10]);
        if one_shot { upload(&mut stage.multimesh, &green) } else { new.upload(&green) }.unwrap();
        assert_eq!(stage.colors().await, [(1, Color::GREEN), (7, Color::GREEN)]);
        drop(old);
        assert_eq!(stage.colors().await, [(1, Color::GREEN), (7, Color::GREEN)]);
    }
}

async fn a_drop_keeps_a_setters_change() {
    let mut stage = Stage::solid().colored();
    let mut uploader = Uploader::new(stage.multimesh.clone()).with_capacity(9);
    uploader.upload(&painted(Color::RED, [1, 3])).unwrap();
    stage.multimesh.set_instance_color(1, Color::BLUE);
    stage.frames().await;
    drop(uploader);
    assert_eq!(stage.colors().await, [(1, Color::RED), (3, Color::BLUE)]);
    assert_eq!(stage.multimesh.get_instance_count(), 2);
}

async fn a_drop_keeps_explicit_bounds() {
    for (bounds, capacity) in [
        (Bounds::Mesh(span(20, 20).into()), 0),
        (Bounds::Radius(21.), 9),
        (Bounds::Fixed(span(0, 7).into()), 9),
    ] {
        let mut stage = Stage::solid();
        let shifted = material("spatial", "void vertex() { VERTEX.x += 20.0; }");
        stage.solid_node().set_material_override(&shifted);
        let mut uploader = stage.uploader().with_capacity(capacity);
        uploader.set_bounds(bounds);
        uploader.upload(&cubes([-18])).unwrap();
        drop(uploader);
        assert_eq!(stage.drawn().await, [2], "{bounds:?}");
    }
}

async fn a_drop_leaves_no_visible_count() {
    for (custom_aabb, first) in [(span(0, 7), 3), (span(0, 7), 1), (Aabb::default(), 3)] {
        let mut stage = Stage::solid();
        stage.multimesh.set_custom_aabb(custom_aabb);
        let mut uploader = Uploader::new(stage.multimesh.clone());
        uploader.upload(&cubes(0..first)).unwrap();
        uploader.upload(&cubes([6])).unwrap();
        drop(uploader);
        assert_eq!(stage.drawn().await, [6]);
        upload_by_hand(&mut stage.multimesh, &cubes(0..4));
        assert_eq!(stage.drawn().await, [0, 1, 2, 3]);
    }
}

async fn a_drop_ends_a_blend() {
    tree().set_physics_interpolation_enabled(true);
    let stage = Stage::solid();
    let (bare, freed) = (stage.add_rid(), stage.add_rid());
    let mut uploaders = [
        Uploader::new(stage.multimesh.clone()),
        Uploader::from_rid(bare.rid, Bounds::Radius(1.)),
        Uploader::from_rid(freed.rid, Bounds::Radius(1.)),
    ];
    tick().await;
    for (uploader, x) in uploaders.iter_mut().zip([7, 6, 5]) {
        uploader.upload_interpolated(&cubes([x]), &cubes([0])).unwrap();
    }
    frame().await;
    drop((freed, uploaders));
    assert_eq!(stage.frames().await, [[6, 7]; 5]);
}

/// With a render thread the engine's own interpolation fails.
async fn a_drop_lets_the_engine_interpolate_again() {
    tree().set_physics_interpolation_enabled(true);
    for (for_node, mode) in [(true, 0), (false, 0), (true, MODE_OFF), (false, MODE_OFF)] {
        let mut stage = Stage::solid();
        stage.node.set("physics_interpolation_mode", &mode.to_variant());
        let mut uploader =
            if for_node { stage.uploader() } else { Uploader::new(stage.multimesh.clone()) };
        uploader.upload(&cubes([0])).unwrap();
        drop(uploader);
        tick().await;
        stage
            .multimesh
            .set_instance_transform(0, Transform3D::IDENTITY.translated(Vector3::RIGHT * 6.));
        let expected = if mode == MODE_OFF { [[6]; 5] } else { [[1], [2], [3], [4], [5]] };
        assert_eq!(stage.frames().await, expected, "{for_node}, {mode}");
    }
}
