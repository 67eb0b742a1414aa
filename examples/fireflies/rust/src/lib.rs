use godot::classes::{IMultiMeshInstance3D, MultiMeshInstance3D};
use godot::prelude::*;
use mmbuf::MultiMeshInstance;
use mmbuf::godot::Uploader;

#[derive(MultiMeshInstance)]
struct Firefly {
    #[transform3d(position)]
    position: Vector3,
    #[transform3d(scale)]
    size: f32,
    #[color]
    color: [u8; 3],
    // A field with no attribute is game state, and is not sent.
    speed: f32,
}

impl Firefly {
    fn new(index: usize) -> Self {
        let step = index as f32;
        let radius = 1.0 + step / 500.0;
        Self {
            position: Vector3::new(step.cos(), step.sin(), 0.0) * radius,
            size: 0.2 + radius * 0.2,
            color: [[255, 160, 30], [60, 200, 120], [80, 140, 255]][index % 3],
            speed: 1.0 / radius,
        }
    }
}

#[derive(GodotClass)]
#[class(init, base = MultiMeshInstance3D)]
struct Fireflies {
    fireflies: Vec<Firefly>,
    #[init(val = OnReady::manual())]
    uploader: OnReady<Uploader<Firefly>>,
    base: Base<MultiMeshInstance3D>,
}

#[godot_api]
impl IMultiMeshInstance3D for Fireflies {
    fn ready(&mut self) {
        self.fireflies = (0..2000).map(Firefly::new).collect();
        let uploader = Uploader::for_node(self.to_gd());
        self.uploader.init(uploader);
    }

    fn process(&mut self, delta: f32) {
        for firefly in &mut self.fireflies {
            firefly.position = firefly.position.rotated(Vector3::BACK, firefly.speed * delta);
        }
        if let Err(error) = self.uploader.upload(&self.fireflies) {
            godot_error!("{error}");
        }
    }
}

struct Game;

#[gdextension]
unsafe impl ExtensionLibrary for Game {}
