//! `Chunks`, mostly judged against one plain MultiMesh in a twin viewport.

use fastrand::Rng;
use godot::classes::viewport::DebugDraw;
use godot::classes::*;
use godot::prelude::*;
use mmbuf::godot::{Bounds, Chunks, upload};
use mmbuf::{Error, MultiMeshInstance, TransformFormat};

use crate::stage::*;

tests![
    chunks_draw_and_shade_as_one_multimesh_does,
    chunks_draw_in_2d_as_one_multimesh_does,
    chunks_change_level_with_no_gap_or_overlap,
    chunks_follow_their_node,
    chunks_overlap_in_2d_as_one_multimesh_does,
    chunks_keep_the_order_of_overlapping_sprites,
    chunks_glide_with_an_interpolated_parent,
    chunks_are_silent_when_their_node_or_material_goes,
    chunks_stream_regions_in_and_out,
    chunks_take_instance_uniforms,
    chunks_take_bounds_as_an_uploader_does,
    chunks_give_no_false_motion if draws_motion_vectors(),
    chunks_answer_queries_before_an_upload,
    chunks_refuse_bad_input_and_lose_nothing,
];

#[derive(MultiMeshInstance, Clone, Copy)]
struct Post(#[transform3d(position)] [f32; 3], #[transform3d(yaw)] f32, #[color] [u8; 3]);

#[derive(MultiMeshInstance, Clone, Copy)]
struct Tile(#[transform2d(position)] [f32; 2], #[color] [u8; 3]);

/// Edits the chunks at random, and after each upload compares their picture with the twin's.
async fn compare_after_edits<T: MultiMeshInstance + Copy>(
    mut stages: [Stage; 2],
    mut chunks: Chunks<T>,
    at_cell: fn([u8; 2], u8) -> T,
) {
    // No two share a cell, so the order of drawing does not matter.
    let (rng, mut cells) = (
        &mut Rng::with_seed(8),
        Vec::from_iter((0..48 * 48).map(|cell| [cell / 48, cell % 48].map(|at| at as u8))),
    );
    rng.shuffle(&mut cells);
    let mut live = Vec::new();
    // The nodes were moved after they entered the tree, which takes a tick to show.
    tick().await;
    tick().await;
    for (step, count) in
        [1200, 3, 3, 3, 1, 1, 1, 400, 400, 400, 2, 2, 2, 20, 1100, 5].into_iter().enumerate()
    {
        for _ in 0..count {
            let index = rng.usize(..live.len().max(1));
            match step % 3 {
                0 => live.extend(
                    cells.pop().map(|cell| (chunks.insert(at_cell(cell, rng.u8(..))), cell)),
                ),
                1 => {
                    let (handle, cell) = &mut live[index % 500];
                    let free = rng.usize(..cells.len());
                    std::mem::swap(cell, &mut cells[free]);
                    *chunks.get_mut(*handle).unwrap() = at_cell(*cell, rng.u8(..));
                }
                _ => {
                    let (handle, cell) = live.swap_remove(index);
                    chunks.remove(handle).unwrap();
                    cells.push(cell);
                }
            }
        }
        chunks.upload().unwrap();
        let all: Vec<T> = chunks.iter().map(|(_, item)| *item).collect();
        upload(&mut stages[1].multimesh, &all).unwrap();
        let (differing, colors) = differing_pixels(&stages).await;
        assert!(differing == 0 && colors > 20, "step {step}: {differing} pixels, {colors} colors");
    }
}

async fn chunks_draw_and_shade_as_one_multimesh_does() {
    tree().set_physics_interpolation_enabled(true);
    let stages = [(); 2].map(|()| {
        let mut stage = Stage::solid();
        stage.viewport.set_size(Vector2i::new(96, 96));
        stage.camera.set_perspective(70., 1., 300.);
        stage.camera.look_at_from_position(Vector3::new(20., 50., 20.), Vector3::new(60., 0., 60.));
        let mut material = StandardMaterial3D::new_gd();
        material.set("vertex_color_use_as_albedo", &true.to_variant());
        stage.solid_node().set_material_override(&material);
        stage.solid_node().set_position(Vector3::new(-9., 1., -9.));
        stage.multimesh.set_mesh(&box_mesh(1.5, 7.));
        let (mut ground, mut sun) = (MeshInstance3D::new_alloc(), DirectionalLight3D::new_alloc());
        ground.set_mesh(&PlaneMesh::new_gd());
        ground.set_scale(Vector3::splat(200.));
        sun.set_rotation(Vector3::new(-0.7, 2., 0.));
        sun.set_shadow(true);
        sun.set_shadow_mode(directional_light_3d::ShadowMode::ORTHOGONAL);
        stage.viewport.add_child(&ground);
        stage.viewport.add_child(&sun);
        stage
    });
    let chunks = Chunks::new(stages[0].solid_node());
    compare_after_edits(stages, chunks, |[x, z], seed| {
        Post([f32::from(x) * 3., 0., f32::from(z) * 3.], seed.into(), [seed, 255 - seed, 90])
    })
    .await;
}

async fn chunks_draw_in_2d_as_one_multimesh_does() {
    let _taa = with_taa();
    let stages = [(); 2].map(|()| {
        let mut stage = Stage::flat();
        stage.viewport.set_size(Vector2i::new(256, 256));
        let mut node = stage.node.clone().cast::<MultiMeshInstance2D>();
        node.set_position(Vector2::new(-5., -9.));
        node.set_self_modulate(Color::from_rgb(1., 0.5, 1.));
        stage
    });
    let chunks =
        Chunks::new(stages[0].node.clone().cast::<MultiMeshInstance2D>()).with_chunk_size(16.);
    compare_after_edits(stages, chunks, |[x, y], seed| {
        Tile([x.into(), y.into()], [seed, 255 - seed, 90])
    })
    .await;
}

/// Inserted together into one chunk, sprites lie on each other in the order given.
async fn chunks_overlap_in_2d_as_one_multimesh_does() {
    let mut stages = [(); 2].map(|()| Stage::flat());
    let tile = |index: u8| {
        Tile([f32::from(index % 12) * 0.5 + 0.3, 0.], [index * 10, 255 - index * 10, 90])
    };
    let tiles = Vec::from_iter((0..24).map(tile));
    let mut chunks = Chunks::new(stages[0].node.clone().cast::<MultiMeshInstance2D>());
    chunks.extend(tiles.clone());
    chunks.upload().unwrap();
    upload(&mut stages[1].multimesh, &tiles).unwrap();
    assert_eq!(differing_pixels(&stages).await, (0, 13));
}

async fn chunks_change_level_with_no_gap_or_overlap() {
    let mut stage = Stage::solid();
    let mut nodes = [stage.solid_node(), MultiMeshInstance3D::new_alloc()];
    let mut far = multimesh();
    far.set_mesh(&box_mesh(1., 9.));
    nodes[1].set_multimesh(&far);
    stage.viewport.add_child(&nodes[1]);
    for (node, (color, range)) in nodes.iter_mut().zip([("1, 0, 0", "end"), ("0, 1, 0", "begin")]) {
        let added = format!(
            "render_mode blend_add, depth_test_disabled; void fragment() {{ ALBEDO = vec3({color}); }}"
        );
        node.set_material_override(&material("spatial", &added));
        node.set(&format!("visibility_range_{range}"), &5.to_variant());
        node.set(&format!("visibility_range_{range}_margin"), &1.to_variant());
    }
    let [near, far] = nodes;
    let mut chunks = Chunks::new(near);
    chunks.add_node(far);
    chunks.extend(cubes(0..8));
    chunks.upload().unwrap();
    let mut seen = Vec::new();
    for step in (0..14).chain((0..14).rev()) {
        stage.camera.set_position(Vector3::new(3.5, 0., 4.9 + (step as f32 - 8.) * 0.3));
        let colors = stage.colors().await;
        assert!(
            colors.len() == 8
                && colors.iter().all(|cell| [Color::RED, Color::GREEN].contains(&cell.1)),
            "{colors:?}"
        );
        seen.push(colors[3].1);
    }
    seen.dedup();
    assert_eq!(seen, [Color::RED, Color::GREEN, Color::RED]);
}

async fn chunks_follow_their_node() {
    let mut stage = Stage::solid();
    let (mut node, mut chunks) = (stage.solid_node(), Chunks::new(stage.solid_node()));
    chunks.extend(cubes([-1, 4]));
    chunks.upload().unwrap();
    assert_eq!(stage.drawn().await, [4]);
    stage.multimesh.set_mesh(&box_mesh(3., 1.));
    assert_eq!(stage.drawn().await, [0, 3, 4, 5]);
    node.set_position(Vector3::RIGHT * 3.);
    assert_eq!(stage.drawn().await, [1, 2, 3, 6, 7]);
    for (property, off, on) in [
        ("visible", false.to_variant(), true.to_variant()),
        ("layers", 0.to_variant(), 1.to_variant()),
    ] {
        node.set(property, &off);
        assert_eq!(stage.drawn().await, [0; 0]);
        node.set(property, &on);
    }
    stage.viewport.remove_child(&node);
    assert_eq!(stage.drawn().await, [0; 0]);
    stage.viewport.add_child(&node);
    assert_eq!(
        (stage.drawn().await.len(), node.get_child_count(), stage.multimesh.get_instance_count()),
        (5, 0, 0)
    );

    let mut other = Chunks::new(node.clone());
    other.extend(cubes([-3]));
    other.upload().unwrap();
    drop(chunks);
    assert_eq!(stage.drawn().await, [0, 1]);
    node.free();
    assert_eq!(
        (stage.drawn().await, other.upload(), other.len()),
        (vec![], Err(Error::NodeFreed), 1)
    );
}

async fn chunks_keep_the_order_of_overlapping_sprites() {
    let mut stage = Stage::flat();
    stage.viewport.set_size(Vector2i::splat(128));
    stage.viewport.set_canvas_transform(Transform2D::IDENTITY);
    let mut node = stage.node.clone().cast::<MultiMeshInstance2D>();
    stage.multimesh.set_mesh(&box_mesh(14., 14.));
    let mut chunks = Chunks::new(node.clone()).with_chunk_size(16.);
    let rng = &mut Rng::with_seed(2);
    let tiles =
        chunks
            .extend((0..900).map(|_| {
                Tile([(); 2].map(|()| rng.f32() * 128.), [(); 3].map(|()| rng.u8(..200)))
            }));
    let ground = chunks.insert(Tile([40.; 2], [0; 3]));
    chunks.insert(Tile([40.; 2], [255; 3]));
    let hidden = chunks.extend([Tile([-90., 9.], [0; 3]); 2]);
    chunks.upload().unwrap();
    let before = stage.image().await.get_data();
    for step in 0..6_u8 {
        // The decoration covers the ground wholly, and the other edits are out of view or undone.
        chunks[ground].1 = [step * 40; 3];
        match step {
            2 => drop(chunks.insert(Tile([-900.; 2], [0; 3]))),
            3 => node.add_child(&Node2D::new_alloc()),
            4 => drop(chunks.remove(hidden[0])),
            _ => {
                let extra = chunks.insert(chunks[tiles[usize::from(step)]]);
                chunks.upload().unwrap();
                chunks.remove(extra);
            }
        }
        chunks.upload().unwrap();
        assert!(stage.image().await.get_data() == before, "step {step}");
    }
}

async fn chunks_glide_with_an_interpolated_parent() {
    tree().set_physics_interpolation_enabled(true);
    let mut stages = [(); 2].map(|()| Stage::solid());
    let mut parents = stages.each_mut().map(|stage| {
        let parent = Node3D::new_alloc();
        stage.viewport.add_child(&parent);
        stage.node.reparent(&parent);
        stage.node.set("physics_interpolation_mode", &MODE_OFF.to_variant());
        parent
    });
    let mut chunks = Chunks::new(stages[0].solid_node());
    chunks.extend(cubes([0]));
    chunks.upload().unwrap();
    upload(&mut stages[1].multimesh, &cubes([0])).unwrap();
    tick().await;
    tick().await;
    for parent in &mut parents {
        parent.set_position(Vector3::RIGHT * 6.);
    }
    let mut places = Vec::new();
    for _ in 0..5 {
        places.push(stages[0].drawn().await);
        assert_eq!(compare(stages.each_ref().map(|stage| &stage.viewport)).0, 0);
    }
    places.dedup();
    assert!(places.len() > 3, "{places:?}");
}

/// The harness checks that the engine logs no error.
async fn chunks_are_silent_when_their_node_or_material_goes() {
    for frees_the_node in [false, true] {
        let mut stage = Stage::solid().colored();
        let mut node = stage.solid_node();
        node.set_material_overlay(&StandardMaterial3D::new_gd());
        let mut chunks = Chunks::new(node.clone());
        chunks.extend(cubes([3]));
        chunks.upload().unwrap();
        if frees_the_node {
            stage.multimesh = multimesh();
            node.free();
        } else {
            node.set_material_override(Gd::null_arg());
            node.set_material_overlay(Gd::null_arg());
        }
        assert_eq!(stage.drawn().await.len(), usize::from(!frees_the_node));
    }
}

async fn chunks_stream_regions_in_and_out() {
    let mut stage = Stage::solid();
    let mut chunks = Chunks::new(stage.solid_node());
    let first = chunks.extend(cubes(0..1000));
    for region in 1..4 {
        let start = region * 1000;
        chunks.extend(cubes(start..start + 1000));
        assert_eq!(
            chunks.remove_within(span(-9, start - 4).into()),
            if region == 1 { 997 } else { 1000 }
        );
        chunks.upload().unwrap();
        stage.look_from(start - 5);
        assert_eq!(stage.drawn().await, Vec::from_iter(start - 3..start + 3));
    }
    assert_eq!((chunks.len(), chunks.contains(first[999])), (1003, false));
}

async fn chunks_take_instance_uniforms() {
    let stage = Stage::solid();
    let code = "instance uniform float shift = 0.0; void vertex() { VERTEX.x += shift; }";
    stage.solid_node().set_material_override(&material("spatial", code));
    let mut chunks = Chunks::new(stage.solid_node());
    chunks.extend(cubes([1]));
    chunks.upload().unwrap();
    for shift in [2, 5] {
        stage.solid_node().set_instance_shader_parameter("shift", &(shift as f32).to_variant());
        if threaded() {
            frame().await;
        }
        assert_eq!(stage.drawn().await, [1 + shift]);
    }

    let stage = Stage::flat();
    let mut node = stage.node.clone().cast::<MultiMeshInstance2D>();
    let mut chunks = Chunks::new(node.clone());
    chunks.extend(square(1));
    chunks.upload().unwrap();
    frame().await;
    let code =
        "instance uniform float red = 0.0; void fragment() { COLOR = vec4(red, 1.0, 0.0, 1.0); }";
    node.set_material(&material("canvas_item", code));
    assert_eq!(stage.colors().await, [(1, Color::GREEN)]);
    node.set_instance_shader_parameter("red", &1.0.to_variant());
    frame().await;
    assert_eq!(stage.colors().await, [(1, Color::YELLOW)]);
}

/// The shader moves the cube into view, so the bounds alone decide whether it is drawn.
async fn chunks_take_bounds_as_an_uploader_does() {
    let shifted = material("spatial", "void vertex() { VERTEX.x += 20.0; }");
    for is_probed in [false, true] {
        let mut stages = [(); 2].map(|()| Stage::solid());
        for stage in &mut stages {
            stage.solid_node().set_material_override(&shifted);
            stage.multimesh.get_mesh().unwrap().set("custom_aabb", &span(0, 9).to_variant());
        }
        let (mut chunks, mut uploader) =
            (Chunks::new(stages[0].solid_node()), stages[1].uploader());
        chunks.extend(cubes([-18]));
        for (bounds, expected) in [
            (Bounds::Radius(21.), vec![2]),
            (Bounds::Radius(10.), vec![]),
            (Bounds::Auto, vec![]),
            (Bounds::Mesh(span(20, 20).into()), vec![2]),
            (Bounds::Mesh(span(30, 30).into()), vec![]),
            (Bounds::Fixed(span(0, 7).into()), vec![2]),
        ] {
            chunks.set_bounds(bounds);
            uploader.set_bounds(bounds);
            chunks.upload().unwrap();
            uploader.upload(&cubes([-18])).unwrap();
            for stage in &stages {
                assert_eq!(stage.drawn().await, expected, "{bounds:?}");
            }
            assert!(!is_probed || chunks.raycast([-10., 5., 0.], [0., -1., 0.]).is_some());
        }
    }
}

async fn chunks_give_no_false_motion() {
    let mut stages = [(); 2].map(|()| {
        let mut stage = Stage::solid();
        stage.viewport.set_size(Vector2i::new(512, 64));
        stage.viewport.set_transparent_background(false);
        stage.solid_node().set_position(Vector3::RIGHT);
        stage.viewport.set_debug_draw(DebugDraw::MOTION_VECTORS);
        stage
    });
    let mut chunks = Chunks::new(stages[0].solid_node());
    // In the twin no instance changes its slot, and the one that goes is out of view.
    let mut items = cubes([-9, 0, 2, 5]);
    let handles = chunks.extend(items.clone());
    for step in 0..12 {
        if step > 2 {
            items[2].position.x += 0.125;
            chunks.get_mut(handles[2]).unwrap().position = items[2].position;
        }
        match step {
            6 => drop(chunks.remove(handles[0])),
            8 => drop(chunks.extend(cubes((20..400).map(|x| x * 5)))),
            _ => {}
        }
        chunks.upload().unwrap();
        upload(&mut stages[1].multimesh, &items).unwrap();
        let (differing, _) = differing_pixels(&stages).await;
        assert!(step < 3 || differing == 0, "step {step}: {differing} pixels");
    }
}

async fn chunks_answer_queries_before_an_upload() {
    let stage = Stage::solid();
    let mut chunks = Chunks::new(stage.solid_node());
    let handles = chunks.extend(cubes([2, 5]));
    assert_eq!(chunks.raycast([0.; 3], [0.5, 0., 0.]), Some((handles[0], 3.)));
    chunks.upload().unwrap();
    chunks.get_mut(handles[0]).unwrap().position.x = 7.;
    assert_eq!(chunks.raycast([0.; 3], [1., 0., 0.]), Some((handles[1], 4.5)));
    assert_eq!(chunks.within(span(6, 9).into()), [handles[0]]);
    assert_eq!(stage.drawn().await, [2, 5]);
    chunks.upload().unwrap();
    assert_eq!(stage.drawn().await, [5, 7]);

    // A pick passes through an instance that has been removed.
    let behind = chunks.insert(Cube { position: Vector3::new(5., 0., -3.), ..cubes([0])[0] });
    chunks.upload().unwrap();
    chunks.remove(handles[1]);
    let point = Vector2::new(44., 4.);
    assert_eq!(chunks.pick(point).map(|hit| hit.0), Some(behind));
    assert_eq!(chunks.pick_rect(Rect2::new(point, Vector2::ZERO).grow(3.)), [behind]);
}

async fn chunks_refuse_bad_input_and_lose_nothing() {
    let (mut stage, flat) = (Stage::solid(), Stage::flat());
    let instances = TransformFormat::Transform3d;
    let mut wrong = Chunks::<Cube>::new(flat.node.clone().cast::<MultiMeshInstance2D>());
    assert_eq!(wrong.upload(), Err(Error::WrongDimension { instances }));

    let mut chunks = Chunks::new(stage.solid_node());
    let handles = chunks.extend(cubes([1, 3]));
    chunks.get_mut(handles[1]).unwrap().yaw = f32::INFINITY;
    stage.multimesh.set_mesh(Gd::null_arg());
    assert_eq!(chunks.upload(), Err(Error::NoMesh { node: 0 }));
    stage.multimesh.set_mesh(&BoxMesh::new_gd());
    for size in [0., -1., f32::INFINITY] {
        chunks = chunks.with_chunk_size(size);
        assert_eq!(chunks.upload(), Err(Error::InvalidChunkSize(size)));
    }
    chunks = chunks.with_chunk_size(2.);
    chunks.upload().unwrap();
    assert_eq!((stage.drawn().await, chunks.len()), (vec![1], 2));
    chunks.iter_mut().for_each(|(_, cube)| cube.yaw = 0.);
    chunks.upload().unwrap();
    assert_eq!(stage.drawn().await, [1, 3]);
}
