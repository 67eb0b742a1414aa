//! One MultiMesh of a crowd, and the instances that it drew in the last frame.

use godot::builtin::Rid;

use crate::error::Error;
use crate::godot::engine::aabb::engine_aabb;
use crate::godot::engine::look::{Drawing, Look};
use crate::godot::engine::node::InstanceNode;
use crate::godot::extras::Extras;
use crate::godot::output::frame::{Contents, Frame};
use crate::godot::output::target::Target;
use crate::godot::output::{Output, Scratch};
use crate::kernel::{BoundsBuilder, measure};
use crate::layout::{Aabb, Layout, TransformFormat};
use crate::plan::bounds::{Culling, ServerAabb};
use crate::plan::capacity::Spares;
use crate::plan::population::Population;
use crate::plan::storage::Storage;

/// What a pass is to draw in the coming frame.
pub(super) struct Selection<'a> {
    pub(super) indices: &'a [u32],
    pub(super) culling: Culling,
    pub(super) slerp: bool,
    /// The last frame's records of these instances, if the engine keeps motion vectors. The engine
    /// updates those only in `set_buffer`, so such a selection is never streamed.
    pub(super) last_frame: Option<&'a [f32]>,
}

pub(super) struct Pass {
    layout: Layout,
    // Each of these three fields refers to the next, and so must be freed before it.
    extras: Option<Extras>,
    drawing: Drawing,
    output: Output,
    scratch: Scratch,
    /// Starts with a record for each of the `ids`. Any floats after those are spare.
    records: Vec<f32>,
    ids: Vec<u64>,
    last_ids: Vec<u64>,
    extra_words: Vec<u32>,
    pub(super) aabb: Aabb,
}

impl Pass {
    pub(super) fn new(mesh: Rid, look: &Look, layout: Layout, extras: Option<Extras>) -> Self {
        let output = Output::new(Target::private(mesh), layout, Spares::Wide);
        Self {
            layout,
            extras,
            drawing: Drawing::new(output.rid(), look),
            output,
            scratch: Scratch::default(),
            records: Vec::new(),
            ids: Vec::new(),
            last_ids: Vec::new(),
            extra_words: Vec::new(),
            aabb: Aabb::default(),
        }
    }

    pub(super) fn drawing(&self) -> &Drawing {
        &self.drawing
    }

    pub(super) fn records(&self) -> &[f32] {
        &self.records[..self.ids.len() * self.layout.stride()]
    }

    /// The key or the index of the instance in each slot.
    pub(super) fn ids(&self) -> &[u64] {
        &self.ids
    }

    /// Makes the next frame's count the capacity.
    pub(super) fn forget_capacity(&mut self) {
        self.output.forget_capacity();
    }

    pub(super) fn send(
        &mut self,
        population: &mut Population,
        selection: &Selection<'_>,
        node: &InstanceNode,
    ) -> Result<(), Error> {
        let indices = selection.indices;
        let layout = self.layout;
        let all = population.len();
        if indices.is_empty() && self.ids.is_empty() {
            return Ok(());
        }
        let drawing = Some((node, self.drawing.rid()));
        let count = indices.len();
        let stride = layout.stride();
        let records = &mut self.records.at_least(count * stride)?[..count * stride];
        let mut bounds = BoundsBuilder::new(selection.culling.mesh_to_measure(false));
        let mut write = |first: usize, out: &mut [f32]| {
            let measure = |run: &[f32]| measure(run, layout, &mut bounds);
            population.write(&indices[first..], selection.slerp, out, measure);
        };
        self.output.reserve_part(count, all, &self.scratch);
        let mut has_streamed = false;
        if selection.last_frame.is_none() && count > 0 {
            has_streamed = self.output.stream(count, &mut self.scratch, |first, piece| {
                write(first, piece);
                records[first * stride..][..piece.len()].copy_from_slice(piece);
            })?;
        }
        if !has_streamed {
            write(0, records);
        }
        std::mem::swap(&mut self.ids, &mut self.last_ids);
        self.ids.clear();
        self.ids.extend(population.ids(indices));

        if let Some(extras) = &mut self.extras {
            population.write_extras(indices, extras.words(), &mut self.extra_words);
            extras.set(drawing, &mut self.extra_words, indices.len(), self.output.capacity());
        }
        let aabb = selection.culling.aabb(bounds.build()).unwrap_or_default();
        let frame = Frame {
            records: Contents::Visible(records),
            visible: Some(indices.len()),
            aabb: ServerAabb::Set(aabb),
            changed: has_streamed.then_some(&[]),
            is_reordered: selection.last_frame.is_some() && self.ids != self.last_ids,
            last_frame: selection.last_frame.unwrap_or_default(),
            will_stream: selection.last_frame.is_none(),
        };
        self.output.send(&frame, &mut self.scratch)?;
        self.aabb = aabb;
        self.output.before_draw(&mut self.scratch);
        if layout.transform == TransformFormat::Transform2d {
            self.drawing.set_rect(engine_aabb(aabb));
        }
        if self.records.len() > 2 * self.output.capacity() * layout.stride() {
            self.records = self.records().to_vec();
        }
        Ok(())
    }

    /// Sends the extras, and binds them to the materials that the live node has now.
    pub(super) fn send_extras(&mut self, node: &InstanceNode) {
        if let Some(extras) = &mut self.extras {
            extras.send(Some((node, self.drawing.rid())), node.multimesh().as_ref());
        }
    }
}
