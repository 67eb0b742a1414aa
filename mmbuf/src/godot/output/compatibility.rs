//! The Compatibility renderer's second buffer.
//!
//! While any viewport has TAA or FSR2, that renderer swaps a MultiMesh's two buffers after every
//! change. It fills the buffer that it then draws only if a per-instance setter was called. So
//! after each change mmbuf sets one slot again, to the value that the slot already has.

use godot::builtin::{Color, Rid};
use godot::classes::RenderingServer;

use super::target::flush_multimeshes;
use crate::godot::engine::tree::cached_wants_motion_vectors;
use crate::layout::{Layout, Rows2d, Rows3d, TransformFormat};

#[derive(Clone, Copy)]
enum Setter {
    CustomData(Color),
    Color(Color),
    Transform2d(Rows2d),
    Transform3d(Rows3d),
}

#[derive(Default)]
pub(super) struct SecondBuffer {
    /// The last slot and a setter for it. Setting the last slot makes the engine send the least.
    setter: Option<(i32, Setter)>,
    /// Whether the setter has not been called since the last change. A viewport may still get TAA
    /// before this frame is drawn.
    is_unfilled: bool,
}

impl SecondBuffer {
    /// Remembers a slot of the floats that `set_buffer` was given.
    ///
    /// The engine swaps a MultiMesh of bare transforms only once it keeps a CPU copy of the buffer.
    /// A setter makes it keep a copy, which slows every upload. Such a MultiMesh therefore gets its
    /// first setter only if `allows_a_copy` is true.
    pub(super) fn remember(&mut self, floats: &[f32], layout: Layout, allows_a_copy: bool) {
        let is_bare = layout.color.or(layout.custom).is_none();
        if !is_bare || allows_a_copy || self.setter.is_some() {
            let last = floats.len() / layout.stride() - 1;
            self.setter =
                Some((last as i32, cheapest_setter(&floats[last * layout.stride()..], layout)));
        }
    }

    /// Fills the buffer after a change, if the engine is known to swap it.
    pub(super) fn follow_change(&mut self, server: &mut RenderingServer, rid: Rid) {
        self.is_unfilled = self.setter.is_some();
        if self.is_unfilled && cached_wants_motion_vectors() {
            self.fill(server, rid);
        }
    }

    pub(super) fn is_unfilled(&self) -> bool {
        self.is_unfilled
    }

    pub(super) fn before_draw(&mut self, server: &mut RenderingServer, rid: Rid) {
        if self.is_unfilled && cached_wants_motion_vectors() {
            self.fill(server, rid);
        }
        self.is_unfilled = false;
    }

    /// Makes the swap happen at once, and fills the other buffer too.
    pub(super) fn fill_both(&mut self, server: &mut RenderingServer, rid: Rid) {
        self.fill(server, rid);
        flush_multimeshes(server);
        self.fill(server, rid);
    }

    pub(super) fn fill(&mut self, server: &mut RenderingServer, rid: Rid) {
        self.is_unfilled = false;
        if let Some((slot, setter)) = self.setter {
            setter.call(server, rid, slot);
        }
    }

    /// Sends these slots of `records` by the setters, which fill whichever buffer is drawn.
    pub(super) fn set_slots(
        &mut self,
        server: &mut RenderingServer,
        rid: Rid,
        records: &[f32],
        layout: Layout,
        slots: &[u32],
    ) {
        for &slot in slots {
            // A slot may have changed, and then lost its instance.
            let Some(record) = records.chunks_exact(layout.stride()).nth(slot as usize) else {
                continue;
            };
            for setter in setters(record, layout) {
                setter.call(server, rid, slot as i32);
            }
            if let Some((last_slot, remembered)) = &mut self.setter
                && *last_slot == slot as i32
            {
                *remembered = cheapest_setter(record, layout);
            }
        }
        self.follow_change(server, rid);
    }
}

impl Setter {
    fn call(self, server: &mut RenderingServer, rid: Rid, slot: i32) {
        match self {
            Self::CustomData(data) => server.multimesh_instance_set_custom_data(rid, slot, data),
            Self::Color(color) => server.multimesh_instance_set_color(rid, slot, color),
            Self::Transform2d(rows) => {
                server.multimesh_instance_set_transform_2d(rid, slot, rows.into())
            }
            Self::Transform3d(rows) => {
                server.multimesh_instance_set_transform(rid, slot, rows.into())
            }
        }
    }
}

/// A setter for each part of a record.
fn setters(record: &[f32], layout: Layout) -> impl Iterator<Item = Setter> {
    let (transform, rest) = record.split_at(layout.transform.floats());
    let bytes = bytemuck::cast_slice(transform);
    let transform = match layout.transform {
        TransformFormat::Transform2d => Setter::Transform2d(bytemuck::pod_read_unaligned(bytes)),
        TransformFormat::Transform3d => Setter::Transform3d(bytemuck::pod_read_unaligned(bytes)),
    };
    let colors = rest.as_chunks().0.iter().map(|&[r, g, b, a]| Color { r, g, b, a });
    let color = layout.color.and(colors.clone().next()).map(Setter::Color);
    let custom = layout.custom.and(colors.clone().next_back()).map(Setter::CustomData);
    [Some(transform), color, custom].into_iter().flatten()
}

fn cheapest_setter(record: &[f32], layout: Layout) -> Setter {
    setters(record, layout).last().expect("every record has a transform")
}
