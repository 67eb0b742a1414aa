//! Runs when the project opens in the editor with the argument `editor`.

use godot::classes::{IEditorPlugin, MultiMesh};
use godot::prelude::*;
use mmbuf::godot::{Chunks, Crowd, Uploader};

use crate::runner::Run;
use crate::stage::*;

tests![
    counts_are_exact,
    no_thread_starts_that_a_reload_would_strand,
    a_node_shows_a_preview_that_is_not_saved,
    chunks_show_a_preview,
    a_crowd_shows_a_preview_at_its_levels,
    previews_that_share_a_material_show_their_own_extras,
];

#[derive(GodotClass)]
#[class(tool, init, base = EditorPlugin)]
struct InEditor {
    #[init(val = Run::new(TESTS.to_vec()))]
    run: Run,
}

#[godot_api]
impl IEditorPlugin for InEditor {
    fn process(&mut self, _delta: f64) {
        if argument("editor") {
            // The editor draws only what has changed.
            godot::classes::Os::singleton().set_low_processor_usage_mode(false);
            self.run.step();
        }
    }
}

async fn previews_that_share_a_material_show_their_own_extras() {
    crate::extras::nodes_that_share_a_material_keep_sharing_it().await;
}

async fn counts_are_exact() {
    let multimesh = multimesh();
    let mut uploader = Uploader::new(multimesh.clone()).with_capacity(100);
    for count in [10, 11, 3, 0] {
        uploader.upload_iter(cubes(0..count).iter().filter(|_| true)).unwrap();
        uploader.upload(&cubes(0..count)).unwrap();
        assert_eq!(
            (multimesh.get_instance_count(), multimesh.get_visible_instance_count()),
            (count, -1)
        );
        assert_eq!(multimesh.get_custom_aabb(), Aabb::default());
    }
}

async fn a_node_shows_a_preview_that_is_not_saved() {
    // The editor is busy setting up at first.
    frame().await;
    let (mut solid, mut flat) = (Stage::solid(), Stage::flat());
    let originals = [solid.multimesh.clone(), flat.multimesh.clone()];
    let mut uploaders = (solid.uploader(), flat.uploader());
    uploaders.0.upload(&cubes([2])).unwrap();
    uploaders.1.upload(&square(5)).unwrap();
    assert_eq!((solid.drawn().await, flat.drawn().await), (vec![2], vec![5]));

    solid.multimesh.set_mesh(&box_mesh(3., 1.));
    solid.solid_node().set_position(Vector3::RIGHT);
    assert_eq!(solid.drawn().await, [2, 3, 4]);
    for (stage, original) in [&solid, &flat].into_iter().zip(originals) {
        assert_eq!(stage.node.get("multimesh").to::<Gd<MultiMesh>>(), original);
        assert_eq!((original.get_instance_count(), stage.node.get_child_count()), (0, 0));
    }
    drop(uploaders);
    assert_eq!((solid.drawn().await, flat.drawn().await), (vec![], vec![]));
}

async fn chunks_show_a_preview() {
    let stage = Stage::solid();
    let mut chunks = Chunks::new(stage.solid_node());
    chunks.extend(cubes([1, 6]));
    chunks.upload().unwrap();
    assert_eq!(stage.drawn().await, [1, 6]);
    assert_eq!((stage.multimesh.get_instance_count(), stage.node.get_child_count()), (0, 0));
}

async fn a_crowd_shows_a_preview_at_its_levels() {
    let mut stage = Stage::solid();
    stage.solid_node().set_visibility_range_end(3.);
    let mut crowd = Crowd::new(stage.solid_node());
    crowd.upload(&cubes([0, 3, 5, 24])).unwrap();
    assert_eq!(stage.drawn().await, [3, 5]);
    stage.look_from(20);
    assert_eq!(stage.drawn().await, [24]);
    assert_eq!((stage.multimesh.get_instance_count(), stage.node.get_child_count()), (0, 0));
}

async fn no_thread_starts_that_a_reload_would_strand() {
    #[derive(mmbuf::MultiMeshInstance, Clone, Copy)]
    #[transform2d(position, from = [u8::from(godot::init::is_main_thread()), 0])]
    struct Witness;

    let (multimesh, crowd) = (multimesh(), [Witness; 200_000]);
    Uploader::new(multimesh.clone()).par_upload(&crowd).unwrap();
    let records = [mmbuf::par_pack(&crowd), mmbuf::godot::read::<Witness>(&multimesh).unwrap()];
    assert!(records.concat().iter().all(|record| record.transform.origin() == [1., 0.]));
}
