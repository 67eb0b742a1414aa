//! `Uploader::for_node` in a game.

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::notify::Node3DNotification;
use godot::classes::{IMultiMeshInstance3D, MultiMesh, MultiMeshInstance2D, MultiMeshInstance3D};
use godot::prelude::*;
use mmbuf::godot::{Chunks, Crowd, Uploader};
use mmbuf::{Error, TransformFormat};

use crate::stage::*;

tests![
    a_scene_can_be_instanced_twice,
    uploaders_that_take_turns_are_warned_once,
    freeing_the_node_costs_no_upload,
    a_node_that_comes_back_was_handed_back,
    a_node_given_another_multimesh_is_followed,
    a_wrong_or_freed_node_is_an_error,
    uploading_outside_ticks_is_silent,
];

/// It has every virtual method that the engine could call back while `ready` runs.
#[derive(GodotClass)]
#[class(init, tool, base = MultiMeshInstance3D)]
pub(crate) struct School {
    x: i32,
    uploader: Option<Uploader<Cube>>,
    chunks: Option<Chunks<Cube>>,
    crowd: Option<Crowd<Cube>>,
    base: Base<MultiMeshInstance3D>,
}

#[godot_api]
impl IMultiMeshInstance3D for School {
    fn ready(&mut self) {
        let mut uploader = Uploader::for_node(self.to_gd()).with_capacity(9);
        uploader.upload(&cubes([self.x])).unwrap();
        self.uploader = Some(uploader);
        let mut chunks = Chunks::new(self.to_gd());
        chunks.extend(cubes([self.x]));
        chunks.upload().unwrap();
        self.chunks = Some(chunks);
        if godot::init::is_editor_hint() {
            let crowd = Crowd::new(self.to_gd());
            self.crowd.insert(crowd).upload(&cubes([self.x + 1])).unwrap();
        }
    }

    fn on_notification(&mut self, what: Node3DNotification) {
        if what == Node3DNotification::EXTENSION_RELOADED {
            // Only the engine's side of a node survives.
            let x = self.base().get_meta("x").to();
            self.x = x;
            self.ready();
        }
    }

    fn on_get(&self, _property: StringName) -> Option<Variant> {
        None
    }

    fn on_set(&mut self, _property: StringName, _value: Variant) -> bool {
        false
    }

    fn on_validate_property(&self, _property: &mut godot::register::info::PropertyInfo) {}
}

#[godot_api]
impl School {
    #[func]
    fn place(&mut self, x: i32) {
        self.x = x;
        self.base_mut().set_meta("x", &x.to_variant());
    }

    /// Enough for threads, were they used.
    #[func]
    fn upload_many(&mut self) {
        self.uploader.as_mut().unwrap().par_upload(&cubes([self.x; 40_000])).unwrap();
        self.uploader.as_mut().unwrap().upload(&cubes([self.x])).unwrap();
    }

    /// Leaves an uploader that is never dropped, as one in a static is.
    #[func]
    fn forget_an_uploader(&self, rid: Rid) {
        std::mem::forget(Uploader::<Cube>::from_rid(rid, Default::default()));
    }
}

pub(crate) fn school(multimesh: &Gd<MultiMesh>, x: i32) -> Gd<School> {
    let mut school = School::new_alloc();
    school.set_multimesh(multimesh);
    school.bind_mut().x = x;
    school
}

async fn a_scene_can_be_instanced_twice() {
    let (mut stage, shared) = (Stage::solid(), multimesh());
    stage.viewport.add_child(&school(&shared, 2));
    stage.viewport.add_child(&school(&shared, 6));
    assert_eq!((stage.drawn().await, shared.get_instance_count()), (vec![2, 6], 0));
}

/// The harness counts the warnings between these two lines.
async fn uploaders_that_take_turns_are_warned_once() {
    let stage = Stage::solid();
    let mut uploaders = [(); 3].map(|()| Uploader::new(stage.multimesh.clone()));
    godot_warn!("turns begin");
    for x in 0..8 {
        uploaders[x as usize % 3].upload(&cubes([x])).unwrap();
        assert_eq!(stage.drawn().await, [x]);
    }
    godot_warn!("turns end");
}

#[derive(GodotClass)]
#[class(init, base = MultiMeshInstance2D)]
struct Flock {
    uploader: Option<Uploader<Square>>,
}

async fn freeing_the_node_costs_no_upload() {
    tree().set_physics_interpolation_enabled(true);
    for way in ["freed", "dropped, then freed", "dropped"] {
        let (mut stage, mut flock) = (Stage::flat(), Flock::new_alloc());
        stage.viewport.add_child(&flock);
        let mut uploader = Uploader::for_node(flock.clone());
        uploader.upload_interpolated(&square(1), &square(2)).unwrap();
        flock.bind_mut().uploader = Some(uploader);
        // In 2D each upload emits `changed`.
        let uploads = Rc::new(Cell::new(0));
        let counter = uploads.clone();
        flock
            .get_multimesh()
            .unwrap()
            .signals()
            .changed()
            .connect(move || counter.set(counter.get() + 1));
        if way != "freed" {
            stage.viewport.remove_child(&flock);
            flock.bind_mut().uploader = None;
        }
        if way == "dropped" {
            frame().await;
        }
        flock.free();
        frame().await;
        assert_eq!((uploads.get() > 0, Rc::strong_count(&uploads)), (way == "dropped", 1), "{way}");
    }
}

async fn a_node_that_comes_back_was_handed_back() {
    let mut stage = Stage::solid();
    let mut school = school(&stage.multimesh, 2);
    stage.viewport.add_child(&school);
    stage.viewport.remove_child(&school);
    school.bind_mut().uploader = None;
    school.bind_mut().chunks = None;
    stage.viewport.add_child(&school);
    assert_eq!(
        (stage.drawn().await, school.get_multimesh().unwrap().get_instance_count()),
        (vec![2], 1)
    );
}

async fn a_node_given_another_multimesh_is_followed() {
    let mut stage = Stage::solid();
    let mut uploaders = [stage.uploader(), stage.uploader()];
    let mut wide = multimesh();
    wide.set_mesh(&box_mesh(3., 1.));
    stage.solid_node().set_multimesh(&wide);
    let mut copies = Vec::new();
    for x in 1..5 {
        uploaders[x as usize % 2].upload(&cubes([x])).unwrap();
        assert_eq!(stage.drawn().await, [x - 1, x, x + 1]);
        copies.push(stage.solid_node().get_multimesh());
    }
    assert!(wide.get_instance_count() == 0 && copies.iter().all(|copy| *copy == copies[0]));
}

async fn a_wrong_or_freed_node_is_an_error() {
    let node = MultiMeshInstance2D::new_alloc();
    let instances = TransformFormat::Transform3d;
    assert_eq!(
        Uploader::for_node(node.clone()).upload(&cubes([1])),
        Err(Error::WrongDimension { instances })
    );
    assert_eq!(node.get_multimesh(), None);
    let (mut uploader, stale) = (Uploader::for_node(node.clone()), node.clone());
    uploader.upload(&square(1)).unwrap();
    node.free();
    frame().await;
    assert_eq!(
        [uploader.upload(&square(1)), Uploader::for_node(stale).upload(&square(1))],
        [Err(Error::NodeFreed); 2]
    );
}

/// The engine warns after some thousands of such calls, and the harness refuses that warning.
async fn uploading_outside_ticks_is_silent() {
    tree().set_physics_interpolation_enabled(true);
    let mut stage = Stage::solid();
    let mut uploader = stage.uploader();
    frame().await;
    for _ in 0..2500 {
        uploader.upload(&cubes([1])).unwrap();
        uploader.upload_interpolated(&cubes([2]), &cubes([2])).unwrap();
    }
    assert_eq!(stage.drawn().await, [2]);
}
