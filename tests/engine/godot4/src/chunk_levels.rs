//! Which node draws each instance of `Chunks`.
//!
//! The argument `long` makes the model twenty times as long.

use fastrand::Rng;
use godot::classes::geometry_instance_3d::VisibilityRangeFadeMode;
use godot::classes::viewport::{RenderInfo, RenderInfoType};
use godot::classes::*;
use godot::prelude::*;
use mmbuf::godot::Chunks;
use mmbuf::{Error, MultiMeshInstance};

use crate::crowd::field::{between, node_with, second_screen, vector};
use crate::stage::*;

tests![
    chunks_draw_each_instance_at_one_permitted_level,
    chunks_fade_where_they_are_narrow if renderer() == "forward_plus",
    chunks_wait_for_a_camera_or_a_viewpoint,
    chunks_of_a_sparse_world_are_few_and_too_many_are_refused,
];

#[derive(MultiMeshInstance, Clone, Copy)]
#[transform3d(scale, from = [1., self.height, 1.])]
struct Pillar {
    #[transform3d(position)]
    position: Vector3,
    height: f32,
}

/// Nodes that add red, green and blue to the picture, so that a pixel tells which have drawn it.
fn primaries(stage: &mut Stage, width: f32) -> [Gd<MultiMeshInstance3D>; 3] {
    let mut mesh = PlaneMesh::new_gd();
    mesh.set_size(Vector2::splat(width));
    // A giant is tall only to the bounds.
    mesh.set_custom_aabb(Aabb::new(Vector3::splat(-width / 2.), Vector3::splat(width)));
    let mut black = Environment::new_gd();
    black.set_background(environment::BgMode::COLOR);
    stage.camera.set_environment(&black);
    stage.camera.set_rotation_degrees(Vector3::LEFT * 90.);
    stage.viewport.set_transparent_background(false);
    ["1, 0, 0", "0, 1, 0", "0, 0, 1"].map(|color| {
        let code = format!("render_mode blend_add; void fragment() {{ ALBEDO = vec3({color}); }}");
        let mut node = node_with(&mesh);
        node.set_material_override(&material("spatial", &code));
        stage.node.add_child(&node);
        node
    })
}

fn set_limits(nodes: &mut [Gd<MultiMeshInstance3D>], limits: &[f32]) {
    for (node, limits) in nodes.iter_mut().zip(limits.windows(2)) {
        node.set_visibility_range_begin(limits[0]);
        node.set_visibility_range_end(limits[1]);
    }
}

fn chunks_of(nodes: &[Gd<MultiMeshInstance3D>]) -> Chunks<Pillar> {
    let mut chunks = Chunks::new(nodes[0].clone());
    for node in &nodes[1..] {
        chunks.add_node(node.clone());
    }
    chunks
}

async fn chunks_draw_each_instance_at_one_permitted_level() {
    for seed in 0..if argument("long") { 40 } else { 2 } {
        let (rng, mut stage) = (&mut Rng::with_seed(seed), Stage::solid());
        let _taa = (seed % 2 == 1).then(with_taa);
        stage.viewport.set_size(Vector2i::splat(256));
        let (mut nodes, mut parent) = (primaries(&mut stage, 3.6), stage.solid_node());
        let mut second = Camera3D::new_alloc();
        let mut screen = second_screen(&mut stage);
        screen.add_child(&second);
        let mut chunks = chunks_of(&nodes);
        // Each pillar has a cell of its own, four units wide.
        let mut cells = Vec::from_iter(
            (0..48 * 48)
                .map(|cell| Vector3i::new(cell / 48 - 24, 0, cell % 48 - 24).to_vector3() * 4.),
        );
        rng.shuffle(&mut cells);
        let mut handles =
            chunks.extend(cells[..1800].iter().map(|&position| Pillar { position, height: 1. }));
        let (mut limits, mut scale, mut shift) = ([0., 30., 70., 0.], 1., Vector3::ZERO);
        let (mut eye, mut seen_levels) = (Vector3::ZERO, [0; 3]);
        for step in 0..50 {
            let change = if step == 0 { 0 } else { rng.u8(..16) };
            match change {
                0 => {
                    chunks.insert(Pillar { position: vector(rng, [1e7; 3]), height: 1. });
                    chunks[handles[rng.usize(..1000)]].height = 900.;
                }
                1 => {
                    shift.x += 256.;
                    chunks.iter_mut().for_each(|(_, pillar)| pillar.position.x += 256.);
                }
                2 => {
                    rng.shuffle(&mut cells);
                    for (&handle, &cell) in handles.iter().zip(&cells) {
                        chunks[handle].position = cell + shift;
                    }
                }
                3 => {
                    for handle in handles.split_off(1700) {
                        chunks.remove(handle);
                    }
                    let more = &cells[1700..rng.usize(1700..=cells.len())];
                    handles.extend(chunks.extend(
                        more.iter().map(|&cell| Pillar { position: cell + shift, height: 1. }),
                    ));
                }
                4 => scale = [0.01, 0.5, 1., 4.][rng.usize(..4)],
                5 => limits[1] = between(rng, 10., 60.),
                6 => eye = vector(rng, [25., 0., 25.]),
                7 => second.set_position(vector(rng, [90., 0., 90.]) * scale),
                8 => screen.set_disable_3d(rng.bool()),
                _ => eye = (eye + vector(rng, [4., 0., 4.])).limit_length(Some(30.)),
            }
            if change < 4 {
                chunks.upload().unwrap();
            }
            let reach = if scale < 0.1 { 0.01 } else { 1. };
            set_limits(&mut nodes, &limits.map(|limit| limit * reach));
            parent.set_transform(Transform3D::new(
                Basis::from_scale(Vector3::splat(scale)),
                -shift * scale,
            ));
            stage.camera.set_orthogonal(260. * scale, 0.1 * scale, 9. * scale);
            stage.camera.set_position((eye + Vector3::UP * 2.) * scale);

            let image = stage.image().await;
            for (index, &cell) in cells.iter().enumerate() {
                let pixel = stage.camera.unproject_position(cell * scale).to_vector2i();
                let color = image.get_pixelv(pixel);
                let levels = Vec::from_iter(
                    (0..3).filter(|&level| [color.r, color.g, color.b][level] > 0.5),
                );
                assert_eq!(
                    levels.len(),
                    usize::from(index < handles.len()),
                    "seed {seed}, step {step}"
                );
                let Some(&level) = levels.first() else { continue };
                let cameras = [&stage.camera, &second];
                let eyes = cameras[..if screen.is_3d_disabled() { 1 } else { 2 }].iter();
                let distance = eyes
                    .map(|it| it.get_position().distance_to(cell * scale) / reach)
                    .fold(f32::MAX, f32::min);
                let is_permitted = distance >= 0.75 * limits[level]
                    && (level == 2 || distance <= 1.25 * limits[level + 1]);
                assert!(
                    is_permitted,
                    "seed {seed}, step {step}: {distance} at level {level} of {limits:?}"
                );
                seen_levels[level] += 1;
            }
        }
        assert!(seen_levels.iter().all(|&count| count > 2000), "{seen_levels:?}");
    }
}

async fn chunks_fade_where_they_are_narrow() {
    let mut stage = Stage::solid();
    let mut nodes = primaries(&mut stage, 1.);
    set_limits(&mut nodes, &[0., 50., 0.]);
    for node in &mut nodes {
        node.set_visibility_range_fade_mode(VisibilityRangeFadeMode::SELF);
    }
    nodes[0].set_visibility_range_end_margin(10.);
    nodes[1].set_visibility_range_begin_margin(10.);
    stage.camera.set_far(200.);
    let mut chunks = chunks_of(&nodes[..2]);
    // Its AABB is 40 m tall, but only origins make a chunk wide.
    chunks.insert(Pillar { position: Vector3::ZERO, height: 40. });
    for expected in ["rr+++gg", "rrrgggg"] {
        chunks.upload().unwrap();
        let mut letters = String::new();
        for height in [20., 38., 44., 50.5, 56., 62., 90.] {
            stage.camera.set_position(Vector3::UP * height);
            let color = stage.image().await.get_pixel(32, 4);
            letters.push(
                ['-', 'r', 'g', '+'][usize::from(color.r > 0.05) + 2 * usize::from(color.g > 0.05)],
            );
        }
        // A wide chunk switches anywhere within a quarter of the distance.
        assert!(
            letters == expected || expected == "rrrgggg" && !letters.contains(['+', '-']),
            "{letters}"
        );
        chunks.insert(Pillar { position: Vector3::RIGHT * 300., height: 1. });
    }
}

async fn chunks_wait_for_a_camera_or_a_viewpoint() {
    let mut stage = Stage::solid();
    let mut nodes = primaries(&mut stage, 1.);
    set_limits(&mut nodes[..2], &[0., 50., 0.]);
    // The viewport's camera is a bare RID, which mmbuf cannot find.
    stage.camera.set_position(Vector3::UP);
    frame().await;
    stage.camera.clear_current();
    server()
        .viewport_attach_camera(stage.viewport.get_viewport_rid(), stage.camera.get_camera_rid());
    let mut chunks = chunks_of(&nodes);
    chunks.insert(Pillar { position: Vector3::ZERO, height: 1. });
    chunks.upload().unwrap();
    let viewpoints = [None, Some(Vector3::RIGHT * 90.), None, Some(Vector3::RIGHT)];
    for (viewpoint, color) in
        viewpoints.into_iter().zip([Color::BLUE, Color::CYAN, Color::CYAN, Color::MAGENTA])
    {
        chunks.set_viewpoint(viewpoint);
        assert_eq!(stage.image().await.get_pixel(32, 4), color, "{viewpoint:?}");
    }
}

async fn chunks_of_a_sparse_world_are_few_and_too_many_are_refused() {
    let mut stage = Stage::solid();
    let mut nodes = primaries(&mut stage, 1.);
    set_limits(&mut nodes, &[0., 50., 0.]);
    stage.camera.set_position(Vector3::UP);
    let mut chunks = chunks_of(&nodes[..2]);
    let place = |index: i32| Vector3i::new(index % 320, 0, index / 320).to_vector3() * 100.;
    chunks.extend((0..102_400).map(|index| Pillar { position: place(index), height: 1. }));
    chunks.upload().unwrap();
    assert_eq!(stage.image().await.get_pixel(32, 4), Color::RED);

    let mut chunks = chunks.with_chunk_size(1.);
    let limit = if has_device() { 100_000 } else { 50_000 };
    assert_eq!(chunks.upload(), Err(Error::TooManyChunks { multimeshes: 102_400, limit }));
    assert_eq!(stage.image().await.get_pixel(32, 4), Color::RED);

    let mut chunks = chunks.with_chunk_size(1600.);
    chunks.upload().unwrap();
    stage.camera.set_orthogonal(1e5, 0.1, 9.);
    frame().await;
    let objects =
        stage.viewport.get_render_info(RenderInfoType::VISIBLE, RenderInfo::OBJECTS_IN_FRAME);
    assert!((400..1100).contains(&objects), "{objects}");
}
