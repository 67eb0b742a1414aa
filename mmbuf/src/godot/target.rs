//! The engine calls of an upload, for a resource or for a bare RID.

use godot::builtin::{Aabb as EngineAabb, PackedFloat32Array, Rid, StringName};
use godot::classes::multi_mesh::TransformFormat as ResourceFormat;
use godot::classes::{MultiMesh, RenderingServer};
use godot::obj::{Gd, Singleton};

use super::arrays::Array;
use super::boxes::{MeshBox, engine_box};
use super::buffer::Buffer;
use super::renderer::{Renderer, tick, tree_interpolates, with_white};
use crate::error::Error;
use crate::layout::{Aabb, Format, Layout, TransformFormat};
use crate::upload::Limit;
use crate::upload::bounds::Surroundings;
use crate::upload::slots::remove_white;
use crate::upload::storage::Storage;

pub(super) struct Target {
    pub(super) resource: Option<Gd<MultiMesh>>,
    pub(super) layout: Layout,
    buffer: Buffer,
    widened: Array,
    server: Gd<RenderingServer>,
    mesh: Option<MeshBox>,
    /// The name of a 2D resource's signal.
    changed: Option<StringName>,
    /// The last tick in which the engine may still have someone else's blend queued.
    queued_until: Option<u64>,
}

/// What an upload shows.
pub(super) struct Frame<'a> {
    /// One record for each slot.
    pub(super) records: &'a Array,
    /// `None` for all slots.
    pub(super) visible: Option<usize>,
    pub(super) aabb: ServerBox,
}

/// What becomes of the server's custom box.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ServerBox {
    Set(Aabb),
    /// The resource's `custom_aabb`, or else none, so that the engine computes the bounds.
    Restore,
    Keep,
}

impl Target {
    pub(super) fn resource(multimesh: Gd<MultiMesh>, layout: Layout) -> Self {
        let rid = multimesh.get_rid();
        let changed = (layout.transform == TransformFormat::Transform2d).then(|| "changed".into());
        Self { resource: Some(multimesh), changed, ..Self::rid(rid, layout) }
    }

    pub(super) fn rid(rid: Rid, layout: Layout) -> Self {
        let (buffer, widened) = (Buffer::new(rid, layout), Array::default());
        Self {
            resource: None,
            layout,
            buffer,
            widened,
            server: RenderingServer::singleton(),
            mesh: None,
            changed: None,
            queued_until: None,
        }
    }

    pub(super) fn get_rid(&self) -> Rid {
        self.buffer.rid
    }

    pub(super) fn limit(&self) -> Limit {
        Limit::of(self.buffer.stored)
    }

    pub(super) fn surroundings(&mut self) -> Surroundings {
        let flat = self.layout.transform == TransformFormat::Transform2d;
        let Some(multimesh) = &self.resource else {
            return Surroundings { keeps_first_rect: flat, ..Surroundings::default() };
        };
        let (multimesh, server) = (&**multimesh, &*self.server);
        // The server's getter is several times cheaper, if it need not wait.
        let is_known = |mesh: &MeshBox| {
            !Renderer::get().threaded && server.multimesh_get_mesh(self.buffer.rid) == mesh.rid
        };
        if !self.mesh.as_ref().is_some_and(is_known) {
            self.mesh = multimesh.get_mesh().map(MeshBox::new);
        }
        Surroundings {
            mesh: self.mesh.as_ref().map(|mesh| mesh.read(server)),
            has_custom_aabb: multimesh.get_custom_aabb() != EngineAabb::default(),
            // A MultiMeshInstance2D redraws at `changed`.
            keeps_first_rect: self
                .changed
                .as_ref()
                .is_some_and(|name| !multimesh.has_connections(name)),
        }
    }

    /// Prepares to write over what someone else has set.
    pub(super) fn take_over(&mut self) {
        let may_have_data = self.resource.as_ref().is_none_or(|old| old.get_instance_count() > 0);
        self.queued_until = (may_have_data && tree_interpolates()).then(|| tick() + 2);
    }

    /// Whether nothing else has resized the resource or changed its formats.
    pub(super) fn is_as_left(&self) -> bool {
        self.resource.as_ref().is_none_or(|multimesh| {
            multimesh.get_instance_count() as usize == self.buffer.slots
                && layout_of(multimesh) == self.buffer.stored
        })
    }

    pub(super) fn show(&mut self, frame: &Frame<'_>) -> Result<(), Error> {
        // The binding checks an object at each `Deref`, which costs as much as a call.
        let (mut resource, server, buffer) =
            (self.resource.as_deref_mut(), &mut *self.server, &mut self.buffer);
        let stored = buffer.widen(frame.records, self.layout, &mut self.widened)?;
        let slots = stored.len() / buffer.stored.stride();
        let resized = slots != buffer.slots;
        let rid = buffer.rid;
        let visible = frame.visible.map_or(-1, |count| count as i32);
        // Both counts are always set, since a resource's own copies go stale when its RID is used.
        if let Some(multimesh) = &mut resource {
            set_formats(multimesh, buffer.stored);
            multimesh.set_instance_count(slots as i32);
            multimesh.set_visible_instance_count(visible);
            buffer.slots = slots;
        } else {
            buffer.allocate(server, slots);
            server.multimesh_set_visible_instances(rid, visible);
        }
        if frame.visible.is_none() && may_draw_indirectly(rid, resource.is_some()) {
            // The engine would put -1 into the draw command.
            server.multimesh_set_visible_instances(rid, slots as i32);
        }

        // Before the buffer, whose upload would otherwise compute bounds.
        set_box(server, resource.as_deref(), rid, frame.aabb);
        // The engine's own blending defers the buffer, and nodes turn it on when they enter the tree.
        server.multimesh_set_physics_interpolated(rid, false);
        if slots > 0 && (visible != 0 || resized) {
            buffer.set(server, stored);
        }
        self.queued_until = self.queued_until.filter(|&until| tick() <= until);
        if self.queued_until.is_some() {
            // A queued blend cannot be cancelled, but this makes both of its states the new buffer.
            server.multimesh_set_physics_interpolated(rid, true);
            server.multimesh_set_physics_interpolated(rid, false);
        }
        Ok(())
    }

    pub(super) fn set_box(&mut self, aabb: ServerBox) {
        set_box(&mut self.server, self.resource.as_deref(), self.buffer.rid, aabb);
    }

    /// Makes a MultiMeshInstance2D refresh the rectangle that it is culled by.
    pub(super) fn refresh_rect(&mut self) {
        if let (Some(multimesh), Some(_)) = (&mut self.resource, &self.changed) {
            multimesh.emit_changed();
        }
    }
}

fn set_box(server: &mut RenderingServer, resource: Option<&MultiMesh>, rid: Rid, aabb: ServerBox) {
    let aabb = match aabb {
        ServerBox::Set(aabb) => engine_box(aabb),
        ServerBox::Restore => resource.map(MultiMesh::get_custom_aabb).unwrap_or_default(),
        ServerBox::Keep => return,
    };
    server.multimesh_set_custom_aabb(rid, aabb);
}

fn set_formats(multimesh: &mut MultiMesh, layout: Layout) {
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
}

/// Where asking would wait for a render thread, a bare RID is taken to have `use_indirect`.
fn may_draw_indirectly(rid: Rid, is_resource: bool) -> bool {
    match Renderer::get() {
        Renderer { has_device: false, .. } => false,
        Renderer { threaded: true, .. } => !is_resource,
        _ => RenderingServer::singleton().multimesh_get_command_buffer_rd_rid(rid).is_valid(),
    }
}

pub(super) fn layout_of(multimesh: &MultiMesh) -> Layout {
    Layout {
        transform: match multimesh.get_transform_format() {
            ResourceFormat::TRANSFORM_2D => TransformFormat::Transform2d,
            _ => TransformFormat::Transform3d,
        },
        color: multimesh.is_using_colors().then_some(Format::F32),
        custom: multimesh.is_using_custom_data().then_some(Format::F32),
    }
}

/// The records of the visible instances, as the renderer has them. This waits for the GPU.
pub(super) fn read_back(
    multimesh: &MultiMesh,
    layout: Layout,
) -> Result<PackedFloat32Array, Error> {
    let found = layout_of(multimesh);
    let wrong_layout = Error::WrongLayout { expected: layout, found };
    if found != layout && found != with_white(layout) {
        return Err(wrong_layout);
    }
    let instances = multimesh.get_instance_count() as usize;
    // The resource's visible count is stale if it has shrunk since.
    let visible = (multimesh.get_visible_instance_count() as usize).min(instances);
    if visible == 0 {
        return Ok(PackedFloat32Array::new());
    }
    let (mut buffer, stride) = (multimesh.get_buffer(), found.stride());
    if buffer.len() != instances * stride {
        return Err(Error::WrongLength { instances, stride, floats: buffer.len() });
    }
    buffer.resize(visible * stride);
    if found == layout {
        Ok(buffer)
    } else {
        Ok(remove_white(buffer.as_slice()).ok_or(wrong_layout)?.into())
    }
}
