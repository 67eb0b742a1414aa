//! Every entry point off the main thread, in a build with the binding's `experimental-threads`.

#[macro_use]
#[path = "../godot4/src/runner.rs"]
mod runner;
#[allow(dead_code, reason = "the main tests use the rest")]
#[path = "../godot4/src/stage.rs"]
mod stage;

use std::panic::{self, AssertUnwindSafe};
use std::thread;

use godot::classes::node::ProcessThreadGroup;
use godot::classes::{IMultiMeshInstance3D, MultiMesh, MultiMeshInstance3D};
use godot::prelude::*;
use mmbuf::godot::{Batch, Bounds, Chunks, Crowd, Uploader, read, upload, upload_rid};
use mmbuf::{Error, Order};

use stage::*;

// The first must come before anything on the main thread has used mmbuf.
tests![
    a_scene_that_is_built_on_a_worker_draws_once_it_is_added,
    a_node_in_a_sub_thread_group_is_told,
    every_upload_on_a_joined_thread_is_told,
    other_methods_work_or_say_so,
    a_node_that_is_freed_on_a_worker_harms_no_other,
];

fn tests() -> Vec<runner::Test> {
    TESTS.to_vec()
}

struct Extension;

// SAFETY: this is the library's only entry point, and the rest of it is safe code.
#[gdextension]
unsafe impl ExtensionLibrary for Extension {}

#[derive(GodotClass)]
#[class(base = MultiMeshInstance3D)]
struct School {
    multimesh: Gd<MultiMesh>,
    uploader: Uploader<Cube>,
    chunks: Option<Chunks<Cube>>,
    results: Vec<Result<(), Error>>,
    base: Base<MultiMeshInstance3D>,
}

#[godot_api]
impl IMultiMeshInstance3D for School {
    fn init(base: Base<MultiMeshInstance3D>) -> Self {
        let multimesh = MultiMesh::new_gd();
        let uploader = Uploader::new(multimesh.clone()).with_capacity(9);
        Self { multimesh, uploader, chunks: None, results: Vec::new(), base }
    }

    fn process(&mut self, _delta: f64) {
        let uploaded = self.uploader.upload(&cubes([2]));
        self.results = vec![uploaded, self.chunks.as_mut().unwrap().upload()];
    }
}

/// A node that draws a cube at 2 by its uploader, and one at 5 by its chunks.
fn school() -> Gd<School> {
    let mut school = School::new_alloc();
    let multimesh = school.bind().multimesh.clone();
    school.set_multimesh(&multimesh);
    let mut chunks = Chunks::new(school.clone()).with_chunk_size(4.);
    chunks.extend(cubes([5]));
    school.bind_mut().chunks = Some(chunks);
    school
}

async fn add(stage: &mut Stage, school: &Gd<School>) {
    school.get_multimesh().unwrap().set_mesh(&box_mesh(1., 1.));
    stage.viewport.add_child(school);
    frame().await;
}

/// The main thread waits meanwhile, so a getter of the server would never return.
fn on_a_worker<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

async fn a_scene_that_is_built_on_a_worker_draws_once_it_is_added() {
    let built = on_a_worker(|| {
        school().free();
        school().instance_id()
    });
    let (mut stage, school) = (Stage::solid(), Gd::from_instance_id(built));
    add(&mut stage, &school).await;
    assert_eq!(stage.drawn().await, [2, 5]);
    assert_eq!(school.bind().results, [Ok(()); 2]);

    // Only with no render thread can mmbuf ask about a RID, so this shows that it knows which.
    if !threaded() {
        assert_eq!(upload_rid(box_mesh(1., 1.).get_rid(), &cubes([1])), Err(Error::InvalidRid));
    }
}

async fn a_node_in_a_sub_thread_group_is_told() {
    let (mut stage, mut school) = (Stage::solid(), school());
    add(&mut stage, &school).await;
    frame().await;
    school.set_process_thread_group(ProcessThreadGroup::SUB_THREAD);
    frame().await;
    assert_eq!(stage.drawn().await, [2, 5]);
    assert_eq!(school.bind().results, [Err(Error::NotMainThread); 2]);
}

async fn every_upload_on_a_joined_thread_is_told() {
    let mut stage = Stage::solid();
    upload(&mut stage.multimesh, &cubes([4])).unwrap();
    let (id, rid) = (stage.multimesh.instance_id(), stage.multimesh.get_rid());
    let results = on_a_worker(|| {
        let (mut multimesh, items) = (Gd::<MultiMesh>::from_instance_id(id), cubes([1]));
        let mut results = vec![
            upload(&mut multimesh, &items),
            upload_rid(rid, &items),
            read::<Cube>(&multimesh).map(drop),
        ];
        let node = MultiMeshInstance3D::new_alloc();
        for mut uploader in [
            Uploader::new(multimesh),
            Uploader::from_rid(rid, Bounds::Radius(1.)),
            Uploader::for_node(node.clone()),
        ] {
            results.extend([
                uploader.upload(&items),
                uploader.par_upload(&items),
                uploader.upload_iter(&items),
                uploader.upload_interpolated(&items, &items),
                uploader.upload_keyed((0..).zip(&items)),
                uploader.upload_batch(&mut Batch::new()),
            ]);
        }
        results.push(Chunks::<Cube>::new(node.clone()).upload());
        let mut crowd = Crowd::new(node.clone());
        crowd.set_order(Order::Y);
        crowd.set_interpolation_fraction(Some(0.5));
        results.extend([
            crowd.upload(&items),
            crowd.par_upload(&items),
            crowd.upload_iter(&items),
            crowd.upload_interpolated(&items, &items),
            crowd.upload_keyed((0..).zip(&items)),
        ]);
        node.free();
        results
    });
    assert_eq!(results, [Err(Error::NotMainThread); 27]);
    assert_eq!(stage.drawn().await, [4]);
}

async fn other_methods_work_or_say_so() {
    type Method = fn(&mut Uploader<Cube>, &mut Chunks<Cube>);
    let working: [Method; 4] = [
        |uploader, _| uploader.set_bounds(Bounds::Radius(1.)),
        |uploader, _| uploader.set_order(Order::Y),
        |uploader, chunks| drop(format!("{uploader:?} {chunks:?}")),
        |_, chunks| drop(chunks.extend(cubes([7]))),
    ];
    let refused: [Method; 6] = [
        |uploader, _| _ = uploader.capacity(),
        |uploader, _| uploader.snap(1),
        |uploader, _| uploader.snap_all(),
        |uploader, _| uploader.set_interpolation_fraction(Some(0.5)),
        |_, chunks| _ = chunks.raycast([0.; 3], [1., 0., 0.]),
        |_, chunks| _ = chunks.within(span(0, 9).into()),
    ];
    let (mut stage, school) = (Stage::solid(), school());
    add(&mut stage, &school).await;
    frame().await;
    let id = school.instance_id();
    // The binding's hook would log each panic as an error.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let messages = on_a_worker(|| {
        let mut school = Gd::<School>::from_instance_id(id);
        let School { uploader, chunks, .. } = &mut *school.bind_mut();
        let chunks = chunks.as_mut().unwrap();
        Vec::from_iter(working.into_iter().chain(refused).map(|method| {
            let panic = panic::catch_unwind(AssertUnwindSafe(|| method(uploader, chunks))).err()?;
            Some(*panic.downcast::<String>().unwrap())
        }))
    });
    panic::set_hook(hook);
    assert_eq!(messages[..4], [const { None }; 4]);
    assert_eq!(messages[4..], vec![Some(Error::NotMainThread.to_string()); 6]);
    frame().await;
    assert_eq!(stage.drawn().await, [2, 5, 7]);
}

async fn a_node_that_is_freed_on_a_worker_harms_no_other() {
    let (mut stage, school) = (Stage::solid(), school());
    let mut unrelated = Chunks::new(stage.solid_node());
    unrelated.extend(cubes([0]));
    unrelated.upload().unwrap();
    add(&mut stage, &school).await;
    assert_eq!(stage.drawn().await, [0, 2, 5]);

    let (id, multimesh) = (school.instance_id(), school.get_multimesh().unwrap());
    stage.viewport.remove_child(&school);
    on_a_worker(|| Gd::<School>::from_instance_id(id).free());
    stage.solid_node().set_position(Vector3::RIGHT);
    assert_eq!(stage.drawn().await, [1]);
    // The uploader has taken out its spare slots, and let go.
    assert_eq!((multimesh.get_instance_count(), multimesh.get_reference_count()), (1, 1));
}
