//! Physics interpolation, with six frames to a tick.

use godot::prelude::*;
use mmbuf::godot::{Bounds, Uploader, read, upload};

use crate::stage::*;

tests![
    plain_uploads_never_streak,
    interpolated_uploads_blend_all_but_integers,
    uploads_follow_the_scene_trees_setting,
    plain_uploads_leave_an_uninterpolated_node_so,
    a_blend_does_not_overwrite_a_later_upload,
];

async fn tick() {
    tree().signals().physics_frame().to_future().await;
}

/// The cells that are covered in each of a tick's first five frames.
async fn frames(stage: &Stage) -> Vec<Vec<i32>> {
    let mut frames = Vec::new();
    for _ in 0..5 {
        frames.push(stage.drawn().await);
    }
    frames
}

async fn plain_uploads_never_streak() {
    tree().set_physics_interpolation_enabled(true);
    for way in ["uploader", "one shot", "by hand"] {
        let mut stage = Stage::solid();
        upload(&mut stage.multimesh, &cubes([])).unwrap();
        let mut uploader = Uploader::new(stage.multimesh.clone());
        // A spawn, growth, a new order, and a death.
        for xs in [&[7][..], &[0, 7], &[7, 0], &[0]] {
            tick().await;
            let items = cubes(xs.to_vec());
            match way {
                "uploader" => uploader.upload(&items).unwrap(),
                "one shot" => upload(&mut stage.multimesh, &items).unwrap(),
                _ => upload_by_hand(&mut stage.multimesh, &items),
            }
            let expected: Vec<i32> = (0..8).filter(|x| xs.contains(x)).collect();
            let streaked = frames(&stage).await.iter().any(|drawn| *drawn != expected);
            assert_eq!(streaked, way == "by hand", "{way}: {xs:?}");
        }
    }
}

async fn interpolated_uploads_blend_all_but_integers() {
    tree().set_physics_interpolation_enabled(true);
    let stage = Stage::solid();
    let mut uploader = Uploader::new(stage.multimesh.clone());
    let (current, mut previous) = (cubes([7]), cubes([0]));
    (previous[0].level, previous[0].flag) = (0., false);
    for _ in 0..3 {
        tick().await;
        uploader.upload_interpolated(&current, &previous).unwrap();
        assert_eq!(stage.multimesh.get_aabb(), span(0, 7));
        let drawn = frames(&stage).await.concat();
        assert!(drawn.len() >= 4 && drawn.is_sorted_by(|a, b| a < b), "{drawn:?}");
    }
    tick().await;
    uploader.upload_interpolated(&current, &previous).unwrap();
    frame().await;
    frame().await;
    let [level, frame, flag, _] = read::<Cube>(&stage.multimesh).unwrap()[0].custom;
    assert!(0. < level && level < 0.5 && (frame, flag) == (7., 1.), "{level}, {frame}, {flag}");
}

async fn uploads_follow_the_scene_trees_setting() {
    for on_at_first in [false, true] {
        tree().set_physics_interpolation_enabled(on_at_first);
        let stage = Stage::solid();
        let bare = stage.add_rid();
        let uploaders = [
            Uploader::new(stage.multimesh.clone()),
            Uploader::from_rid(bare.rid, Bounds::Radius(1.)),
        ];
        for mut uploader in uploaders {
            for on in [false, true, false] {
                tree().set_physics_interpolation_enabled(on);
                tick().await;
                uploader.upload_interpolated(&cubes([7]), &cubes([0])).unwrap();
                assert_eq!(frames(&stage).await == [[7]; 5], !on);
                uploader.upload(&cubes([3])).unwrap();
                for _ in 0..3 {
                    assert_eq!(frames(&stage).await, [[3]; 5]);
                }
            }
            uploader.upload(&[]).unwrap();
        }
    }
}

async fn plain_uploads_leave_an_uninterpolated_node_so() {
    tree().set_physics_interpolation_enabled(true);
    let mut stage = Stage::solid();
    stage.node.set("physics_interpolation_mode", &MODE_OFF.to_variant());
    let mut uploader = Uploader::new(stage.multimesh.clone());
    for x in 0..5 {
        tick().await;
        uploader.upload(&cubes([x])).unwrap();
        // An interpolated MultiMesh would not have it until the next frame.
        assert_holds(&stage.multimesh, &cubes([x]));
        assert_eq!(stage.drawn().await, [x]);
    }
}

async fn a_blend_does_not_overwrite_a_later_upload() {
    tree().set_physics_interpolation_enabled(true);
    let mut stage = Stage::solid();
    stage.node.set("physics_interpolation_mode", &MODE_OFF.to_variant());
    let mut uploader = Uploader::new(stage.multimesh.clone());
    tick().await;
    uploader.upload_interpolated(&cubes([7]), &cubes([0])).unwrap();
    upload(&mut stage.multimesh, &cubes([3])).unwrap();
    assert_eq!(frames(&stage).await, [[3]; 5]);
}
