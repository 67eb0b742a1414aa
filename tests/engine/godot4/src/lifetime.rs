//! Dropping an uploader, and sharing the engine with a render thread.

use std::cell::RefCell;

use godot::classes::{ClassDb, MultiMesh, Os};
use godot::prelude::*;
use mmbuf::godot::{Bounds, Uploader};

use crate::stage::*;

tests![
    a_drop_keeps_what_is_drawn_and_leaves_no_box,
    a_drop_spares_what_others_uploaded,
    a_drop_does_nothing_to_a_rid,
    uploads_never_wait_for_the_render_thread,
    uploaders_outlive_the_game,
];

async fn a_drop_keeps_what_is_drawn_and_leaves_no_box() {
    for &interpolated in interpolation_settings() {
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

async fn uploads_never_wait_for_the_render_thread() {
    let stage = Stage::solid();
    let bare = stage.add_rid();
    let mut uploaders =
        [Uploader::new(stage.multimesh.clone()), Uploader::from_rid(bare.rid, Bounds::Auto)];
    // While the render thread waits at this gate, a getter would never return.
    let mut gate: Gd<RefCounted> = ClassDb::singleton().instantiate("Semaphore").to();
    if !server().is_on_render_thread() {
        server().call_on_render_thread(&gate.callable("wait"));
    }
    for count in [1, 3, 2] {
        uploaders[0].upload(&cubes(0..count)).unwrap();
        uploaders[1].upload(&cubes(5..5 + count)).unwrap();
    }
    gate.call("post", &[]);
    assert_eq!(stage.drawn().await, [0, 1, 5, 6]);
}

type Held = (Uploader<Cube>, Gd<MultiMesh>);

thread_local! {
    static UNTIL_DEINIT: RefCell<Option<Held>> = const { RefCell::new(None) };
    static PAST_THE_ENGINE: RefCell<Vec<Uploader<Cube>>> = const { RefCell::new(Vec::new()) };
}

#[derive(GodotClass)]
#[class(no_init, base = Node)]
struct Holder {
    _held: Held,
}

/// The harness checks that the engine then exits cleanly.
async fn uploaders_outlive_the_game() {
    let held = || {
        let multimesh = multimesh();
        let mut uploader = Uploader::new(multimesh.clone());
        uploader.upload(&cubes(0..3)).unwrap();
        assert_holds(&multimesh, &cubes(0..3));
        (uploader, multimesh)
    };
    tree().get_root().unwrap().add_child(&Gd::from_object(Holder { _held: held() }));
    UNTIL_DEINIT.set(Some(held()));
    // The engine reports these as leaks, so they have a run of their own.
    if Os::singleton().get_cmdline_user_args().contains("leak") {
        PAST_THE_ENGINE.set(vec![held().0, held().0]);
    }
}

pub(crate) fn on_deinit(stage: InitStage) {
    match stage {
        InitStage::Scene => drop(UNTIL_DEINIT.take()),
        InitStage::Servers => drop(PAST_THE_ENGINE.with_borrow_mut(Vec::pop)),
        _ => {}
    }
}
