//! Picking, judged by the color that the engine has drawn under each point.

use std::collections::HashMap;

use fastrand::Rng;
use godot::classes::*;
use godot::prelude::*;
use mmbuf::Order;
use mmbuf::godot::{Bounds, Chunks, Crowd};

use super::field::*;
use super::model_2d::{Sprite, point};
use crate::stage::*;

tests![
    a_pick_in_3d_gives_what_is_drawn_there,
    a_pick_in_2d_gives_the_one_on_top,
    a_pick_gives_the_last_frame_and_its_distance,
];

/// One of 512 colors that survive every renderer.
fn color_of(key: u64) -> [u8; 3] {
    [0, 3, 6].map(|shift| (key >> shift & 7) as u8 * 24 + 80)
}

/// Checks each pixel that has the color of its neighbours, and returns how many show an instance.
fn check_picks(image: &Image, stretch: f32, pick: impl Fn(Vector2) -> Option<u64>) -> usize {
    let keys = HashMap::<_, _>::from_iter((0..512).map(|key| (color_of(key), key)));
    let key_at = |x, y| {
        let color = image.get_pixel(x, y);
        let snap = |channel: f32| (((channel * 255. - 80.) / 24.).round() * 24. + 80.) as u8;
        keys.get(&[color.r, color.g, color.b].map(snap)).copied().filter(|_| color.a > 0.5)
    };
    let mut hits = 0;
    for y in (1..image.get_height() - 1).step_by(3) {
        for x in (1..image.get_width() - 1).step_by(3) {
            let drawn = key_at(x, y);
            if [(-1, 0), (1, 0), (0, -1), (0, 1)].iter().all(|(i, j)| key_at(x + i, y + j) == drawn)
            {
                let point = Vector2::new(x as f32 + 0.5, y as f32 + 0.5) / stretch;
                assert_eq!(pick(point), drawn, "at {x}, {y}");
                hits += usize::from(drawn.is_some());
            }
        }
    }
    hits
}

async fn a_pick_in_3d_gives_what_is_drawn_there() {
    let (rng, mut field) = (&mut Rng::with_seed(4), Field::new());
    // Every renderer shows these colors as they are.
    let mut material = StandardMaterial3D::new_gd();
    material.set("shading_mode", &0.to_variant());
    material.set("cull_mode", &2.to_variant());
    material.set("vertex_color_use_as_albedo", &true.to_variant());
    material.set("vertex_color_is_srgb", &true.to_variant());
    for node in &mut field.nodes {
        node.set_material_override(&material);
    }
    field.ground.hide();
    field.parent.set_scale(Vector3::new(0.6, 1.3, 0.8));
    field.parent.set_rotation(Vector3::new(0.1, 1., 0.));
    let (mut crowd, mut units) = (field.crowd(), Unit::many(rng, 512));
    for (key, unit) in (0..).zip(&mut units) {
        unit.key = key;
        unit.color = color_of(key);
    }
    units[0].scale.x = f32::NAN;
    rng.shuffle(&mut units);
    crowd.upload_keyed(units.iter().map(Unit::keyed)).unwrap();
    // The same again as chunks, in a twin field.
    let mut twin = Field::new();
    twin.ground.hide();
    twin.parent.set_transform(field.parent.get_transform());
    let mut chunks = Chunks::new(twin.nodes[0].clone());
    for (index, node) in twin.nodes.iter_mut().enumerate() {
        node.set_material_override(&material);
        if index > 0 {
            chunks.add_node(node.clone());
        }
    }
    chunks.extend(units.clone());
    chunks.upload().unwrap();
    for step in 0..4 {
        let (camera, viewport) = (&mut field.stage.camera, &mut field.stage.viewport);
        camera
            .look_at_from_position(vector(rng, [30., 9., 30.]) + Vector3::UP * 15., Vector3::ZERO);
        if step == 2 {
            camera.set_orthogonal(30., 0.5, 70.);
            twin.stage.camera.set_orthogonal(30., 0.5, 70.);
            for viewport in [viewport, &mut twin.stage.viewport] {
                viewport.set_size_2d_override(Vector2i::new(48, 32));
                viewport.set_size_2d_override_stretch(true);
            }
        }
        twin.stage.camera.set_transform(camera.get_transform());
        let stretch = if step < 2 { 1. } else { 2. };
        let image = field.stage.image().await;
        let hits = check_picks(&image, stretch, |point| crowd.pick(point).map(|hit| hit.0));
        assert!(hits > 20, "step {step}: {hits}");
        let image = twin.stage.image().await;
        let hits =
            check_picks(&image, stretch, |point| chunks.pick(point).map(|hit| chunks[hit.0].key));
        assert!(hits > 20, "step {step}: {hits}");

        let (camera, rect) = (&field.stage.camera, Rect2::from_components(40., 5., -31., 22.));
        let in_rect = units.iter().filter(|unit| {
            let origin = field.parent.get_transform() * unit.position;
            unit.key > 0
                && camera.is_position_in_frustum(origin)
                && rect.abs().contains_point(camera.unproject_position(origin))
        });
        let mut expected = Vec::from_iter(in_rect.map(|unit| unit.key));
        expected.sort_unstable();
        let mut in_chunks =
            Vec::from_iter(chunks.pick_rect(rect).into_iter().map(|handle| chunks[handle].key));
        in_chunks.sort_unstable();
        assert_eq!(in_chunks, expected);
        assert!(
            expected.len() > 3 && crowd.pick_rect(rect) == expected,
            "step {step}: {expected:?}"
        );
    }
}

async fn a_pick_in_2d_gives_the_one_on_top() {
    let (rng, mut stage) = (&mut Rng::with_seed(5), Stage::flat());
    stage.viewport.set_size(Vector2i::new(96, 64));
    let mut node = stage.node.clone().cast::<MultiMeshInstance2D>();
    let (mut bar, mut multimesh) = (MultiMeshInstance2D::new_alloc(), MultiMesh::new_gd());
    multimesh.set_mesh(&PrismMesh::new_gd());
    bar.set_multimesh(&multimesh);
    bar.set_position(Vector2::new(9., 5.));
    node.add_child(&bar);
    node.set_scale(Vector2::new(0.7, -0.5));
    let mut crowd = Crowd::new(node.clone());
    crowd.add_node(bar.clone());
    let sprite = |key| Sprite { key, color: color_of(key), ..Sprite::random(rng) };
    let sprites = Vec::from_iter((0..512).map(sprite));
    crowd.upload(&sprites).unwrap();
    for order in [Order::AsGiven, Order::Y] {
        crowd.set_order(order);
        let canvas = Transform2D::from_angle_origin(rng.f32() * 7., point(rng, 40.));
        stage.viewport.set_canvas_transform(canvas);
        let hits = check_picks(&*stage.image().await, 1., |point| {
            crowd.pick(point).inspect(|hit| assert_eq!(hit.1, 0.)).map(|hit| hit.0)
        });
        assert!(hits > 50, "{hits}");
    }

    let mut layer = CanvasLayer::new_alloc();
    layer.set_follow_viewport(true);
    layer.set_follow_viewport_scale(1.7);
    stage.viewport.add_child(&layer);
    node.reparent(&layer);
    assert!(
        check_picks(&*stage.image().await, 1., |point| crowd.pick(point).map(|hit| hit.0)) > 50
    );

    drop(crowd);
    let mut chunks = Chunks::new(node).with_chunk_size(40.);
    chunks.add_node(bar);
    chunks.extend(sprites);
    chunks.upload().unwrap();
    let image = stage.image().await;
    assert!(check_picks(&image, 1., |point| chunks.pick(point).map(|hit| chunks[hit.0].key)) > 50);
}

async fn a_pick_gives_the_last_frame_and_its_distance() {
    let mut stage = Stage::solid();
    stage.camera.set_perspective(20., 0.1, 10.);
    let (mut crowd, middle) = (Crowd::<Cube>::new(stage.solid_node()), Vector2::new(32., 4.));
    stage.solid_node().set_position(Vector3::RIGHT * 0.5);
    crowd.set_interpolation_fraction(Some(0.5));
    crowd.upload_keyed((9..).zip(cubes([0]))).unwrap();
    crowd.upload_keyed((9..).zip(cubes([6]))).unwrap();
    assert_eq!(crowd.pick(middle), None);
    frame().await;
    crowd.set_bounds(Bounds::Radius(1.));
    crowd.upload(&cubes([20, 3])).unwrap();
    crowd.set_interpolation_fraction(None);
    assert_eq!(crowd.pick(middle), Some((9, 1.5)));
    frame().await;
    assert_eq!(crowd.pick(middle), Some((1, 1.)));
    for outside in [Vector2::new(-1., 4.), Vector2::splat(f32::NAN)] {
        assert_eq!(crowd.pick(outside), None);
    }
    stage.camera.clone().free();
    frame().await;
    assert_eq!(crowd.pick(middle), None);
}
