//! Billboard particles on a bare RID, with their size as custom data.

use godot::classes::{QuadMesh, RenderingServer};
use godot::prelude::*;
use mmbuf::MultiMeshInstance;
use mmbuf::godot::{Bounds, Uploader};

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
    ALBEDO = COLOR.rgb * max(1.0 - length(UV * 2.0 - 1.0), 0.0);
}";

#[derive(GodotClass)]
#[class(base = Node3D)]
struct Fountain {
    particles: Vec<Particle>,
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
        let header = "shader_type spatial; render_mode skip_vertex_transform, unshaded, blend_add;";
        quad.set_material(&crate::material::<Particle>(header, SHADER));
        let mut server = RenderingServer::singleton();
        let multimesh = server.multimesh_create();
        server.multimesh_set_mesh(multimesh, quad.get_rid());
        // The shader sizes and turns the quad, so its box says nothing: give a radius instead.
        let uploader = Uploader::from_rid(multimesh, Bounds::Radius(LARGEST));
        let instance = server.instance_create2(multimesh, Rid::Invalid);
        Self { particles: Vec::new(), uploader, _quad: quad, multimesh, instance, base }
    }

    fn enter_tree(&mut self) {
        let scenario = self.base().get_world_3d().expect("it is in the tree").get_scenario();
        RenderingServer::singleton().instance_set_scenario(self.instance, scenario);
    }

    fn process(&mut self, delta: f32) {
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
        if let Err(error) = self.uploader.upload(&self.particles) {
            godot_error!("{error}");
        }
    }
}

impl Drop for Fountain {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.instance);
        RenderingServer::singleton().free_rid(self.multimesh);
    }
}
