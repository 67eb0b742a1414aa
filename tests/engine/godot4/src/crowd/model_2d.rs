//! Random canvas cameras, nodes and overlapping sprites. After each frame, a crowd must look as an
//! uploader's plain MultiMesh does.
//!
//! The argument `long` makes it twenty times as long.

use fastrand::Rng;
use godot::classes::sub_viewport::UpdateMode;
use godot::classes::*;
use godot::prelude::*;
use mmbuf::godot::{Crowd, Uploader};
use mmbuf::{MultiMeshInstance, Order};

use super::field::{between, next_iteration, second_screen};
use crate::stage::*;

tests![a_crowd_in_2d_looks_as_one_multimesh];

#[derive(MultiMeshInstance, Clone, Copy)]
pub(super) struct Sprite {
    #[transform2d(position)]
    pub(super) position: Vector2,
    #[transform2d(rotation)]
    pub(super) rotation: f32,
    #[transform2d(scale)]
    pub(super) scale: Vector2,
    #[color]
    pub(super) color: [u8; 3],
    pub(super) key: u64,
}

pub(super) fn point(rng: &mut Rng, reach: f32) -> Vector2 {
    Vector2::new(between(rng, -reach, reach), between(rng, -reach, reach))
}

impl Sprite {
    pub(super) fn random(rng: &mut Rng) -> Self {
        Self {
            position: point(rng, 300.),
            rotation: rng.f32() * 7.,
            scale: point(rng, 9.) + Vector2::splat(if rng.u8(..50) == 0 { 70. } else { 16. }),
            color: [(); 3].map(|()| rng.u8(..)),
            key: rng.u64(..),
        }
    }
}

struct Twin {
    stage: Stage,
    parent: Gd<Node2D>,
    second: Gd<SubViewport>,
    cameras: [Gd<Camera2D>; 2],
}

impl Twin {
    fn new() -> Self {
        let (mut stage, parent) = (Stage::flat(), Node2D::new_alloc());
        stage.viewport.set_size(Vector2i::new(96, 64));
        stage.viewport.add_child(&parent);
        stage.node.reparent(&parent);
        let second = second_screen(&mut stage);
        let cameras = [&stage.viewport, &second].map(|viewport| {
            let mut camera = Camera2D::new_alloc();
            camera.set_ignore_rotation(false);
            camera.set_process_callback(camera_2d::Camera2DProcessCallback::PHYSICS);
            viewport.clone().add_child(&camera);
            camera
        });
        Self { stage, parent, second, cameras }
    }

    /// Makes one random change, and returns its name.
    fn change(&mut self, rng: &mut Rng) -> &'static str {
        let camera = &mut self.cameras[usize::from(rng.u8(..4) == 0)];
        match rng.u8(..12) {
            0..3 => {
                camera.set_position(point(rng, 200.));
                "a camera jumps"
            }
            3 | 4 => {
                camera.set_zoom(Vector2::new(between(rng, 0.4, 2.), between(rng, 0.4, 2.)));
                camera.set_rotation(rng.f32() * 7.);
                "a camera zooms and rotates"
            }
            5 | 6 => {
                self.parent.set_position(point(rng, 90.));
                "the parent moves"
            }
            7 => {
                self.parent.set_rotation(rng.f32() * 7.);
                self.parent.set_scale(Vector2::ONE + point(rng, 0.5));
                "the parent rotates"
            }
            8 => {
                self.stage.node.clone().cast::<Node2D>().set_position(point(rng, 90.));
                "the node moves"
            }
            9 => {
                let modes = [UpdateMode::ALWAYS, UpdateMode::DISABLED];
                self.second.set_update_mode(modes[rng.usize(..2)]);
                "the screen splits or joins"
            }
            10 => {
                self.parent.set_visible(rng.u8(..3) > 0);
                "the parent hides or shows"
            }
            _ => "nothing",
        }
    }
}

async fn a_crowd_in_2d_looks_as_one_multimesh() {
    let seeds = if argument("long") { 60 } else { 3 };
    let mut colorful = 0;
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let _taa = (seed % 2 == 1).then(with_taa);
        tree().set_physics_interpolation_enabled(seed % 3 < 2);
        let mut twins = [Twin::new(), Twin::new()];
        let mut crowd =
            Crowd::<Sprite>::new(twins[0].stage.node.clone().cast::<MultiMeshInstance2D>());
        let mut uploader: Uploader<Sprite> = twins[1].stage.uploader();
        // A node's rectangle does not follow what the engine interpolates, and the twin must be whole.
        uploader.set_bounds(mmbuf::godot::Bounds::Radius(1e5));
        let mut sprites = Vec::from_iter((0..900).map(|_| Sprite::random(rng)));
        let mut history = Vec::new();
        for step in 0..90 {
            if step % 3 == 0 && rng.bool() {
                tick().await;
            }
            if step % 3 == 0 && !tree().is_paused() {
                for sprite in &mut sprites {
                    sprite.position += point(rng, 20.);
                    sprite.rotation += rng.f32();
                }
                for _ in 0..20 {
                    sprites.swap_remove(rng.usize(..sprites.len()));
                    sprites.push(Sprite::random(rng));
                }
                let order = [Order::AsGiven, Order::Y][rng.usize(..2)];
                crowd.set_order(order);
                uploader.set_order(order);
                let keyed = || sprites.iter().map(|sprite| (sprite.key, sprite));
                crowd.upload_keyed(keyed()).unwrap();
                uploader.upload_keyed(keyed()).unwrap();
            }
            let change = rng.u64(..);
            history.push(twins.each_mut().map(|twin| twin.change(&mut Rng::with_seed(change)))[0]);
            tree().set_pause((40..50).contains(&step));
            Os::singleton().set_low_processor_usage_mode((45..65).contains(&step));
            next_iteration().await;
            if step % 3 == 0 {
                next_iteration().await;
            }
            if threaded() {
                // The render thread reads the fraction while the main one may already change it, and
                // would draw the twins at different moments.
                server().force_draw();
            }

            let (differing, colors) = compare(twins.each_ref().map(|it| &it.stage.viewport));
            let is_split = twins[0].second.get_update_mode() == UpdateMode::ALWAYS;
            let second =
                if is_split { compare(twins.each_ref().map(|it| &it.second)).0 } else { 0 };
            assert!(
                differing + second == 0,
                "seed {seed}, step {step}: {differing} and {second} pixels after {:?}",
                &history[step.max(6) - 6..]
            );
            colorful += u64::from(colors > 8);
        }
    }
    // Empty pictures prove nothing, though a single seed may hide the parent for most of its steps.
    assert!(colorful > 30 * seeds, "{colorful}");
}
