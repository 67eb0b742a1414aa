//! The chunks as one node draws them: a MultiMesh and a drawing for each.

use godot::builtin::{Aabb as EngineAabb, PackedByteArray, Rid};
use godot::classes::{Mesh, RenderingServer};
use godot::obj::{Gd, Singleton};

use crate::error::Error;
use crate::godot::arrays::Array;
use crate::godot::boxes::MeshBox;
use crate::godot::buffer::Buffer;
use crate::godot::look::{Drawing, Look};
use crate::godot::node::InstanceNode;
use crate::godot::renderer::Renderer;
use crate::layout::{Aabb, Layout, TransformFormat};
use crate::spatial::chunk::Chunk;
use crate::upload::storage::Storage;

/// A patch of one slot costs about as much as sending this many floats with the rest.
const PATCH_COST: usize = 1024;

pub(super) struct Level {
    pub(super) node: InstanceNode,
    /// By the index of the chunk.
    parts: Vec<Option<Part>>,
    /// As the parts have them. `None` while the node has nothing to draw.
    template: Option<(Gd<Mesh>, Look)>,
}

struct Part {
    drawing: Option<Drawing>,
    buffer: Buffer,
    visible: usize,
}

/// Memory that all chunks share on their way to the engine.
#[derive(Default)]
pub(super) struct Scratch {
    records: Array,
    widened: Array,
    patch: PackedByteArray,
    pub(super) saw_motion_vectors: bool,
}

impl Level {
    pub(super) fn new(node: InstanceNode) -> Self {
        Self { node, parts: Vec::new(), template: None }
    }

    fn mesh(&self) -> Option<Gd<Mesh>> {
        self.node.get()?;
        self.node.multimesh()?.get_mesh()
    }

    pub(super) fn mesh_box(&self) -> Option<Aabb> {
        self.mesh().map(|mesh| MeshBox::new(mesh).read(&RenderingServer::singleton()))
    }

    pub(super) fn shortest_range(&self) -> f32 {
        self.template.as_ref().map_or(f32::INFINITY, |(_, look)| look.shortest_range())
    }

    /// Returns whether it needs every chunk sent.
    pub(super) fn follow_node(&mut self) -> bool {
        let old = self.template.take();
        let look = Look::of(&mut self.node);
        self.template = self.mesh().zip(look);
        match (&old, &self.template) {
            (Some((old_mesh, old)), Some((mesh, look))) if old_mesh == mesh => {
                if old != look {
                    let drawings = self.parts.iter().flatten().flat_map(|part| &part.drawing);
                    drawings.for_each(|drawing| drawing.restyle(Some(old), look));
                }
                false
            }
            _ => {
                // Given another mesh, each MultiMesh would read its buffer back from the GPU.
                self.parts.clear();
                self.template.is_some()
            }
        }
    }

    pub(super) fn send(
        &mut self,
        server: &mut RenderingServer,
        (index, chunk): (usize, &Chunk),
        aabb: EngineAabb,
        layout: Layout,
        scratch: &mut Scratch,
    ) -> Result<(), Error> {
        self.parts.resize_with(self.parts.len().max(index + 1), || None);
        let (Some((mesh, look)), 1..) = (&self.template, chunk.len()) else {
            self.parts[index] = None;
            return Ok(());
        };
        let part = self.parts[index].get_or_insert_with(|| {
            let rid = server.multimesh_create();
            server.multimesh_set_mesh(rid, mesh.get_rid());
            Part { drawing: None, buffer: Buffer::new(rid, layout), visible: 0 }
        });
        // Before the buffer, whose upload would otherwise compute bounds. Setting the box, even to
        // the same, is also what makes lights draw their shadows again.
        server.multimesh_set_custom_aabb(part.buffer.rid, aabb);
        part.send(server, chunk, layout, scratch)?;
        let drawing = part.drawing.get_or_insert_with(|| Drawing::new(part.buffer.rid, look));
        if layout.transform == TransformFormat::Transform2d {
            drawing.set_rect(aabb);
        }
        Ok(())
    }
}

impl Part {
    fn send(
        &mut self,
        server: &mut RenderingServer,
        chunk: &Chunk,
        layout: Layout,
        scratch: &mut Scratch,
    ) -> Result<(), Error> {
        let (count, unsent, stride) = (chunk.len(), &chunk.unsent, layout.stride());
        let fits = (count..=2 * count + 16).contains(&self.buffer.slots);
        let undoubled = self.buffer.undoubled(server);
        let few = !unsent.all_slots && unsent.slots.len() * PATCH_COST <= chunk.records.len();
        if let (true, true, Some(buffer)) = (fits, few, undoubled) {
            for &slot in unsent.slots.iter().filter(|&&slot| (slot as usize) < count) {
                patch(server, buffer, slot, chunk.record(slot as usize, stride), scratch);
            }
        } else if !fits || unsent.all_slots || !unsent.slots.is_empty() {
            let has_vectors = undoubled.is_none()
                && Renderer::get().has_device
                && layout.transform == TransformFormat::Transform3d;
            scratch.saw_motion_vectors |= has_vectors && self.buffer.slots > 0;
            // Motion vectors compare each slot with the frame before. A new buffer is given that
            // frame again, with each instance in its new slot.
            if !fits || has_vectors && unsent.reshuffled {
                self.buffer.reallocate(
                    server,
                    if fits {
                        self.buffer.slots
                    } else {
                        (count + count / 16 + 4).next_multiple_of(8)
                    },
                );
                if !unsent.before.is_empty() {
                    self.set(server, &unsent.before, layout, scratch)?;
                }
            }
            self.set(server, &chunk.records, layout, scratch)?;
        }
        if std::mem::replace(&mut self.visible, count) != count {
            server.multimesh_set_visible_instances(self.buffer.rid, count as i32);
        }
        Ok(())
    }

    /// The spare slots get whatever the scratch array holds, which the box and the count hide.
    fn set(
        &mut self,
        server: &mut RenderingServer,
        records: &[f32],
        layout: Layout,
        scratch: &mut Scratch,
    ) -> Result<(), Error> {
        scratch.records.try_resize(self.buffer.slots * layout.stride())?;
        scratch.records.floats()[..records.len()].copy_from_slice(records);
        let stored = self.buffer.widen(&scratch.records, layout, &mut scratch.widened)?;
        self.buffer.set(server, stored);
        Ok(())
    }
}

/// Writes one record to a device's buffer.
fn patch(server: &RenderingServer, buffer: Rid, slot: u32, record: &[f32], scratch: &mut Scratch) {
    let bytes = size_of_val(record);
    scratch.patch.resize(bytes);
    scratch.patch.as_mut_slice().copy_from_slice(bytemuck::cast_slice(record));
    if let Some(mut device) = server.get_rendering_device() {
        device.buffer_update(buffer, slot * bytes as u32, bytes as u32, &scratch.patch);
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        self.drawing = None;
        RenderingServer::singleton().free_rid(self.buffer.rid);
    }
}
