//! Boxes, to and from the engine.

use godot::builtin::{Aabb as EngineAabb, Vector3};
use godot::classes::{ArrayMesh, Mesh, PrimitiveMesh, RenderingServer};
use godot::obj::{Gd, Singleton};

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

/// The box that the renderer uses, which is the mesh's custom one if it has one.
pub(super) fn mesh_box(mesh: &Gd<Mesh>) -> Aabb {
    let custom = if !Renderer::get().threaded {
        RenderingServer::singleton().mesh_get_custom_aabb(mesh.get_rid())
    } else if let Ok(mesh) = mesh.clone().try_cast::<ArrayMesh>() {
        mesh.get_custom_aabb()
    } else {
        let primitive = mesh.clone().try_cast::<PrimitiveMesh>();
        primitive.map(|mesh| mesh.get_custom_aabb()).unwrap_or_default()
    };
    if custom == EngineAabb::default() { mesh.get_aabb() } else { custom }.abs().into()
}
