//! The Compatibility renderer's second buffer.
//!
//! While any viewport has TAA or FSR2, that renderer swaps a MultiMesh's two buffers after every
//! change. It fills the one that it then draws only if a setter was called. So after each change
//! mmbuf sets one slot again, to the value that the slot has.

use godot::builtin::{Color, Rid};
use godot::classes::RenderingServer;

use super::target::flush_multimeshes;
use crate::layout::{Layout, Rows2d, Rows3d, TransformFormat};

#[derive(Clone, Copy)]
enum Setter {
    CustomData(Color),
    Color(Color),
    Transform2d(Rows2d),
    Transform3d(Rows3d),
}

/// The index of the last slot, which makes the engine send the least, and a setter for that slot.
#[derive(Default)]
pub(super) struct SecondBuffer(Option<(i32, Setter)>);

impl SecondBuffer {
    /// Follows a `set_buffer` of these floats. With `fills_both`, the swap happens at once.
    pub(super) fn follow(
        &mut self,
        server: &mut RenderingServer,
        rid: Rid,
        (floats, layout): (&[f32], Layout),
        fills_both: bool,
    ) {
        // A MultiMesh of bare transforms is swapped only once the engine keeps a copy of it. A
        // setter makes the engine keep one, which slows every upload.
        let is_bare = layout.color.or(layout.custom).is_none();
        if is_bare && !fills_both && self.0.is_none() {
            return;
        }
        let last = floats.len() / layout.stride() - 1;
        self.0 = Some((last as i32, setter(&floats[last * layout.stride()..], layout)));
        self.refill(server, rid);
        if fills_both {
            flush_multimeshes(server);
            self.refill(server, rid);
        }
    }

    pub(super) fn is_used(&self) -> bool {
        self.0.is_some()
    }

    pub(super) fn refill(&self, server: &mut RenderingServer, rid: Rid) {
        let Some((slot, setter)) = self.0 else { return };
        match setter {
            Setter::CustomData(data) => server.multimesh_instance_set_custom_data(rid, slot, data),
            Setter::Color(color) => server.multimesh_instance_set_color(rid, slot, color),
            Setter::Transform2d(rows) => {
                server.multimesh_instance_set_transform_2d(rid, slot, rows.into());
            }
            Setter::Transform3d(rows) => {
                server.multimesh_instance_set_transform(rid, slot, rows.into());
            }
        }
    }
}

fn setter(record: &[f32], layout: Layout) -> Setter {
    let [r, g, b, a] = record.as_chunks().0[record.len() / 4 - 1];
    let bytes = bytemuck::cast_slice(record);
    match layout.transform {
        _ if layout.custom.is_some() => Setter::CustomData(Color { r, g, b, a }),
        _ if layout.color.is_some() => Setter::Color(Color { r, g, b, a }),
        TransformFormat::Transform2d => Setter::Transform2d(bytemuck::pod_read_unaligned(bytes)),
        TransformFormat::Transform3d => Setter::Transform3d(bytemuck::pod_read_unaligned(bytes)),
    }
}
