use std::f32::consts::TAU;

use godot::classes::{IMultiMeshInstance3D, MultiMeshInstance3D};
use godot::prelude::*;
use mmbuf::MultiMeshInstance;
use mmbuf::godot::Uploader;

/// The attributes say what goes into the buffer. The rest is game state.
#[derive(MultiMeshInstance)]
#[mmbuf(godot = 4)]
pub(crate) struct Fish {
    #[transform3d(position)]
    position: Vector3,
    #[transform3d(direction)]
    velocity: Vector3,
    #[transform3d(scale)]
    size: f32,
    #[color(srgb_to_linear)]
    tint: Color,
    /// The shader reads these two as `fish_phase` and `fish_glows`.
    #[custom(x)]
    phase: f32,
    #[custom(y)]
    glows: bool,
    /// How far along the knot it is, and how far to one side.
    along: f32,
    offset: Vector3,
}

impl Fish {
    fn random(rng: &mut fastrand::Rng) -> Self {
        let along = rng.f32() * TAU;
        let scatter = Vector3::from_array([(); 3].map(|()| rng.f32() + rng.f32() - 1.0));
        let offset = scatter * (2.6 + 4.0 * rng.f32().powi(12));
        Self {
            position: knot(along) + offset,
            velocity: Vector3::ZERO,
            size: 0.6 + rng.f32().powi(6),
            tint: Color::from_hsv(
                f64::from(0.56 + 0.11 * along.sin() + 0.05 * rng.f32()),
                0.75,
                1.0,
            ),
            phase: rng.f32(),
            glows: rng.u8(..40) == 0,
            along,
            offset,
        }
    }

    fn swim(&mut self, delta: f32) {
        self.along = (self.along + delta * 0.05 * self.size) % TAU;
        let position = knot(self.along) + self.offset;
        (self.position, self.velocity) = (position, position - self.position);
    }
}

fn knot(along: f32) -> Vector3 {
    let ((ring_sin, ring_cos), (tube_sin, tube_cos)) =
        ((2.0 * along).sin_cos(), (3.0 * along).sin_cos());
    Vector3::new(
        (13.0 + 6.0 * tube_cos) * ring_cos,
        6.0 * tube_sin,
        (13.0 + 6.0 * tube_cos) * ring_sin,
    )
}

#[derive(GodotClass)]
#[class(init, base = MultiMeshInstance3D)]
struct Swarm {
    #[export]
    #[init(val = 100_000)]
    count: u32,
    fish: Vec<Fish>,
    #[init(val = OnReady::manual())]
    uploader: OnReady<Uploader<Fish>>,
    base: Base<MultiMeshInstance3D>,
}

#[godot_api]
impl IMultiMeshInstance3D for Swarm {
    fn ready(&mut self) {
        let mut rng = fastrand::Rng::with_seed(1);
        self.fish = (0..self.count).map(|_| Fish::random(&mut rng)).collect();
        // The scene's MultiMesh has only a mesh. The uploader sees to its formats, count and bounds.
        let uploader = Uploader::for_node(self.to_gd());
        self.uploader.init(uploader);
    }

    fn process(&mut self, delta: f32) {
        self.fish.iter_mut().for_each(|fish| fish.swim(delta));
        if let Err(error) = self.uploader.upload(&self.fish) {
            godot_error!("{error}");
        }
    }
}
