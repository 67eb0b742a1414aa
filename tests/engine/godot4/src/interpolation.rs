//! Physics interpolation, with six frames to a tick.

use godot::classes::multi_mesh::PhysicsInterpolationQuality;
use godot::classes::{Engine, MeshInstance3D, OmniLight3D, Os, QuadMesh};
use godot::prelude::*;
use mmbuf::MultiMeshInstance;
use mmbuf::godot::{Bounds, Uploader, read, upload, upload_rid};

use crate::stage::*;

tests![
    plain_uploads_never_streak,
    interpolated_uploads_blend_all_but_integers,
    uploads_follow_the_scene_trees_setting,
    plain_uploads_leave_an_uninterpolated_node_so,
    a_blend_does_not_overwrite_a_later_upload,
    plain_uploads_take_effect_at_once,
    switching_interpolation_brings_nothing_back,
    a_blend_that_the_engine_has_queued_is_defused if !threaded(),
    a_new_rid_is_not_read_back,
    a_large_upload_is_interpolated_in_every_slot,
    an_interpolation_ends_in_low_processor_mode,
    a_blend_follows_the_nodes_mode_and_ends_in_a_pause,
    a_shadow_follows_a_blend,
    a_mirror_flip_snaps,
    high_quality_keeps_a_turning_instance_whole,
];

async fn plain_uploads_never_streak() {
    tree().set_physics_interpolation_enabled(true);
    // With a render thread, the engine's own blending fails.
    for way in ["uploader", "one shot", "by hand"].into_iter().take(if threaded() { 2 } else { 3 })
    {
        let mut stage = Stage::solid();
        upload(&mut stage.multimesh, &cubes([])).unwrap();
        // This turns the engine's own blending on again.
        stage.solid_node().set_multimesh(&stage.multimesh);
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
            let streaked = stage.frames().await.iter().any(|drawn| *drawn != expected);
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
        let drawn = stage.frames().await.concat();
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
                assert_eq!(stage.frames().await == [[7]; 5], !on);
                uploader.upload(&cubes([3])).unwrap();
                for _ in 0..3 {
                    assert_eq!(stage.frames().await, [[3]; 5]);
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
    assert_eq!(stage.frames().await, [[3]; 5]);
}

async fn plain_uploads_take_effect_at_once() {
    tree().set_physics_interpolation_enabled(true);
    let mut stage = Stage::solid();
    let mut uploader = stage.uploader::<Cube>();
    tick().await;
    uploader.upload(&cubes(0..5)).unwrap();
    for _ in 0..2 {
        let mut records = read::<Cube>(&stage.multimesh).unwrap();
        records.remove(0);
        uploader.upload_iter(records).unwrap();
    }
    assert_holds(&saved(&stage.multimesh, "res://saved.res"), &cubes(2..5));
    assert_eq!(stage.frames().await, [[2, 3, 4]; 5]);
    upload(&mut stage.multimesh, &cubes([6])).unwrap();
    assert_holds(&saved(&stage.multimesh, "res://saved.res"), &cubes([6]));
}

async fn switching_interpolation_brings_nothing_back() {
    for switch_the_node in [false, true] {
        tree().set_physics_interpolation_enabled(true);
        let mut stage = Stage::solid();
        let mut uploader = Uploader::new(stage.multimesh.clone());
        tick().await;
        uploader.upload(&cubes([1])).unwrap();
        if switch_the_node {
            stage.node.set("physics_interpolation_mode", &MODE_OFF.to_variant());
            upload(&mut stage.multimesh, &cubes([5])).unwrap();
        } else {
            tree().set_physics_interpolation_enabled(false);
            uploader.upload(&cubes([5])).unwrap();
            tree().set_physics_interpolation_enabled(true);
        }
        for _ in 0..3 {
            assert_eq!(stage.frames().await, [[5]; 5]);
        }
    }
}

/// With a render thread the engine queues nothing without failing.
async fn a_blend_that_the_engine_has_queued_is_defused() {
    tree().set_physics_interpolation_enabled(true);
    for one_shot in [false, true] {
        let mut stage = Stage::solid();
        tick().await;
        upload(&mut stage.multimesh, &cubes([0])).unwrap();
        server().multimesh_set_physics_interpolated(stage.multimesh.get_rid(), true);
        upload_by_hand(&mut stage.multimesh, &cubes([7]));
        let mut uploader = Uploader::new(stage.multimesh.clone());
        for xs in [&[3, 4][..], &[2], &[5, 6, 7], &[1]] {
            let items = cubes(xs.to_vec());
            if one_shot { upload(&mut stage.multimesh, &items) } else { uploader.upload(&items) }
                .unwrap();
            assert_eq!(stage.frames().await, [xs; 5]);
        }
    }
}

async fn a_blend_follows_the_nodes_mode_and_ends_in_a_pause() {
    tree().set_physics_interpolation_enabled(true);
    let mut stage = Stage::solid();
    let mut uploader = stage.uploader();
    for mode in [MODE_OFF, 0] {
        stage.node.set("physics_interpolation_mode", &mode.to_variant());
        tick().await;
        uploader.upload_interpolated(&cubes([7]), &cubes([0])).unwrap();
        assert_eq!(stage.drawn().await == [7], mode == MODE_OFF);
    }
    tree().set_pause(true);
    tick().await;
    for _ in 0..3 {
        assert_eq!(stage.frames().await, [[7]; 5]);
    }
}

async fn a_shadow_follows_a_blend() {
    tree().set_physics_interpolation_enabled(true);
    let mut stage = Stage::solid();
    let (mut wall, mut quad, mut light) =
        (MeshInstance3D::new_alloc(), QuadMesh::new_gd(), OmniLight3D::new_alloc());
    quad.set_size(Vector2::new(40., 4.));
    wall.set_mesh(&quad);
    wall.set_position(Vector3::new(0., 0., -1.));
    light.set_position(Vector3::new(3.5, 0., 20.));
    light.set("omni_range", &90.to_variant());
    light.set("omni_attenuation", &0.to_variant());
    light.set_shadow(true);
    stage.viewport.add_child(&wall);
    stage.viewport.add_child(&light);
    stage.solid_node().set("cast_shadow", &3.to_variant());
    let mut uploader = stage.uploader();
    let shaded = async |stage: &Stage| {
        let cells = stage.colors().await.into_iter();
        cells.filter(|&(_, color)| color == Color::BLACK).map(|(cell, _)| cell).collect::<Vec<_>>()
    };
    uploader.upload(&cubes([1])).unwrap();
    stage.frames().await;
    assert_eq!(shaded(&stage).await, [1]);
    tick().await;
    uploader.upload_interpolated(&cubes([7]), &cubes([1])).unwrap();
    let mut path = Vec::new();
    for _ in 0..8 {
        path.extend(shaded(&stage).await);
    }
    path.dedup();
    assert!(path.len() >= 5 && path.is_sorted() && path.ends_with(&[7]), "{path:?}");
}

async fn a_mirror_flip_snaps() {
    #[derive(MultiMeshInstance)]
    struct Sprite(#[transform2d(position)] [f32; 2], #[transform2d(scale)] [f32; 2]);

    tree().set_physics_interpolation_enabled(true);
    let mut stage = Stage::flat();
    let mut uploader = stage.uploader();
    tick().await;
    uploader
        .upload_interpolated(&[Sprite([3., 0.], [-3., 1.])], &[Sprite([3., 0.], [3., 1.])])
        .unwrap();
    assert_eq!(stage.frames().await, [[2, 3, 4]; 5]);
}

async fn high_quality_keeps_a_turning_instance_whole() {
    #[derive(MultiMeshInstance)]
    struct Wheel(#[transform3d(position)] [f32; 3], #[transform3d(euler)] [f32; 3]);

    tree().set_physics_interpolation_enabled(true);
    for quality in [PhysicsInterpolationQuality::FAST, PhysicsInterpolationQuality::HIGH] {
        let mut stage = Stage::solid();
        stage.multimesh.set_mesh(&box_mesh(0.2, 9.));
        stage.multimesh.set_physics_interpolation_quality(quality);
        let mut uploader = stage.uploader();
        tick().await;
        // Upright and out of view at both ends, the bar lies across the view half way.
        let [now, before] = [3.1, 0.].map(|roll| [Wheel([-2., 0., 0.], [0., 0., roll])]);
        uploader.upload_interpolated(&now, &before).unwrap();
        let reaches = stage.frames().await.contains(&vec![0, 1, 2]);
        assert_eq!(reaches, quality == PhysicsInterpolationQuality::HIGH);
    }
}

/// Reading back leaves the engine with one copy for interpolation in place of three.
async fn a_new_rid_is_not_read_back() {
    let items = cubes(0..20_000);
    for one_shot in [true, false] {
        let grown = [false, true].map(|interpolated| {
            tree().set_physics_interpolation_enabled(interpolated);
            let rid = server().multimesh_create();
            server().force_sync();
            let before = engine_memory();
            match one_shot {
                true => upload_rid(rid, &items),
                false => Uploader::from_rid(rid, Bounds::Radius(1.)).upload(&items),
            }
            .unwrap();
            server().force_sync();
            let grown = engine_memory() - before;
            server().free_rid(rid);
            grown
        });
        assert!(grown[0].abs_diff(grown[1]) < 1_600_000, "{grown:?}");
    }
}

/// So many are streamed in pieces, where the renderer allows it.
async fn a_large_upload_is_interpolated_in_every_slot() {
    const COUNT: i32 = 9001;
    tree().set_physics_interpolation_enabled(true);
    for case in ["new", "filled by setters", "with a NaN", "beside TAA"] {
        let mut stage = Stage::solid();
        let [mut now, before] = [6, 0].map(|shift| cubes((1 - COUNT..=0).map(|x| x * 20 + shift)));
        match case {
            "filled by setters" => {
                upload(&mut stage.multimesh, &before).unwrap();
                stage.multimesh.set_instance_color(0, Color::WHITE);
            }
            "with a NaN" => now[77].yaw = f32::NAN,
            _ => {}
        }
        let _taa = (case == "beside TAA").then(with_taa);
        let mut uploader = Uploader::new(stage.multimesh.clone());
        for round in 0..3 {
            tick().await;
            uploader.upload_interpolated(&now, &before).unwrap();
            if round == 2 {
                // From here on the engine keeps a copy, and `read` gives that.
                stage.multimesh.get_instance_color(0);
                uploader.upload_interpolated(&now, &before).unwrap();
            }
            for _ in 0..3 {
                let shift = Engine::singleton().get_physics_interpolation_fraction() as f32 * 6.;
                assert_eq!(stage.drawn().await, [shift.round() as i32], "{case}, round {round}");
                if round == 1 {
                    let records = read::<Cube>(&stage.multimesh).unwrap();
                    let misplaced = records.iter().zip(&before).filter(|(record, cube)| {
                        (record.transform.origin()[0] - cube.position.x - shift).abs() > 0.1
                    });
                    assert_eq!(misplaced.count(), usize::from(case == "with a NaN"), "{case}");
                }
            }
        }
    }
}

async fn an_interpolation_ends_in_low_processor_mode() {
    tree().set_physics_interpolation_enabled(true);
    let mut stage = Stage::solid();
    let mut uploader = stage.uploader();
    stage.frames().await;
    Os::singleton().set_low_processor_usage_mode(true);
    let mut xs = Vec::new();
    for fraction in [None, Some(0.25), Some(0.5)] {
        tick().await;
        uploader.set_interpolation_fraction(fraction);
        if xs.len() < 2 {
            uploader.upload_interpolated(&cubes([8]), &cubes([0])).unwrap();
        }
        tick().await;
        tick().await;
        xs.push(read::<Cube>(&stage.multimesh).unwrap()[0].transform.origin()[0]);
    }
    let drawn = Engine::singleton().get_frames_drawn();
    tick().await;
    let idle_frames = Engine::singleton().get_frames_drawn() - drawn;
    Os::singleton().set_low_processor_usage_mode(false);
    assert_eq!((xs, idle_frames), (vec![8., 2., 4.], 0));
}
