//! Which node draws each instance of a crowd.

use fastrand::Rng;
use godot::classes::*;
use godot::prelude::*;
use mmbuf::godot::{Bounds, Crowd, upload};

use super::field::*;
use crate::stage::*;

tests![
    a_crowd_looks_as_a_plain_multimesh_for_each_level,
    a_crowd_takes_its_levels_from_the_nearest_camera_or_a_viewpoint,
    a_key_keeps_its_level_within_a_margin,
    a_crowd_keeps_motion_vectors_from_level_to_level if draws_motion_vectors(),
];

async fn a_crowd_looks_as_a_plain_multimesh_for_each_level() {
    let _shadows = SmallShadows::new();
    let (rng, mut fields) = (&mut Rng::with_seed(3), [Field::new(), Field::new()]);
    let (mut crowd, units) = (fields[0].crowd(), Unit::many(rng, 800));
    crowd.upload(&units).unwrap();
    for node in &mut fields[1].nodes {
        node.set_visibility_range_begin(0.);
        node.set_visibility_range_end(0.);
    }
    for field in &mut fields {
        field.add_sun();
    }
    for step in 0..8 {
        let eye = vector(rng, [30., 5., 30.]) + Vector3::UP * 15.;
        let (scale, range) = (Vector3::ONE + vector(rng, [0.5; 3]), between(rng, 15., 45.));
        for field in &mut fields {
            field.stage.camera.look_at_from_position(eye, Vector3::ZERO);
            field.parent.set_scale(scale);
        }
        fields[0].nodes[0].set_visibility_range_end(range);
        fields[0].nodes[1].set_visibility_range_begin(range);
        let (near, far): (Vec<Unit>, Vec<Unit>) =
            units.iter().partition(|unit| (unit.position * scale).distance_to(eye) < range);
        for (node, units) in fields[1].nodes.iter().zip([&near, &far, &units]) {
            upload(&mut node.get_multimesh().unwrap(), units).unwrap();
        }
        frame().await;
        let (differing, colors) = compare(fields.each_ref().map(|field| &field.stage.viewport));
        assert!(differing == 0 && colors > 30, "step {step}: {differing} pixels, {colors} colors");
    }
}

/// A crowd that is red within `range` and blue beyond it.
fn red_and_blue(stage: &mut Stage, range: f32) -> (Crowd<Cube>, [Gd<MultiMeshInstance3D>; 2]) {
    let mut nodes = ["1.0, 0.0, 0.0", "0.0, 0.0, 1.0"].map(|color| {
        let mut node = node_with(&box_mesh(1., 1.));
        let code = format!("void fragment() {{ ALBEDO = vec3({color}); }}");
        node.set_material_override(&material("spatial", &code));
        stage.viewport.add_child(&node);
        node
    });
    nodes[0].set_visibility_range_end(range);
    nodes[1].set_visibility_range_begin(range);
    let mut crowd = Crowd::new(nodes[0].clone());
    crowd.add_node(nodes[1].clone());
    (crowd, nodes)
}

async fn letters(stage: &Stage) -> String {
    let colors = stage.colors().await;
    colors.iter().map(|(_, color)| if *color == Color::RED { 'n' } else { 'f' }).collect()
}

async fn a_crowd_takes_its_levels_from_the_nearest_camera_or_a_viewpoint() {
    let mut stage = Stage::solid();
    let (mut crowd, _nodes) = red_and_blue(&mut stage, 2.6);
    crowd.upload(&cubes(0..8)).unwrap();
    assert_eq!(letters(&stage).await, "ffnnnnff");

    let (mut second, mut camera) = (second_screen(&mut stage), Camera3D::new_alloc());
    camera.set_position(Vector3::RIGHT * 9.);
    second.add_child(&camera);
    assert_eq!(letters(&stage).await, "ffnnnnfn");
    // A minimap's camera, which sees no node with a range.
    camera.set_cull_mask(2);
    assert_eq!(letters(&stage).await, "ffnnnnff");

    crowd.set_viewpoint(Some(Vector3::ZERO));
    assert_eq!(letters(&stage).await, "nnnfffff");
    crowd.set_viewpoint(None);
    assert_eq!(letters(&stage).await, "ffnnnnff");

    // A camera that is a bare RID leaves the levels as they were.
    let bare = server().camera_create();
    server().camera_set_orthogonal(bare, 1., 0.1, 10.);
    server().camera_set_transform(bare, stage.camera.get_transform().translated(Vector3::BACK));
    stage.camera.clone().free();
    server().viewport_attach_camera(stage.viewport.get_viewport_rid(), bare);
    crowd.set_culling(false);
    assert_eq!(letters(&stage).await, "ffnnnnff");
    server().free_rid(bare);
}

async fn a_key_keeps_its_level_within_a_margin() {
    let mut stage = Stage::solid();
    let (mut crowd, mut nodes) = red_and_blue(&mut stage, 10.);
    nodes[1].set_visibility_range_begin_margin(2.);
    crowd.upload_keyed((0..).zip(cubes([0]))).unwrap();
    let mut levels = String::new();
    for distance in [9., 11.5, 12.5, 8.5, 7.5] {
        crowd.set_viewpoint(Some(Vector3::UP * distance));
        levels += &letters(&stage).await;
    }
    assert_eq!(levels, "nnffn");
}

/// In the twin stage one MultiMesh holds all instances, and none changes its slot.
async fn a_crowd_keeps_motion_vectors_from_level_to_level() {
    let mut stages = [(); 2].map(|()| showing_motion_vectors());
    let (mut crowd, [near, far]) = red_and_blue(&mut stages[0], 3.);
    let mut twin = stages[1].uploader::<Cube>();
    let grey = material("spatial", "void fragment() { ALBEDO = vec3(0.5); }");
    for mut node in [near, far, stages[1].solid_node()] {
        node.set_material_override(&grey);
    }
    twin.set_bounds(Bounds::Radius(1.));
    let (mut items, mut has_moved) = (cubes([-9, 0, 2, 6]), false);
    let mut last_picture = PackedByteArray::new();
    for step in 0..14 {
        // The third walks out of the near range, and the last into it.
        items[2].position.x -= if step < 12 { 0.0625 } else { 0. };
        items[3].position.x -= 0.03125;
        twin.upload(&items).unwrap();
        let mut keyed = Vec::from_iter((0..).zip(items.clone()));
        keyed.extend((10..).zip(cubes(20..20 + step)));
        keyed.rotate_left(step as usize % 3);
        crowd.upload_keyed(keyed).unwrap();
        crowd.set_viewpoint(Some(
            Vector3::RIGHT * if step == 9 { 0. } else { 3.5 + 0.1 * step as f32 },
        ));
        let differing = differing_pixels(&stages).await.0;
        assert!(differing == 0 || step < 3, "step {step}: {differing} pixels");
        let picture = stages[0].viewport.get_texture().unwrap().get_image().unwrap().get_data();
        has_moved |= step > 3 && picture != last_picture;
        last_picture = picture;
    }
    assert!(has_moved);
}
