//! A field with a ground, three nodes for a crowd, and units that walk about on it.

use fastrand::Rng;
use godot::classes::viewport::{RenderInfo, RenderInfoType};
use godot::classes::*;
use godot::prelude::*;
use mmbuf::MultiMeshInstance;
use mmbuf::godot::Crowd;

use crate::stage::*;

#[derive(MultiMeshInstance, Clone, Copy)]
pub(super) struct Unit {
    #[transform3d(position)]
    pub(super) position: Vector3,
    #[transform3d(euler)]
    pub(super) rotation: Vector3,
    #[transform3d(scale)]
    pub(super) scale: Vector3,
    #[color]
    pub(super) color: [u8; 3],
    pub(super) key: u64,
}

pub(crate) fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * rng.f32()
}

pub(crate) fn vector(rng: &mut Rng, reach: [f32; 3]) -> Vector3 {
    Vector3::from_array(reach.map(|reach| between(rng, -reach, reach)))
}

impl Unit {
    pub(super) fn random(rng: &mut Rng) -> Self {
        let size = if rng.u8(..60) == 0 { 6. } else { 1.5 };
        Self {
            position: vector(rng, [60., 4., 60.]) + Vector3::UP * 5.,
            rotation: vector(rng, [3.; 3]),
            scale: (Vector3::ONE + vector(rng, [0.7; 3])) * size,
            color: [(); 3].map(|()| rng.u8(40..)),
            key: rng.u64(..),
        }
    }

    pub(super) fn many(rng: &mut Rng, count: usize) -> Vec<Self> {
        Vec::from_iter((0..count).map(|_| Self::random(rng)))
    }

    pub(super) fn keyed(&self) -> (u64, &Self) {
        (self.key, self)
    }
}

pub(super) struct Field {
    pub(super) stage: Stage,
    pub(super) ground: Gd<MeshInstance3D>,
    pub(super) parent: Gd<Node3D>,
    /// Up to 25 m, beyond that, and at any distance.
    pub(super) nodes: [Gd<MultiMeshInstance3D>; 3],
}

impl Field {
    pub(super) fn new() -> Self {
        let mut stage = Stage::solid();
        stage.viewport.set_size(Vector2i::new(96, 64));
        set_lamp_shadows(&mut stage.viewport);
        stage.camera.set_perspective(50., 0.5, 90.);
        stage.camera.look_at_from_position(Vector3::new(-5., 14., 9.), Vector3::new(20., 0., 0.));
        let mut material = StandardMaterial3D::new_gd();
        material.set("vertex_color_use_as_albedo", &true.to_variant());
        let mut parent = Node3D::new_alloc();
        // No two share a face, where the order of the nodes would decide a pixel.
        let mut pole = BoxMesh::new_gd();
        pole.set_size(Vector3::new(0.3, 3., 0.4));
        let meshes: [Gd<Mesh>; 3] =
            [box_mesh(1., 1.).upcast(), PrismMesh::new_gd().upcast(), pole.upcast()];
        let mut nodes = meshes.map(|mesh| {
            let node = node_with(&mesh);
            node.clone().set_material_override(&material);
            parent.add_child(&node);
            node
        });
        nodes[0].set_visibility_range_end(25.);
        nodes[1].set_visibility_range_begin(25.);
        let mut ground = MeshInstance3D::new_alloc();
        ground.set_mesh(&PlaneMesh::new_gd());
        ground.set_scale(Vector3::splat(200.));
        stage.viewport.add_child(&ground);
        stage.viewport.add_child(&parent);
        Self { stage, ground, parent, nodes }
    }

    pub(super) fn crowd(&self) -> Crowd<Unit> {
        let mut crowd = Crowd::new(self.nodes[0].clone());
        crowd.add_node(self.nodes[1].clone());
        crowd.add_node(self.nodes[2].clone());
        crowd
    }

    pub(super) fn add_sun(&mut self) -> Gd<DirectionalLight3D> {
        let mut sun = DirectionalLight3D::new_alloc();
        sun.set_rotation(Vector3::new(-0.4, 2., 0.));
        sun.set_shadow(true);
        sun.set_shadow_mode(directional_light_3d::ShadowMode::PARALLEL_2_SPLITS);
        self.stage.viewport.add_child(&sun);
        sun
    }

    /// The triangles of the camera's pass in the last frame.
    pub(super) fn triangles(&self) -> i32 {
        let viewport = &self.stage.viewport;
        viewport.get_render_info(RenderInfoType::VISIBLE, RenderInfo::PRIMITIVES_IN_FRAME)
    }
}

pub(crate) fn node_with(mesh: &Gd<impl Inherits<Mesh>>) -> Gd<MultiMeshInstance3D> {
    let (mut node, mut multimesh) = (MultiMeshInstance3D::new_alloc(), MultiMesh::new_gd());
    multimesh.set_mesh(&mesh.clone().upcast::<Mesh>());
    node.set_multimesh(&multimesh);
    node
}

/// Gives each lamp the same size of shadow map. The engine changes sizes by the wall clock.
pub(super) fn set_lamp_shadows(viewport: &mut SubViewport) {
    viewport.set_positional_shadow_atlas_size(512);
    for quadrant in 0..4 {
        let four = viewport::PositionalShadowAtlasQuadrantSubdiv::SUBDIV_4;
        viewport.set_positional_shadow_atlas_quadrant_subdiv(quadrant, four);
    }
}

/// Another viewport on the same worlds, as in a split screen.
pub(crate) fn second_screen(stage: &mut Stage) -> Gd<SubViewport> {
    let mut viewport = SubViewport::new_alloc();
    viewport.set_size(Vector2i::new(40, 56));
    viewport.set_transparent_background(true);
    viewport.set_update_mode(sub_viewport::UpdateMode::ALWAYS);
    viewport.set_world_2d(stage.viewport.find_world_2d().as_ref());
    stage.viewport.add_child(&viewport);
    viewport
}

/// Makes the sun's shadow map small for as long as it lives, since the tests draw in software.
pub(super) struct SmallShadows;

impl SmallShadows {
    pub(super) fn new() -> Self {
        server().directional_shadow_atlas_set_size(1024, true);
        Self
    }
}

impl Drop for SmallShadows {
    fn drop(&mut self) {
        server().directional_shadow_atlas_set_size(4096, true);
    }
}

/// Waits for the next turn of the main loop, which in low-processor mode may draw nothing.
pub(super) async fn next_iteration() {
    tree().signals().process_frame().to_future().await;
}
