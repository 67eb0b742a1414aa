//! `Chunks` against grids made by hand, and against a whole upload.
//!
//! Times are whole frames of the main thread, with no camera. The contenders take turns.

use std::hint::black_box;
use std::time::Instant;

use fastrand::Rng;
use godot::classes::rendering_server::RenderingInfo;
use godot::classes::{Camera3D, MultiMesh, MultiMeshInstance3D, Os, PrismMesh, RenderingServer};
use godot::prelude::*;
use mmbuf::godot::{Chunks, Uploader};
use mmbuf::{Handle, MultiMeshInstance};

use crate::cases::judge::median;
use crate::grid::Grid;
use crate::{frame, tree};

#[derive(MultiMeshInstance, Clone, Copy)]
pub(crate) struct Tree {
    #[transform3d(position)]
    pub(crate) position: Vector3,
    #[transform3d(yaw)]
    pub(crate) yaw: f32,
    #[transform3d(scale)]
    pub(crate) size: f32,
    #[color]
    pub(crate) tint: Color,
}

/// A million trees cover 2 km by 2 km, and more cover more. The last two were not tuned to.
pub(crate) const WORLDS: [&str; 4] = ["even", "clustered", "hills", "road"];

pub(crate) fn plant(world: &str, count: usize, rng: &mut Rng) -> Tree {
    let side = 2. * (count as f32).sqrt();
    let [x, z] = [(); 2].map(|()| (rng.f32() - 0.5) * side);
    let [across, along] = [(); 2].map(|()| rng.f32() + rng.f32() + rng.f32() - 1.5);
    let position = match world {
        "even" => Vector3::new(x, 0., z),
        "clustered" => {
            let mut cluster = Rng::with_seed(rng.u64(..count as u64 / 10_000 + 1));
            let [x, z, reach] = [(); 3].map(|()| cluster.f32() - 0.5);
            Vector3::new(
                x * side + across * 80. * (1. + reach),
                0.,
                z * side + along * 80. * (1. + reach),
            )
        }
        "hills" => Vector3::new(x, 120. * (x / 170.).sin() * (z / 230.).cos(), z),
        _ => Vector3::new(x * 8., 0., 400. * (x / 60.).sin() + across * 30.),
    };
    Tree { position, yaw: rng.f32() * 7., size: 0.7 + rng.f32(), tint: Color::WHITE }
}

#[derive(Clone, Copy)]
enum Edit {
    Change(usize),
    Plant(usize),
    Fell(usize),
}

enum Contender {
    Chunks(Chunks<Tree>, Vec<Handle>),
    Grid(Grid),
    Whole(Uploader<Tree>),
}

impl Contender {
    fn apply(&mut self, edits: &[Edit], trees: &[Tree]) {
        match self {
            Self::Chunks(chunks, handles) => {
                for &edit in edits {
                    match edit {
                        Edit::Change(id) => *chunks.get_mut(handles[id]).unwrap() = trees[id],
                        Edit::Plant(id) => handles[id] = chunks.insert(trees[id]),
                        Edit::Fell(id) => drop(chunks.remove(handles[id])),
                    }
                }
                chunks.upload().unwrap();
            }
            Self::Grid(grid) => {
                for &edit in edits {
                    match edit {
                        Edit::Change(id) => grid.change(id, &trees[id]),
                        Edit::Plant(id) => grid.plant(id, &trees[id]),
                        Edit::Fell(id) => grid.fell(id),
                    }
                }
                grid.upload();
            }
            Self::Whole(uploader) => uploader.upload(trees).unwrap(),
        }
    }
}

fn walk(tree: &mut Tree) {
    tree.position.x += (tree.yaw - 3.5) * 0.02;
    tree.position.z += (tree.size - 1.2) * 0.14;
}

/// The milliseconds from now until the same point of the next frame, after `work`.
pub(crate) async fn frame_with(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    frame().await;
    start.elapsed().as_secs_f64() * 1e3
}

pub(crate) async fn run(count: usize, arguments: &[String]) {
    let named = |word: &str| arguments.iter().any(|argument| argument == word);
    for world in WORLDS.into_iter().filter(|world| named(world) || !WORLDS.into_iter().any(named)) {
        println!("{count} trees, {world}");
        measure(world, count, named("alone")).await;
    }
}

async fn measure(world: &str, count: usize, alone: bool) {
    let rng = &mut Rng::with_seed(5);
    let mut trees: Vec<Tree> = (0..count).map(|_| plant(world, count, rng)).collect();
    let (mut mesh, mut template, mut node) =
        (PrismMesh::new_gd(), MultiMesh::new_gd(), MultiMeshInstance3D::new_alloc());
    mesh.set_size(Vector3::new(1.5, 5., 1.5));
    template.set_mesh(&mesh);
    node.set_multimesh(&template);
    tree().get_root().unwrap().add_child(&node);
    let grid = |size| Grid::new(size, mesh.get_rid(), node.get_world_3d().unwrap().get_scenario());
    frame().await;

    let (mut chunks, mut handles) = (Chunks::new(node.clone()), Vec::new());
    let memory = || Os::singleton().get_memory_info().at("available").to::<i64>();
    let before = memory();
    let ours = frame_with(|| {
        handles = chunks.extend(trees.iter().copied());
        chunks.upload().unwrap();
    })
    .await;
    println!(
        "  building: {ours:.0} ms, and about {} bytes each",
        (before - memory()) / count as i64
    );
    let mut contenders = vec![("Chunks", Contender::Chunks(chunks, handles))];
    if !alone {
        let (mut by_setters, mut shown) = (grid(32.), node.clone());
        println!(
            "  building with the setters: {:.0} ms",
            frame_with(|| by_setters.fill_with_setters(&trees)).await
        );
        shown.hide();
        count_drawn("32 m grid", trees[0].position).await;
        drop(by_setters);
        shown.show();
        count_drawn("Chunks", trees[0].position).await;
        let plantings = Vec::from_iter((0..count).map(Edit::Plant));
        for (name, size) in [("32 m grid", 32.), ("64 m grid", 64.)] {
            contenders.push((name, Contender::Grid(grid(size))));
            contenders.last_mut().unwrap().1.apply(&plantings, &trees);
        }
        contenders
            .push(("whole upload", Contender::Whole(Uploader::new(template.duplicate_resource()))));
    }
    if let Contender::Chunks(chunks, _) = &mut contenders[0].1 {
        time_calls(chunks, &trees, rng);
    }

    println!("  ms a frame, as the median and the worst");
    for work in
        ["nothing", "100 changes", "100 removals", "100 plantings", "1% moving", "all moving"]
    {
        let mut samples = vec![Vec::new(); contenders.len()];
        for round in 0..4 {
            // Ids are in no spatial order, so a run of them is scattered.
            let edits = |step: usize| match (work, (round * FRAMES + step) * 100) {
                ("100 changes", first) => {
                    Vec::from_iter((first..first + 100).map(|id| Edit::Change(count - 1 - id)))
                }
                ("100 removals", first) => Vec::from_iter((first..first + 100).map(Edit::Fell)),
                ("100 plantings", first) => Vec::from_iter((first..first + 100).map(Edit::Plant)),
                ("1% moving", _) => Vec::from_iter((0..count / 100).map(Edit::Change)),
                _ => Vec::new(),
            };
            for ((_, contender), samples) in contenders.iter_mut().zip(&mut samples) {
                let is_idle = matches!((work, &*contender), ("all moving", Contender::Grid(_)));
                let is_whole = matches!(contender, Contender::Whole(_));
                let mut moved = trees.clone();
                for step in (0..FRAMES).filter(|&step| !is_idle && (!is_whole || step < 5)) {
                    let edits = edits(step);
                    edits.iter().for_each(|edit| {
                        if let Edit::Change(id) = *edit {
                            walk(&mut moved[id])
                        }
                    });
                    match (work, &mut *contender) {
                        ("all moving", Contender::Chunks(chunks, _)) => {
                            chunks.iter_mut().for_each(|(_, tree)| walk(tree))
                        }
                        ("all moving", _) => moved.iter_mut().for_each(walk),
                        _ => {}
                    }
                    let time = frame_with(|| contender.apply(&edits, &moved)).await;
                    // The first frames wait for the GPU to finish another contender's copies.
                    samples.extend((step >= 3).then_some(time));
                }
                if is_whole || alone {
                    trees = moved;
                }
            }
        }
        print!("  {work:14}");
        for ((name, _), samples) in contenders.iter().zip(samples).filter(|pair| !pair.1.is_empty())
        {
            let worst = samples.iter().copied().fold(0., f64::max);
            print!("  {name} {:.3} {worst:.3}", median(samples));
        }
        println!();
    }
    drop(contenders);
    node.free();
}

/// The frames of one contender's turn.
const FRAMES: usize = 30;

fn time_calls(chunks: &mut Chunks<Tree>, trees: &[Tree], rng: &mut Rng) {
    let mut report = |name: &str, call: fn(&mut Chunks<Tree>, Vector3, [f32; 2])| {
        let mut times = Vec::from_iter((0..2000).map(|_| {
            let (at, turn) = (trees[rng.usize(..trees.len())].position, (rng.f32() * 7.).sin_cos());
            let start = Instant::now();
            call(chunks, at, turn.into());
            start.elapsed().as_secs_f64() * 1e6
        }));
        times.sort_by(f64::total_cmp);
        println!("  {name}: {:.1} µs, and {:.1} at the 99th percentile", times[1000], times[1980]);
    };
    report("an upload of nothing", |chunks, _, _| chunks.upload().unwrap());
    report("a level ray", |chunks, at, [x, z]| {
        black_box(chunks.raycast([at.x + x * 3., at.y + 1.7, at.z + z * 3.], [x, 0., z]));
    });
    report("a ray from above", |chunks, at, [x, z]| {
        black_box(
            chunks.raycast(
                [at.x + 1. - x * 90., at.y + 60., at.z - z * 90.],
                [x * 1.5, -1., z * 1.5],
            ),
        );
    });
}

/// Prints the triangles and draw calls, summed over views from the ground and from above.
async fn count_drawn(name: &str, at: Vector3) {
    let mut camera = Camera3D::new_alloc();
    camera.set_far(500.);
    tree().get_root().unwrap().add_child(&camera);
    for (view, height, pitch) in [("the ground", 2., 0.), ("above", 150., -1.2)] {
        let mut sums = [0; 2];
        for turn in 0..4_u8 {
            camera.set_position(at + Vector3::UP * height);
            camera.set_rotation(Vector3::new(pitch, f32::from(turn) * 1.7, 0.));
            frame().await;
            frame().await;
            let infos = [
                RenderingInfo::TOTAL_PRIMITIVES_IN_FRAME,
                RenderingInfo::TOTAL_DRAW_CALLS_IN_FRAME,
            ];
            sums.iter_mut().zip(infos).for_each(|(sum, info)| {
                *sum += RenderingServer::singleton().get_rendering_info(info)
            });
        }
        println!("  {name} from {view}: {} triangles in {} draw calls", sums[0], sums[1]);
    }
    camera.free();
}
