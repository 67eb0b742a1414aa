//! The chunks as one node draws them: a MultiMesh and a drawing for each.

use godot::classes::Mesh;
use godot::obj::Gd;

use crate::error::Error;
use crate::godot::engine::aabb::engine_aabb;
use crate::godot::engine::look::{Drawing, Look};
use crate::godot::engine::node::InstanceNode;
use crate::godot::output::frame::{Contents, Frame};
use crate::godot::output::target::Target;
use crate::godot::output::{Output, Scratch};
use crate::layout::{Aabb, Layout, TransformFormat};
use crate::plan::bounds::ServerAabb;
use crate::plan::capacity::Spares;
use crate::spatial::chunk::Chunk;

pub(super) struct Level {
    node: InstanceNode,
    layout: Layout,
    /// By the index of the chunk.
    chunks: Vec<Option<DrawnChunk>>,
    /// The indices of the chunks whose outputs have work to do just before the frame.
    awaiting_draw: Vec<usize>,
    /// The mesh and the look that the chunks have. It is `None` while the node has nothing to draw.
    template: Option<(Gd<Mesh>, Look)>,
}

struct DrawnChunk {
    /// It comes first, so that it is freed before the MultiMesh that it draws.
    drawing: Option<Drawing>,
    output: Output,
}

impl Level {
    pub(super) fn new(node: InstanceNode, layout: Layout) -> Self {
        Self { node, layout, chunks: Vec::new(), awaiting_draw: Vec::new(), template: None }
    }

    pub(super) fn node(&self) -> &InstanceNode {
        &self.node
    }

    pub(super) fn shortest_range(&self) -> f32 {
        self.template.as_ref().map_or(f32::INFINITY, |(_, look)| look.shortest_range())
    }

    /// Returns whether the level needs every chunk sent.
    pub(super) fn follow_node(&mut self) -> bool {
        let old = self.template.take();
        let look = Look::of(&mut self.node);
        self.template = self.node.mesh().zip(look);
        match (&old, &self.template) {
            (Some((old_mesh, old)), Some((mesh, look))) if old_mesh == mesh => {
                if old != look {
                    for drawing in self.chunks.iter().flatten().flat_map(|chunk| &chunk.drawing) {
                        drawing.restyle(Some(old), look);
                    }
                }
                false
            }
            _ => {
                // Given another mesh, each MultiMesh would read its buffer back from the GPU.
                self.chunks.clear();
                self.template.is_some()
            }
        }
    }

    pub(super) fn before_draw(&mut self, scratch: &mut Scratch) {
        for index in self.awaiting_draw.drain(..) {
            if let Some(Some(chunk)) = self.chunks.get_mut(index) {
                chunk.output.before_draw(scratch);
            }
        }
    }

    /// Sends a chunk's changes. Returns whether its MultiMesh turns out to have motion vectors.
    pub(super) fn send(
        &mut self,
        (index, chunk): (usize, &Chunk),
        aabb: Aabb,
        scratch: &mut Scratch,
    ) -> Result<bool, Error> {
        self.chunks.resize_with(self.chunks.len().max(index + 1), || None);
        let Some((mesh, look)) = self.template.as_ref().filter(|_| chunk.len() > 0) else {
            self.chunks[index] = None;
            return Ok(false);
        };
        let DrawnChunk { drawing, output } = self.chunks[index].get_or_insert_with(|| DrawnChunk {
            drawing: None,
            output: Output::new(Target::private(mesh.get_rid()), self.layout, Spares::Few),
        });
        let unsent = &chunk.unsent;
        let has_motion_vectors = drawing.is_some() && output.has_motion_vectors(scratch);
        output.reserve(chunk.len());
        let frame = Frame {
            records: Contents::Visible(&chunk.records),
            visible: Some(chunk.len()),
            aabb: ServerAabb::Set(aabb),
            changed: (!unsent.all_slots).then_some(&unsent.slots),
            is_reordered: has_motion_vectors && unsent.reshuffled,
            last_frame: &unsent.before,
            will_stream: false,
        };
        let was_listed = output.awaits_draw();
        output.send(&frame, scratch)?;
        if output.awaits_draw() && !was_listed {
            self.awaiting_draw.push(index);
        }
        let drawing = drawing.get_or_insert_with(|| Drawing::new(output.rid(), look));
        if self.layout.transform == TransformFormat::Transform2d {
            drawing.set_rect(engine_aabb(aabb));
        }
        Ok(has_motion_vectors)
    }
}
