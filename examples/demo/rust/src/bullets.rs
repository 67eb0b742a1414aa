use std::f32::consts::TAU;

use godot::classes::{IMultiMeshInstance2D, MultiMeshInstance2D};
use godot::prelude::*;
use mmbuf::MultiMeshInstance;
use mmbuf::godot::Uploader;

const ARMS: u8 = 14;
const SECONDS_PER_VOLLEY: f32 = 0.025;

#[derive(MultiMeshInstance)]
#[mmbuf(godot = 4, flip_y)]
struct Bullet {
    #[transform2d(position)]
    position: Vector2,
    #[transform2d(direction)]
    velocity: Vector2,
    #[color(rgb)]
    tint: [u8; 3],
    /// The seconds that it has left, which fade it out in the last one.
    #[color(a, with = fade)]
    life: f32,
}

fn fade(life: &f32) -> f32 {
    life.min(1.0)
}

#[derive(GodotClass)]
#[class(init, base = MultiMeshInstance2D)]
struct Bullets {
    bullets: Vec<Bullet>,
    volleys: u32,
    reload: f32,
    #[init(val = OnReady::manual())]
    uploader: OnReady<Uploader<Bullet>>,
    base: Base<MultiMeshInstance2D>,
}

impl Bullets {
    fn fire(&mut self) {
        self.volleys += 1;
        let time = self.volleys as f32 * SECONDS_PER_VOLLEY;
        let (spin, tint) = match self.volleys % 2 {
            0 => (0.6 * time + (1.7 * time).sin() * 0.4, [255, 90, 130]),
            _ => (-0.45 * time, [70, 200, 255]),
        };
        self.bullets.extend((0..ARMS).map(|arm| Bullet {
            position: Vector2::ZERO,
            velocity: Vector2::from_angle(spin + TAU * f32::from(arm) / f32::from(ARMS)) * 170.0,
            tint,
            life: 4.0,
        }));
    }
}

#[godot_api]
impl IMultiMeshInstance2D for Bullets {
    fn ready(&mut self) {
        let uploader = Uploader::for_node(self.to_gd());
        self.uploader.init(uploader);
    }

    fn process(&mut self, delta: f32) {
        self.reload -= delta;
        while self.reload < 0.0 {
            self.reload += SECONDS_PER_VOLLEY;
            self.fire();
        }
        self.bullets.retain_mut(|bullet| {
            bullet.position += bullet.velocity * delta;
            bullet.life -= delta;
            bullet.life > 0.0
        });
        // The count changes every frame. The uploader keeps spare slots, and hides them.
        if let Err(error) = self.uploader.upload(&self.bullets) {
            godot_error!("{error}");
        }
    }
}
