//! Boxes, to and from the engine.

use godot::builtin::{Aabb as EngineAabb, Rid, Vector3};
use godot::classes::{ArrayMesh, Mesh, PrimitiveMesh, RenderingServer};
use godot::obj::Gd;

use super::renderer::Renderer;
use crate::layout::Aabb;

/// A box that the engine culls correctly by.
pub(super) fn engine_box(aabb: Aabb) -> EngineAabb {
    // The engine multiplies sizes, which must not overflow.
    let [min, max] = [aabb.min, aabb.max].map(|corner| corner.map(|at| at.clamp(-1e12, 1e12)));
    let mut aabb = EngineAabb::from(Aabb { min, max });
    // It never draws an instance whose box has no surface, and all zeroes mean no box at all.
    if aabb.size == Vector3::ZERO {
        aabb.size = Vector3::splat(1e-5);
    }
    aabb
}

/// A mesh whose box is read often.
pub(super) struct MeshBox {
    mesh: Gd<Mesh>,
    pub(super) rid: Rid,
}

impl MeshBox {
    pub(super) fn new(mesh: Gd<Mesh>) -> Self {
        Self { rid: mesh.get_rid(), mesh }
    }

    /// The box that the renderer uses, which is the mesh's custom one if it has one.
    pub(super) fn read(&self, server: &RenderingServer) -> Aabb {
        let custom = if !Renderer::get().threaded {
            server.mesh_get_custom_aabb(self.rid)
        } else if let Ok(mesh) = self.mesh.clone().try_cast::<ArrayMesh>() {
            mesh.get_custom_aabb()
        } else {
            let primitive = self.mesh.clone().try_cast::<PrimitiveMesh>();
            primitive.map(|mesh| mesh.get_custom_aabb()).unwrap_or_default()
        };
        if custom == EngineAabb::default() { self.mesh.get_aabb() } else { custom }.abs().into()
    }
}
