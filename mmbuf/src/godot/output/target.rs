//! The three kinds of MultiMesh that records are sent to, and the calls that differ between them.

use godot::builtin::Rid;
use godot::classes::multi_mesh::TransformFormat as ResourceFormat;
use godot::classes::rendering_server::MultimeshTransformFormat;
use godot::classes::{Engine, MultiMesh, RenderingServer};
use godot::obj::{Gd, Singleton};

use super::read::layout_of;
use crate::godot::engine::renderer::Renderer;
use crate::layout::{Layout, TransformFormat};

pub(crate) enum Target {
    Resource(Gd<MultiMesh>, Rid),
    /// The user's RID.
    Rid(Rid),
    /// A RID that only mmbuf knows, and that is freed with the target.
    Private(Rid),
}

impl Target {
    pub(crate) fn resource(multimesh: Gd<MultiMesh>) -> Self {
        let rid = multimesh.get_rid();
        Self::Resource(multimesh, rid)
    }

    pub(crate) fn private(mesh: Rid) -> Self {
        let mut server = RenderingServer::singleton();
        let rid = server.multimesh_create();
        server.multimesh_set_mesh(rid, mesh);
        Self::Private(rid)
    }

    pub(super) fn rid(&self) -> Rid {
        let (Self::Resource(_, rid) | Self::Rid(rid) | Self::Private(rid)) = self;
        *rid
    }

    pub(super) fn is_private(&self) -> bool {
        matches!(self, Self::Private(_))
    }

    /// Whether the MultiMesh has slots. On a RID this waits for a render thread.
    pub(super) fn has_slots(&self, server: &RenderingServer) -> bool {
        match self {
            Self::Resource(multimesh, _) => multimesh.get_instance_count() > 0,
            Self::Rid(rid) | Self::Private(rid) => server.multimesh_get_instance_count(*rid) > 0,
        }
    }

    /// Whether the MultiMesh may have `use_indirect`. Asking would wait for a render thread, so
    /// with one, a bare RID is assumed to have it and a resource is assumed not to.
    pub(super) fn may_draw_indirectly(&self, server: &RenderingServer) -> bool {
        match Renderer::get() {
            _ if self.is_private() => false,
            Renderer { has_device: false, .. } => false,
            Renderer { threaded: true, .. } => matches!(self, Self::Rid(_)),
            _ => server.multimesh_get_command_buffer_rd_rid(self.rid()).is_valid(),
        }
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        if let Self::Private(rid) = self {
            RenderingServer::singleton().free_rid(*rid);
        }
    }
}

/// The server ignores an allocation that changes nothing. Checking for a change first would wait
/// for a render thread.
pub(super) fn allocate(server: &mut RenderingServer, rid: Rid, layout: Layout, slots: usize) {
    let format = match layout.transform {
        TransformFormat::Transform2d => MultimeshTransformFormat::TRANSFORM_2D,
        TransformFormat::Transform3d => MultimeshTransformFormat::TRANSFORM_3D,
    };
    server
        .multimesh_allocate_data_ex(rid, slots as i32, format)
        .color_format(layout.color.is_some())
        .custom_data_format(layout.custom.is_some())
        .done();
}

/// Sets both counts even if they seem unchanged, since a resource's properties go stale when the
/// server is called with its RID.
pub(super) fn allocate_resource(
    multimesh: &mut MultiMesh,
    layout: Layout,
    slots: usize,
    visible: i32,
) {
    if layout_of(multimesh) != layout {
        // Formats change only while the count is zero.
        multimesh.set_instance_count(0);
        multimesh.set_transform_format(match layout.transform {
            TransformFormat::Transform2d => ResourceFormat::TRANSFORM_2D,
            TransformFormat::Transform3d => ResourceFormat::TRANSFORM_3D,
        });
        multimesh.set_use_colors(layout.color.is_some());
        multimesh.set_use_custom_data(layout.custom.is_some());
    }
    multimesh.set_instance_count(slots as i32);
    multimesh.set_visible_instance_count(visible);
}

/// Whether a RID is that of a live MultiMesh. This waits for a render thread.
pub(super) fn is_multimesh(server: &mut RenderingServer, rid: Rid) -> bool {
    // The server has no silent way to ask. For any other RID it logs an error and answers 0.
    let mut engine = Engine::singleton();
    let printed_errors = engine.is_printing_error_messages();
    engine.set_print_error_messages(false);
    let mut is_multimesh = server.multimesh_get_visible_instances(rid) != 0;
    if !is_multimesh {
        server.multimesh_set_visible_instances(rid, -1);
        is_multimesh = server.multimesh_get_visible_instances(rid) != 0;
        server.multimesh_set_visible_instances(rid, 0);
        // A render thread must have logged its errors before they are printed again.
        server.multimesh_get_visible_instances(rid);
    }
    engine.set_print_error_messages(printed_errors);
    is_multimesh
}

/// Makes the server apply its pending updates to all MultiMeshes, which it does whenever a
/// MultiMesh is freed.
pub(super) fn flush_multimeshes(server: &mut RenderingServer) {
    let unused = server.multimesh_create();
    server.free_rid(unused);
}
