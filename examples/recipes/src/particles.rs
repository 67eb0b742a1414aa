//! Transparent billboards on a bare RID. A worker moves, sorts and packs them while the engine draws.

use std::thread::{self, JoinHandle};

use godot::classes::{QuadMesh, RenderingServer};
use godot::prelude::*;
use mmbuf::godot::{Batch, Bounds, Uploader};
use mmbuf::{MultiMeshInstance, Order};

const LARGEST: f32 = 0.2;

#[derive(MultiMeshInstance)]
struct Particle {
    #[transform3d(position)]
    position: Vector3,
    #[color(srgb_to_linear)]
    color: Color,
    #[custom(x)]
    size: f32,
    velocity: Vector3,
}

const SHADER: &str = "
void vertex() {
    VERTEX = MODELVIEW_MATRIX[3].xyz + VERTEX * particle_size(INSTANCE_CUSTOM);
}
void fragment() {
    ALBEDO = COLOR.rgb;
    ALPHA = max(1.0 - length(UV * 2.0 - 1.0), 0.0);
}";

/// What goes to the worker and comes back.
#[derive(Default)]
struct Spray {
    particles: Vec<Particle>,
    batch: Batch<Particle>,
}

impl Spray {
    fn step(mut self, delta: f32, eye: Vector3) -> Self {
        self.particles.extend((0..20).map(|_| Particle {
            position: Vector3::ZERO,
            color: Color::from_rgb(1.0, 0.3 + fastrand::f32() * 0.5, 0.2),
            size: LARGEST * fastrand::f32(),
            velocity: Vector3::new(fastrand::f32() * 3.0 - 1.5, 7.0, fastrand::f32() * 3.0 - 1.5),
        }));
        self.particles.retain_mut(|particle| {
            particle.velocity.y -= 9.8 * delta;
            particle.position += particle.velocity * delta;
            particle.position.y > 0.0
        });
        self.batch.set_order(Order::FarToNear(eye.to_array()));
        self.batch.fill(&self.particles);
        self
    }
}

#[derive(GodotClass)]
#[class(base = Node3D)]
struct Fountain {
    worker: Option<JoinHandle<Spray>>,
    uploader: Uploader<Particle>,
    /// A RID does not keep its mesh alive.
    _quad: Gd<QuadMesh>,
    multimesh: Rid,
    instance: Rid,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for Fountain {
    fn init(base: Base<Node3D>) -> Self {
        let mut quad = QuadMesh::new_gd();
        let header = "shader_type spatial; render_mode skip_vertex_transform, unshaded;";
        quad.set_material(&crate::material::<Particle>(header, SHADER));
        let mut server = RenderingServer::singleton();
        let multimesh = server.multimesh_create();
        server.multimesh_set_mesh(multimesh, quad.get_rid());
        // The shader sizes and turns the quad, so its box says nothing: give a radius instead.
        let uploader = Uploader::from_rid(multimesh, Bounds::Radius(LARGEST));
        let instance = server.instance_create2(multimesh, Rid::Invalid);
        Self { worker: None, uploader, _quad: quad, multimesh, instance, base }
    }

    fn enter_tree(&mut self) {
        let scenario = self.base().get_world_3d().expect("it is in the tree").get_scenario();
        RenderingServer::singleton().instance_set_scenario(self.instance, scenario);
    }

    fn process(&mut self, delta: f32) {
        let mut spray =
            self.worker.take().and_then(|worker| worker.join().ok()).unwrap_or_default();
        if let Err(error) = self.uploader.upload_batch(&mut spray.batch) {
            godot_error!("{error}");
        }
        let camera = self.base().get_viewport().and_then(|viewport| viewport.get_camera_3d());
        let eye = camera.map_or(Vector3::ZERO, |camera| camera.get_global_position());
        // A game would hand this to its own pool of threads.
        self.worker = Some(thread::spawn(move || spray.step(delta, eye)));
    }
}

impl Drop for Fountain {
    fn drop(&mut self) {
        // The worker's code may be about to be unloaded.
        self.worker.take().map(JoinHandle::join);
        RenderingServer::singleton().free_rid(self.instance);
        RenderingServer::singleton().free_rid(self.multimesh);
    }
}
