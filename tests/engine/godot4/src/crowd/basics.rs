//! Uploads to a crowd: every way in, bad input, extras, and what a frame costs.

use std::cell::Cell;
use std::rc::Rc;

use fastrand::Rng;
use godot::classes::rendering_server::RenderingInfo;
use godot::classes::*;
use godot::prelude::*;
use mmbuf::godot::{Bounds, Crowd};
use mmbuf::{Error, Order, TransformFormat};

use super::field::*;
use crate::extras::{Flat, Solid, green, judge};
use crate::stage::*;

tests![
    a_crowd_draws_every_kind_of_upload,
    a_crowd_interpolates_and_snaps,
    a_crowd_refuses_bad_input_and_loses_nothing,
    a_crowd_follows_its_nodes_life_and_mesh,
    a_crowd_carries_extras_to_each_node,
    a_crowd_shows_an_upload_in_low_processor_mode,
    a_still_crowd_sends_nothing,
    a_crowd_allocates_nothing_as_the_camera_goes_round,
];

async fn a_crowd_draws_every_kind_of_upload() {
    let stage = Stage::solid().colored();
    let mut crowd = Crowd::new(stage.solid_node());
    for (step, hidden) in [0, 40_000, 3, 700, 0, 64, 63, 1, 5000, 0].into_iter().enumerate() {
        let shown = [step as i32 % 3, 3, step as i32 % 4 + 4];
        let mut items = painted(Color::RED, (100..100 + hidden).chain(shown));
        items.insert(1, Cube { position: Vector3::new(f32::NAN, 0., 0.), ..items[0] });
        items.push(Cube { yaw: f32::INFINITY, ..cubes([2])[0] });
        match step % 5 {
            0 => crowd.upload(&items),
            1 => crowd.par_upload(&items),
            2 => crowd.upload_iter(items.iter().filter(|_| true)),
            3 => crowd.upload_interpolated(&items, &items),
            _ => crowd.upload_keyed((0..).zip(&items)),
        }
        .unwrap();
        assert_eq!(stage.colors().await, shown.map(|x| (x, Color::RED)), "step {step}");
    }
    crowd.upload(&[]).unwrap();
    assert_eq!(stage.drawn().await, [0; 0]);
    crowd.upload(&cubes([1])).unwrap();
    frame().await;
    drop(crowd);
    assert_eq!((stage.drawn().await, stage.multimesh.get_instance_count()), (vec![], 0));
}

async fn a_crowd_interpolates_and_snaps() {
    let stage = Stage::solid();
    let mut crowd = Crowd::<Cube>::new(stage.solid_node());
    crowd.set_interpolation_fraction(Some(0.5));
    // The first key is out of view at both ticks, and crosses the picture between them.
    crowd.upload_keyed((0..).zip(cubes([-20, 0]))).unwrap();
    crowd.upload_keyed((0..).zip(cubes([30, 4]))).unwrap();
    for (fraction, xs) in [(0.5, &[2, 5][..]), (0.25, &[1]), (f32::NAN, &[4]), (-1., &[0])] {
        crowd.set_interpolation_fraction(Some(fraction));
        assert_eq!(stage.drawn().await, xs, "{fraction}");
    }
    crowd.snap(0);
    crowd.upload_keyed((0..).zip(cubes([7, 6]))).unwrap();
    assert_eq!(stage.drawn().await, [4, 7]);
    crowd.snap_all();
    crowd.upload_keyed((0..).zip(cubes([1, 2]))).unwrap();
    assert_eq!(stage.drawn().await, [1, 2]);
    crowd.upload_interpolated(&cubes([3]), &cubes([5])).unwrap();
    assert_eq!(stage.drawn().await, [5]);
    crowd.set_interpolation_fraction(None);
    assert_eq!(stage.drawn().await, [3]);
}

async fn a_crowd_refuses_bad_input_and_loses_nothing() {
    let stage = Stage::solid();
    let mut crowd = Crowd::new(stage.solid_node());
    crowd.set_interpolation_fraction(Some(0.5));
    crowd.upload_keyed((7..).zip(cubes([0]))).unwrap();
    crowd.upload_keyed((7..).zip(cubes([4]))).unwrap();
    let repeated = crowd.upload_keyed([1, 1].into_iter().zip(cubes([5, 6])));
    assert_eq!(repeated, Err(Error::RepeatedKey { key: 1, index: 1 }));
    let unequal = crowd.upload_interpolated(&cubes([5]), &[]);
    assert_eq!(unequal, Err(Error::UnequalStates { current: 1, previous: 0 }));
    let endless = crowd.upload_iter(std::iter::repeat(&cubes([5])[0]));
    assert!(matches!(endless, Err(Error::TooManyInstances { .. })), "{endless:?}");
    crowd.set_bounds(Bounds::Radius(f32::NAN));
    assert!(matches!(crowd.upload(&cubes([5])), Err(Error::InvalidBounds { .. })));
    crowd.set_bounds(Bounds::Auto);
    assert_eq!(stage.drawn().await, [2]);
    crowd.upload_keyed((7..).zip(cubes([6]))).unwrap();
    assert_eq!(stage.drawn().await, [5]);

    let bare = MultiMeshInstance3D::new_alloc();
    crowd.add_node(bare.clone());
    assert_eq!(crowd.upload(&cubes([1])), Err(Error::NoMesh { node: 1 }));
    assert_eq!(stage.drawn().await, [5]);
    bare.free();
    crowd.upload(&cubes([1])).unwrap();
    assert_eq!(stage.drawn().await, [1]);

    let instances = TransformFormat::Transform2d;
    let flat = Crowd::new(stage.solid_node()).upload(&square(1));
    assert_eq!(flat, Err(Error::WrongDimension { instances }));
}

async fn a_crowd_follows_its_nodes_life_and_mesh() {
    let mut stage = Stage::solid();
    let mut node = stage.solid_node();
    let mut crowd = Crowd::new(node.clone());
    crowd.upload(&cubes([2, 9])).unwrap();
    assert_eq!(stage.drawn().await, [2]);
    let mut mesh = box_mesh(3., 1.);
    stage.multimesh.set_mesh(&mesh);
    assert_eq!(stage.drawn().await, [1, 2, 3]);
    mesh.set_size(Vector3::new(5., 1., 1.));
    assert_eq!(stage.drawn().await, [0, 1, 2, 3, 4, 7]);
    stage.viewport.remove_child(&node);
    assert_eq!(stage.drawn().await, [0; 0]);
    node.set_position(Vector3::RIGHT * 3.);
    stage.viewport.add_child(&node);
    assert_eq!(stage.drawn().await, [3, 4, 5, 6, 7]);
    // The harness checks that the engine logs no error.
    crowd.upload(&cubes([0])).unwrap();
    node.free();
    assert_eq!(stage.drawn().await, [0; 0]);
    assert_eq!(crowd.upload(&cubes([0])), Err(Error::NodeFreed));
    assert_eq!((crowd.pick(Vector2::ONE), crowd.pick_rect(Rect2::default())), (None, vec![]));

    // Here the crowd has the last reference to the mesh.
    let mut node = node_with(&box_mesh(1., 1.));
    node.set_material_override(&StandardMaterial3D::new_gd());
    stage.viewport.add_child(&node);
    let mut crowd = Crowd::new(node.clone());
    crowd.upload(&cubes([2])).unwrap();
    assert_eq!(stage.drawn().await, [2]);
    node.free();
    drop(crowd);
    assert_eq!(stage.drawn().await, [0; 0]);
}

async fn a_crowd_carries_extras_to_each_node() {
    let (mut stage, material) = (Stage::solid(), judge::<Solid>("solid"));
    let (mut near, mut far) = (stage.solid_node(), node_with(&box_mesh(1., 1.)));
    stage.viewport.add_child(&far);
    near.set_material_override(&material);
    far.set_material_override(&material);
    near.set_visibility_range_end(3.);
    far.set_visibility_range_begin(3.);
    let mut crowd = Crowd::<Solid>::new(near);
    crowd.add_node(far);
    crowd.upload_iter((-50..3000).rev().map(|x| Solid { x: x + 56 })).unwrap();
    for (first, order) in [(8, Order::AsGiven), (11, Order::Along([1., 0., 0.])), (900, Order::Y)] {
        stage.look_from(first);
        crowd.set_order(order);
        assert_eq!(stage.colors().await, green(first..first + 8));
    }

    let mut stage = Stage::flat();
    stage.node.set("material", &judge::<Flat>("flat").to_variant());
    let mut crowd = Crowd::<Flat>::new(stage.node.clone().cast::<MultiMeshInstance2D>());
    crowd.upload_keyed((0..900).map(|x| (x as u64, Flat { x }))).unwrap();
    for first in [3, 500] {
        stage.look_from(first);
        assert_eq!(stage.colors().await, green(first..first + 8));
    }
}

async fn a_crowd_shows_an_upload_in_low_processor_mode() {
    tree().set_physics_interpolation_enabled(true);
    let stage = Stage::solid();
    let mut crowd = Crowd::<Cube>::new(stage.solid_node());
    stage.frames().await;
    Os::singleton().set_low_processor_usage_mode(true);
    for x in [1, 6, 3] {
        tick().await;
        crowd.upload_keyed((0..).zip(cubes([x]))).unwrap();
        tick().await;
        tick().await;
        let image = stage.viewport.get_texture().unwrap().get_image().unwrap();
        let edges = [0, 7].map(|pixel| image.get_pixel(x * 8 + pixel, 4).a);
        assert_eq!(edges, [1.; 2], "{x}");
    }
    let drawn = Engine::singleton().get_frames_drawn();
    tick().await;
    assert_eq!(Engine::singleton().get_frames_drawn(), drawn);
}

async fn a_still_crowd_sends_nothing() {
    let _shadows = SmallShadows::new();
    let mut field = Field::new();
    field.add_sun();
    let mut crowd = field.crowd();
    crowd.upload(&Unit::many(&mut Rng::with_seed(1), 300)).unwrap();
    // This handler comes after mmbuf's, and before the server forgets its changes.
    let has_changed = Rc::new(Cell::new(false));
    let noted = has_changed.clone();
    let connection =
        server().signals().frame_pre_draw().connect(move || noted.set(server().has_changed()));
    let mut changes = Vec::new();
    for _ in 0..6 {
        frame().await;
        changes.push(has_changed.get());
    }
    connection.disconnect();
    assert_eq!((changes[0], &changes[3..]), (true, &[false; 3][..]));
}

async fn a_crowd_allocates_nothing_as_the_camera_goes_round() {
    let _shadows = SmallShadows::new();
    let mut field = Field::new();
    field.add_sun();
    let (mut crowd, units) = (field.crowd(), Unit::many(&mut Rng::with_seed(1), 2000));
    crowd.set_order(Order::NearToFar([0.; 3]));
    let mut memory = Vec::new();
    for step in 0..24 {
        field.stage.camera.set_rotation(Vector3::new(-0.4, f32::from(step % 8_u8) * 0.8, 0.));
        let rust = allocation_counter::measure(|| {
            if step % 2 == 0 {
                crowd.upload_keyed(units.iter().map(Unit::keyed)).unwrap();
            }
            crowd.set_interpolation_fraction(Some(f32::from(step % 2) * 0.5));
            server().force_draw();
        });
        assert!(step < 16 || rust.count_total == 0, "step {step}: {rust:?}");
        memory.push(server().get_rendering_info(RenderingInfo::BUFFER_MEM_USED));
    }
    assert!(memory[16..].iter().all(|&bytes| bytes == memory[15]), "{memory:?}");
}
