//! The chunks as one node draws them, with a MultiMesh and a drawing for each share of a chunk.

use godot::classes::geometry_instance_3d::ShadowCastingSetting;

use crate::error::Error;
use crate::godot::engine::aabb::engine_aabb;
use crate::godot::engine::look::{Drawing, Look};
use crate::godot::output::frame::{Contents, Frame};
use crate::godot::output::target::Target;
use crate::godot::output::{Output, Scratch};
use crate::godot::template::Template;
use crate::kernel::{BoundsBuilder, measure};
use crate::layout::{Aabb, Layout, TransformFormat};
use crate::plan::bounds::{Culling, ServerAabb};
use crate::plan::capacity::Spares;
use crate::plan::select::gather;
use crate::plan::storage::Storage;
use crate::spatial::chunk::Chunk;
use crate::spatial::detail::Share;

pub(super) struct Level {
    /// The node's shares of each chunk, by the chunk's index. This field comes before `template`,
    /// so that the shares are freed before the mesh that they draw.
    chunks: Vec<[Option<Box<DrawnChunk>>; 4]>,
    pub(super) template: Template,
    /// The indices of the chunks whose outputs have work to do just before the frame.
    awaiting_draw: Vec<usize>,
}

struct DrawnChunk {
    /// This field comes first, so that the drawing is freed before the MultiMesh that it draws.
    drawing: Option<Drawing>,
    output: Output,
    /// The slots of the chunk that this MultiMesh draws, or `None` if it draws all.
    slots: Option<Vec<u32>>,
    /// The AABB of the whole chunk at the last send.
    chunk_aabb: Aabb,
    /// Whether the engine applies the node's visibility range.
    is_fading: bool,
    draw_index: Option<i32>,
}

/// A chunk that has changed, or whose levels may have.
pub(super) struct Update<'a> {
    pub(super) index: usize,
    pub(super) chunk: &'a Chunk,
    pub(super) aabb: Aabb,
    pub(super) culling: Culling,
}

/// What the levels of one world share.
#[derive(Default)]
pub(super) struct Shared {
    pub(super) scratch: Scratch,
    /// The records of some of a chunk's slots, as they are now and as they were last sent.
    gathered: [Vec<f32>; 2],
    /// Whether any MultiMesh has been found to have motion vectors.
    pub(super) has_motion_vectors: bool,
}

impl Level {
    pub(super) fn new(template: Template) -> Self {
        Self { chunks: Vec::new(), template, awaiting_draw: Vec::new() }
    }

    /// Reads the node again. Returns whether every chunk must be sent to this level.
    pub(super) fn follow_node(&mut self) -> bool {
        let old = self.template.follow_node();
        let Some([old, new]) = self.template.with_same_mesh(&old) else {
            self.chunks.clear();
            return self.template.style.is_some();
        };
        if old.look != new.look {
            let looks = [false, true].map(|fades| [old, new].map(|it| look_for(&it.look, fades)));
            for chunk in self.chunks.iter().flatten().flatten() {
                let [old, new] = &looks[usize::from(chunk.is_fading)];
                if let Some(drawing) = &chunk.drawing {
                    drawing.restyle(Some(old), new);
                }
            }
        }
        false
    }

    pub(super) fn before_draw(&mut self, scratch: &mut Scratch) {
        for index in self.awaiting_draw.drain(..) {
            for chunk in self.chunks.get_mut(index).into_iter().flatten().flatten() {
                chunk.output.before_draw(scratch);
            }
        }
    }

    /// A test for whether the node draws a slot of the chunk, or `None` if it draws no slot.
    pub(super) fn drawn(&self, index: usize) -> Option<impl Fn(usize) -> bool> {
        let shares = self.chunks.get(index).filter(|shares| shares.iter().any(Option::is_some))?;
        Some(|slot| shares.iter().flatten().any(|share| share.has_slot(slot)))
    }

    /// Makes a canvas draw the chunks in this order, and all of them under the node's children.
    pub(super) fn set_draw_order(&mut self, indices: impl Iterator<Item = u32>) {
        for (draw_index, index) in (i32::MIN..).zip(indices) {
            if let Some([Some(chunk), ..]) = self.chunks.get_mut(index as usize)
                && chunk.draw_index != Some(draw_index)
                && let Some(drawing) = &chunk.drawing
            {
                drawing.set_draw_index(draw_index);
                chunk.draw_index = Some(draw_index);
            }
        }
    }

    /// Sends the changes to one of the node's shares of a chunk.
    pub(super) fn send(
        &mut self,
        update: &Update<'_>,
        share_index: usize,
        share: Share<'_>,
        shared: &mut Shared,
    ) -> Result<(), Error> {
        let index = update.index;
        let layout = self.template.layout;
        self.chunks.resize_with(self.chunks.len().max(index + 1), Default::default);
        let has_share = share != Share::Nothing && update.chunk.len() > 0;
        let Some(style) = self.template.style.as_ref().filter(|_| has_share) else {
            self.chunks[index][share_index] = None;
            return Ok(());
        };
        let drawn = self.chunks[index][share_index].get_or_insert_with(|| {
            Box::new(DrawnChunk::new(Target::private(style.mesh.get_rid()), layout))
        });
        let was_listed = drawn.output.awaits_draw();
        let slots = if let Share::Slots(slots) = share { Some(slots) } else { None };
        let sent_aabb = drawn.send(update, slots, layout, shared)?;
        if drawn.output.awaits_draw() && !was_listed {
            self.awaiting_draw.push(index);
        }
        let is_fading = share == Share::Fading;
        let look = |is_fading| look_for(&style.look, is_fading);
        match &drawn.drawing {
            None => drawn.drawing = Some(Drawing::new(drawn.output.rid(), &look(is_fading))),
            Some(drawing) if drawn.is_fading != is_fading => {
                drawing.restyle(Some(&look(drawn.is_fading)), &look(is_fading))
            }
            Some(_) => {}
        }
        drawn.is_fading = is_fading;
        if let Some(drawing) = &drawn.drawing
            && let Some(aabb) = sent_aabb
            && layout.transform == TransformFormat::Transform2d
        {
            drawing.set_rect(engine_aabb(aabb));
        }
        Ok(())
    }
}

fn look_for(look: &Look, is_fading: bool) -> Look {
    if is_fading { look.clone() } else { look.at_any_distance(ShadowCastingSetting::ON) }
}

impl DrawnChunk {
    fn new(target: Target, layout: Layout) -> Self {
        Self {
            drawing: None,
            output: Output::new(target, layout, Spares::Few),
            slots: None,
            chunk_aabb: Aabb::EMPTY,
            is_fading: false,
            draw_index: None,
        }
    }

    fn has_slot(&self, slot: usize) -> bool {
        self.slots.as_ref().is_none_or(|slots| slots.binary_search(&(slot as u32)).is_ok())
    }

    /// Sends these slots of a chunk, or all slots. Returns their AABB, or `None` if nothing has
    /// changed.
    fn send(
        &mut self,
        update: &Update<'_>,
        slots: Option<&[u32]>,
        layout: Layout,
        shared: &mut Shared,
    ) -> Result<Option<Aabb>, Error> {
        let Chunk { records, unsent, .. } = update.chunk;
        let has_same_slots = self.drawing.is_some() && self.slots.as_deref() == slots;
        let is_reordered = unsent.is_reordered || !has_same_slots;
        if !is_reordered && !unsent.has_records() && self.chunk_aabb == update.aabb {
            return Ok(None);
        }
        let mut states = [&records[..], &unsent.before];
        let mut aabb = update.aabb;
        if let Some(slots) = slots {
            for (state, gathered) in states.iter_mut().zip(&mut shared.gathered) {
                if !state.is_empty() {
                    gathered.try_resize(slots.len() * layout.stride())?;
                    gather(slots, state, gathered, layout.stride());
                    *state = gathered;
                }
            }
            let mut bounds = BoundsBuilder::new(update.culling.mesh_to_measure(false));
            measure(states[0], layout, &mut bounds);
            aabb = update.culling.aabb(bounds.build()).unwrap_or(aabb);
        }
        let [current, last_frame] = states;
        let count = current.len() / layout.stride();
        let has_motion_vectors =
            self.drawing.is_some() && self.output.has_motion_vectors(&shared.scratch);
        shared.has_motion_vectors |= has_motion_vectors;
        let can_patch = has_same_slots && slots.is_none() && !unsent.all_slots;
        self.output.reserve(count);
        let frame = Frame {
            records: Contents::Visible(current),
            visible: Some(count),
            aabb: ServerAabb::Set(aabb),
            changed: can_patch.then_some(&unsent.slots),
            is_reordered: has_motion_vectors && is_reordered,
            last_frame,
            will_stream: false,
        };
        self.output.send(&frame, &mut shared.scratch)?;
        self.chunk_aabb = update.aabb;
        match (&mut self.slots, slots) {
            (Some(ours), Some(slots)) => slots.clone_into(ours),
            (ours, slots) => *ours = slots.map(Vec::from),
        }
        Ok(Some(aabb))
    }
}
