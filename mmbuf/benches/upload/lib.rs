//! Whole uploads against their rivals, inside the engine. The `run` script starts it.

#[path = "../cases/mod.rs"]
mod cases;
mod contenders;

use std::hint::black_box;
use std::time::Instant;

use godot::classes::{Engine, Os, RenderingServer};
use godot::prelude::*;
use godot::task::TaskHandle;
use mmbuf::MultiMeshInstance;

use cases::judge::{assert_agree, median};
use cases::rival::{self, Case, Transform};
use cases::{Angle2d, Fat3d, Parts3d, Whole3d};
use contenders::Contender;

struct Extension;

// SAFETY: this is the library's only entry point, and the rest of it is safe code.
#[gdextension]
unsafe impl ExtensionLibrary for Extension {}

#[derive(GodotClass)]
#[class(init, base = Node)]
struct Bench {
    task: Option<TaskHandle>,
}

#[godot_api]
impl INode for Bench {
    fn process(&mut self, _delta: f64) {
        if !self.task.get_or_insert_with(|| godot::task::spawn(run())).is_pending() {
            tree().quit();
        }
    }
}

fn tree() -> Gd<SceneTree> {
    Engine::singleton().get_main_loop().unwrap().cast()
}

/// The main case again, in Godot's own types.
#[derive(MultiMeshInstance)]
struct Native3d {
    #[color]
    color: Color,
    #[transform3d(scale)]
    scale: Vector3,
    #[transform3d(rotation)]
    rotation: Quaternion,
    #[transform3d(position)]
    position: Vector3,
}

impl Case for Native3d {
    type Transform = glam_034::Affine3A;

    fn random(rng: &mut fastrand::Rng) -> Self {
        let [a, b, c, d, e, f, g]: [f32; 7] = cases::Random::random(rng);
        let (position, scale) = (Vector3::new(a, b, c), Vector3::new(d, e, f));
        Self {
            color: Color::from_rgb(a, c, e),
            scale,
            rotation: Quaternion::new(a, d, f, g).normalized(),
            position,
        }
    }

    #[inline(always)]
    fn transform(&self) -> glam_034::Affine3A {
        let Quaternion { x, y, z, w } = self.rotation;
        let (scale, position) = (self.scale.to_array(), self.position.to_array());
        glam_034::Affine3A::from_scale_rotation_translation(
            scale.into(),
            glam_034::quat(x, y, z, w),
            position.into(),
        )
    }

    #[inline(always)]
    fn record(&self, [a, b, c]: <Self::Transform as Transform>::Rows) -> Self::Packed {
        bytemuck::cast([a, b, c, [self.color.r, self.color.g, self.color.b, self.color.a]])
    }
}

async fn run() {
    let arguments: Vec<String> =
        Os::singleton().get_cmdline_user_args().as_slice().iter().map(String::from).collect();
    let (counts, names) = arguments.iter().partition(|word| word.parse::<usize>().is_ok());
    let mut counts: Vec<usize> = counts.iter().flat_map(|count| count.parse()).collect();
    if counts.is_empty() {
        counts = vec![1, 100, 10_000, 100_000, 1_000_000];
    }
    println!("Nanoseconds per instance, and speed as a multiple of `reused array`.");
    macro_rules! run {
        ($($case:ident),*) => {$(
            if names.is_empty() || names.iter().any(|name| *name == stringify!($case)) {
                for &count in &counts {
                    measure::<$case>(stringify!($case), count).await;
                }
            }
        )*};
    }
    run!(Parts3d, Native3d, Fat3d, Whole3d, Angle2d);
}

async fn measure<T: Case + 'static>(name: &str, count: usize) {
    let items = rival::items(count + count / 10);
    let mut contenders = contenders::all(&items[..count]);
    let server = RenderingServer::singleton();
    let calls = (2000 / count).clamp(1, 50);
    let mut rng = fastrand::Rng::with_seed(0);
    let mut samples = vec![Vec::new(); contenders.len()];
    for _round in 0..if count > 100_000 { 4 } else { 30 } {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            tree().set_physics_interpolation_enabled(contender.interpolated);
            for frame in 0..6 {
                let count = if contender.wavers {
                    rng.usize(count - count / 10..=items.len())
                } else {
                    count
                };
                let start = Instant::now();
                for _ in 0..calls {
                    (contender.upload)(black_box(&items[..count]));
                    // So that work which the engine defers counts too.
                    black_box(server.multimesh_get_aabb(contender.multimesh.get_rid()));
                }
                // The first frames find the caches as another contender left them.
                if frame >= 2 {
                    samples.push(start.elapsed().as_secs_f64() * 1e9 / (calls * count) as f64);
                }
                tree().signals().process_frame().to_future().await;
            }
        }
    }
    tree().set_physics_interpolation_enabled(false);

    let times: Vec<f64> = samples.into_iter().map(median).collect();
    let expected = contenders[0].multimesh.get_buffer();
    for (contender, time) in contenders.iter_mut().zip(&times) {
        if !contender.interpolated && !contender.name.ends_with("alike") {
            (contender.upload)(&items[..count]);
            // The Compatibility renderer keeps 11 bits of a color.
            assert_agree(
                &contender.multimesh.get_buffer().as_slice()[..expected.len()],
                expected.as_slice(),
                2e-3,
            );
        }
        println!("{name:10}{count:9}  {:28}{time:9.2}{:7.2}", contender.name, times[0] / time);
    }
}
