//! `Chunks` in whole scenes: a forest with levels, regions that stream, and a run through grass.

use std::time::Instant;

use fastrand::Rng;
use godot::classes::viewport::{RenderInfo, RenderInfoType};
use godot::classes::*;
use godot::prelude::*;
use mmbuf::godot::Chunks;

use crate::cases::judge::median;
use crate::chunks::{Tree, WORLDS, frame_with, plant};
use crate::{frame, time_before_draw, tree};

pub(crate) async fn run(words: &[&String]) {
    let is_chosen = |name: &str| words.is_empty() || words.iter().any(|word| *word == name);
    let mut camera = Camera3D::new_alloc();
    tree().get_root().unwrap().add_child(&camera);
    for world in WORLDS.into_iter().filter(|_| is_chosen("drawn")) {
        count_drawn(world, &mut camera).await;
    }
    // The server draws nothing, so that its software driver leaves the CPU alone.
    let viewport = tree().get_root().unwrap().get_viewport_rid();
    RenderingServer::singleton().viewport_set_disable_3d(viewport, true);
    for per_square_metre in [0.5, 4., 40.].into_iter().filter(|_| is_chosen("grass")) {
        run_through_grass(per_square_metre, &mut camera).await;
    }
    for world in ["even", "clustered", "hills"].into_iter().filter(|_| is_chosen("stream")) {
        stream(world).await;
    }
    for count in [250_000, 1_000_000, 4_000_000].into_iter().filter(|_| is_chosen("shift")) {
        shift(count).await;
    }
}

/// A node whose sphere has so many segments, for the distances between two limits.
fn level(segments: i32, [begin, end]: [f32; 2]) -> Gd<MultiMeshInstance3D> {
    let (mut mesh, mut multimesh) = (SphereMesh::new_gd(), MultiMesh::new_gd());
    mesh.set_radial_segments(segments);
    mesh.set_rings(segments / 2 - 1);
    multimesh.set_mesh(&mesh);
    let mut node = MultiMeshInstance3D::new_alloc();
    node.set_multimesh(&multimesh);
    node.set_visibility_range_begin(begin);
    node.set_visibility_range_end(end);
    tree().get_root().unwrap().add_child(&node);
    node
}

/// 36,000 plants of five kinds over 1.1 km, from eye level and with a sun.
async fn count_drawn(world: &str, camera: &mut Gd<Camera3D>) {
    let (rng, mut root) = (&mut Rng::with_seed(7), tree().get_root().unwrap());
    let mut sun = DirectionalLight3D::new_alloc();
    sun.set_rotation(Vector3::new(-0.7, 2., 0.));
    sun.set_shadow(true);
    root.add_child(&sun);
    let kinds = [(); 5].map(|()| {
        let nodes = [level(24, [0., 30.]), level(10, [30., 120.]), level(4, [120., 0.])];
        let mut chunks = Chunks::new(nodes[0].clone());
        chunks.add_node(nodes[1].clone());
        chunks.add_node(nodes[2].clone());
        chunks.extend((0..7200).map(|_| plant(world, 550 * 550, rng)));
        chunks.upload().unwrap();
        (chunks, nodes)
    });
    let [mut calls, mut triangles] = [0; 2];
    for turn in 0..4_u8 {
        camera.set_position(plant(world, 550 * 550, rng).position + Vector3::UP * 1.7);
        camera.set_rotation(Vector3::UP * 1.7 * f32::from(turn));
        frame().await;
        frame().await;
        let passes = [RenderInfoType::VISIBLE, RenderInfoType::SHADOW];
        let sum = |info| passes.map(|pass| root.get_render_info(pass, info)).iter().sum::<i32>();
        calls += sum(RenderInfo::DRAW_CALLS_IN_FRAME);
        triangles += sum(RenderInfo::PRIMITIVES_IN_FRAME);
    }
    println!("a forest, {world}: {} draw calls and {} triangles", calls / 4, triangles / 4);
    for node in kinds.into_iter().flat_map(|(_, nodes)| nodes) {
        node.free();
    }
    sun.free();
}

async fn run_through_grass(per_square_metre: f32, camera: &mut Gd<Camera3D>) {
    let (rng, node) = (&mut Rng::with_seed(8), level(4, [0., 50.]));
    let (work_begins, first) = time_before_draw();
    let mut grass = Chunks::new(node.clone());
    let side = (1e6 / per_square_metre).sqrt();
    let scale = |tuft: Tree| Tree { position: tuft.position * side / 2000., ..tuft };
    grass.extend((0..1_000_000).map(|_| scale(plant("even", 1_000_000, rng))));
    grass.upload().unwrap();
    let (work_ends, last) = time_before_draw();
    let mut times = Vec::new();
    for step in 0..620_u16 {
        // Ten metres in a second.
        let way = (f32::from(step) - 310.) / 6.;
        camera.set_position(Vector3::new(way * 0.8, 1.7, way * 0.6));
        frame().await;
        times.extend(
            (step >= 20).then(|| (work_ends.get() - work_begins.get()).as_secs_f64() * 1e3),
        );
    }
    let (mean, worst) =
        (times.iter().sum::<f64>() / 600., times.iter().copied().fold(0., f64::max));
    println!(
        "grass, {per_square_metre} to the square metre: {mean:.3} ms, and {worst:.2} at worst"
    );
    first.disconnect();
    last.disconnect();
    node.free();
}

/// In each frame a region of 100,000 comes and another goes, while four stay.
async fn stream(world: &str) {
    const COUNT: usize = 100_000;
    const SPACING: f32 = 900.;
    let (rng, node) = (&mut Rng::with_seed(9), level(4, [0.; 2]));
    let mesh = node.get_multimesh().unwrap().get_mesh().unwrap();
    let (mut chunks, mut regions) = (Chunks::new(node.clone()), Vec::new());
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for region in 0..20_u8 {
        let middle = Vector3::RIGHT * SPACING * f32::from(region);
        let shifted = |tree: Tree| Tree { position: tree.position + middle, ..tree };
        let trees = Vec::from_iter((0..COUNT).map(|_| shifted(plant(world, COUNT, rng))));
        let behind = mmbuf::Aabb { min: [-1e6; 3], max: [middle.x - 4.5 * SPACING, 1e6, 1e6] };
        let start = Instant::now();
        chunks.remove_within(behind);
        chunks.extend(trees.iter().copied());
        chunks.upload().unwrap();
        ours.push(start.elapsed().as_secs_f64() * 1e3 + frame_with(|| {}).await);
        frame().await;
        theirs.push(
            frame_with(|| {
                if regions.len() == 5 {
                    Gd::free(regions.remove(0));
                }
                let (mut region, mut multimesh) =
                    (MultiMeshInstance3D::new_alloc(), MultiMesh::new_gd());
                multimesh.set_mesh(&mesh);
                mmbuf::godot::upload(&mut multimesh, &trees).unwrap();
                region.set_multimesh(&multimesh);
                tree().get_root().unwrap().add_child(&region);
                regions.push(region);
            })
            .await,
        );
        frame().await;
    }
    let [ours, theirs] = [ours, theirs].map(|mut times| median(times.split_off(6)));
    println!("streaming, {world}: {ours:.1} ms, and {theirs:.1} by a node for each region");
    regions.into_iter().chain([node]).for_each(Gd::free);
}

async fn shift(count: usize) {
    let (rng, node) = (&mut Rng::with_seed(10), level(4, [0.; 2]));
    let trees = Vec::from_iter((0..count).map(|_| plant("hills", count, rng)));
    let mut chunks = Chunks::new(node.clone());
    let built = frame_with(|| {
        chunks.extend(trees);
        chunks.upload().unwrap();
    });
    let built = built.await;
    frame().await;
    chunks.iter_mut().for_each(|(_, tree)| tree.position.x += 777.);
    let shifted = frame_with(|| chunks.upload().unwrap()).await;
    println!("{count} trees: {built:.0} ms to build, and {shifted:.0} after all have moved");
    node.free();
}
