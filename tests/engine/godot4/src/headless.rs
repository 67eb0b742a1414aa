//! For `--headless`, which draws no frame.

use mmbuf::godot::{Uploader, upload, upload_rid};

use crate::stage::*;

tests![reading_needs_no_frame, a_rid_is_not_refused_for_keeping_no_count];

async fn reading_needs_no_frame() {
    tree().set_physics_interpolation_enabled(true);
    let mut multimesh = multimesh();
    let mut uploader = Uploader::new(multimesh.clone());
    for count in [0, 3, 0, 2] {
        let items = cubes(0..count);
        for way in 0..4 {
            tick().await;
            uploader.upload(&cubes(9..12)).unwrap();
            match way {
                0 => uploader.upload(&items),
                1 => upload(&mut multimesh, &items),
                2 => uploader.upload_keyed((0..).zip(&items)),
                _ => uploader.upload_interpolated(&items, &cubes(5..5 + count)),
            }
            .unwrap();
            assert_holds(&multimesh, &items);
            assert_holds(&saved(&multimesh, "res://saved.res"), &items);
        }
    }
    drop(uploader);
    assert_holds(&multimesh, &cubes(0..2));
}

async fn a_rid_is_not_refused_for_keeping_no_count() {
    let rid = server().multimesh_create();
    upload_rid(rid, &cubes(0..3)).unwrap();
    assert_eq!(server().multimesh_get_buffer(rid).len(), 60);
    server().free_rid(rid);
}
