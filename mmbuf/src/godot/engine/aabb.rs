//! AABBs, to and from the engine.

use godot::builtin::{Aabb as EngineAabb, Rid, StringName, Vector3};
use godot::classes::{ArrayMesh, Mesh, MultiMesh, PrimitiveMesh, RenderingServer};
use godot::obj::{Gd, Singleton};

use super::renderer::Renderer;
use crate::layout::{Aabb, TransformFormat};
use crate::plan::bounds::BoundsFacts;

/// Converts an AABB, and adjusts the extremes that the engine would cull wrongly.
pub(crate) fn engine_aabb(aabb: Aabb) -> EngineAabb {
    // The engine multiplies sizes, which must not overflow.
    let [min, max] = [aabb.min, aabb.max].map(|corner| corner.map(|at| at.clamp(-1e12, 1e12)));
    let mut aabb = EngineAabb::from(Aabb { min, max });
    // The engine never draws an instance whose AABB has no surface, and all zeroes mean no AABB.
    if aabb.size == Vector3::ZERO {
        aabb.size = Vector3::splat(1e-5);
    }
    aabb
}

/// A mesh whose AABB is read often.
pub(crate) struct MeshAabb {
    mesh: Gd<Mesh>,
    rid: Rid,
}

impl MeshAabb {
    pub(crate) fn new(mesh: Gd<Mesh>) -> Self {
        Self { rid: mesh.get_rid(), mesh }
    }

    /// The AABB that the renderer uses, which is the mesh's custom one if it has one.
    pub(crate) fn read(&self, server: &RenderingServer) -> Aabb {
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

/// Reads the facts that a MultiMesh's bounds depend on.
pub(crate) struct BoundsReader {
    server: Gd<RenderingServer>,
    mesh: Option<MeshAabb>,
    /// The name of the `changed` signal, in 2D.
    changed_signal: Option<StringName>,
}

impl BoundsReader {
    pub(crate) fn new(format: TransformFormat) -> Self {
        let changed_signal = (format == TransformFormat::Transform2d).then(|| "changed".into());
        Self { server: RenderingServer::singleton(), mesh: None, changed_signal }
    }

    pub(crate) fn read(&mut self, rid: Rid, resource: Option<&Gd<MultiMesh>>) -> BoundsFacts {
        let Some(multimesh) = resource else {
            return BoundsFacts {
                keeps_first_rect: self.changed_signal.is_some(),
                ..Default::default()
            };
        };
        // The binding checks an object at each `Deref`, which costs as much as a call.
        let multimesh = &**multimesh;
        let server = &*self.server;
        // The server's getter is several times cheaper than the resource's, unless it must wait for
        // a render thread.
        let is_known = |mesh: &MeshAabb| {
            !Renderer::get().threaded && server.multimesh_get_mesh(rid) == mesh.rid
        };
        if !self.mesh.as_ref().is_some_and(is_known) {
            self.mesh = multimesh.get_mesh().map(MeshAabb::new);
        }
        // A MultiMeshInstance2D refreshes its rectangle at `changed`, so with no listener nothing
        // does.
        let has_no_listener = |changed: &StringName| !multimesh.has_connections(changed);
        BoundsFacts {
            mesh: self.mesh.as_ref().map(|mesh| mesh.read(server)),
            mesh_id: self.mesh.as_ref().map_or(0, |mesh| mesh.rid.to_u64()),
            has_custom_aabb: multimesh.get_custom_aabb() != EngineAabb::default(),
            keeps_first_rect: self.changed_signal.as_ref().is_some_and(has_no_listener),
        }
    }
}
