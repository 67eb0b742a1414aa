//! Sharing the engine with a render thread, and outliving it.

use std::cell::RefCell;

use godot::classes::{ClassDb, MultiMesh};
use godot::prelude::*;
use mmbuf::godot::{Batch, Bounds, Uploader};

use crate::stage::*;

tests![uploads_never_wait_for_the_render_thread if threaded(), uploaders_outlive_the_game];

async fn uploads_never_wait_for_the_render_thread() {
    let stage = Stage::solid();
    let bare = stage.add_rid();
    let mut uploaders =
        [Uploader::new(stage.multimesh.clone()), Uploader::from_rid(bare.rid, Bounds::Auto)];
    // While the render thread waits at this gate, a getter would never return.
    let mut gate: Gd<RefCounted> = ClassDb::singleton().instantiate("Semaphore").to();
    server().call_on_render_thread(&gate.callable("wait"));
    for count in [1, 3, 2] {
        uploaders[0].upload_keyed((0..).zip(cubes(0..count))).unwrap();
        uploaders[1].upload(&cubes(5..5 + count)).unwrap();
    }
    gate.call("post", &[]);
    assert_eq!(stage.drawn().await, [0, 1, 5, 6]);
}

type Held = (Uploader<Cube>, Gd<MultiMesh>, Batch<Cube>);

thread_local! {
    static UNTIL_DEINIT: RefCell<Option<Held>> = const { RefCell::new(None) };
    static PAST_THE_ENGINE: RefCell<Vec<(Uploader<Cube>, Batch<Cube>)>> = const { RefCell::new(Vec::new()) };
}

#[derive(GodotClass)]
#[class(no_init, base = Node)]
struct Holder {
    _held: Held,
}

/// The harness checks that the engine then exits cleanly.
async fn uploaders_outlive_the_game() {
    tree().set_physics_interpolation_enabled(true);
    let held = || {
        let multimesh = multimesh();
        let mut uploader = Uploader::new(multimesh.clone());
        let mut batch = Batch::new();
        batch.fill(&cubes(0..3));
        uploader.upload_batch(&mut batch).unwrap();
        assert_holds(&multimesh, &cubes(0..3));
        uploader.upload_interpolated(&cubes(1..4), &cubes(0..3)).unwrap();
        (uploader, multimesh, batch)
    };
    tree().get_root().unwrap().add_child(&Gd::from_object(Holder { _held: held() }));
    tree().get_root().unwrap().add_child(&crate::nodes::school(&multimesh(), 1));
    UNTIL_DEINIT.set(Some(held()));
    // The engine reports these as leaks, so they have a run of their own.
    if argument("leak") {
        PAST_THE_ENGINE.set([held(), held()].map(|held| (held.0, held.2)).into());
    }
}

pub(crate) fn on_deinit(stage: InitStage) {
    match stage {
        InitStage::Scene => drop(UNTIL_DEINIT.take()),
        InitStage::Servers => {
            if let Some((_uploader, mut batch)) = PAST_THE_ENGINE.with_borrow_mut(Vec::pop) {
                batch.fill(&cubes(0..3));
                assert!(*batch == mmbuf::pack(&cubes(0..3)));
            }
        }
        _ => {}
    }
}
