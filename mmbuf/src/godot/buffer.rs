//! A MultiMesh's buffer in the server, and the renderers' traps around setting it.

use godot::builtin::Rid;
use godot::classes::RenderingServer;
use godot::classes::rendering_server::MultimeshTransformFormat;

use super::arrays::Array;
use super::renderer::Renderer;
use crate::error::Error;
use crate::layout::{Layout, TransformFormat};
use crate::upload::slots::insert_white;
use crate::upload::storage::Storage;

pub(super) struct Buffer {
    pub(super) rid: Rid,
    /// The layout that the engine has, which may add a color to that of the records.
    pub(super) stored: Layout,
    pub(super) slots: usize,
    /// The device's buffer as it was allocated. Doubling it for motion vectors replaces it.
    undoubled: Rid,
}

impl Buffer {
    pub(super) fn new(rid: Rid, layout: Layout) -> Self {
        let stored = Renderer::get().stored_layout(layout);
        Self { rid, stored, slots: 0, undoubled: Rid::Invalid }
    }

    /// The server ignores this if nothing changes. Asking first would wait for a render thread.
    pub(super) fn allocate(&mut self, server: &mut RenderingServer, slots: usize) {
        let format = match self.stored.transform {
            TransformFormat::Transform2d => MultimeshTransformFormat::TRANSFORM_2D,
            TransformFormat::Transform3d => MultimeshTransformFormat::TRANSFORM_3D,
        };
        server
            .multimesh_allocate_data_ex(self.rid, slots as i32, format)
            .color_format(self.stored.color.is_some())
            .custom_data_format(self.stored.custom.is_some())
            .done();
        self.slots = slots;
    }

    /// Gives the MultiMesh a new device buffer, which has no earlier frame in it.
    pub(super) fn reallocate(&mut self, server: &mut RenderingServer, slots: usize) {
        if slots == self.slots {
            self.allocate(server, slots + 1);
        }
        self.allocate(server, slots);
        self.undoubled = self.device_buffer(server);
    }

    /// The device's buffer, if it is at hand and is known to hold just one frame.
    pub(super) fn undoubled(&self, server: &RenderingServer) -> Option<Rid> {
        Some(self.undoubled).filter(|&rid| rid.is_valid() && rid == self.device_buffer(server))
    }

    fn device_buffer(&self, server: &RenderingServer) -> Rid {
        match Renderer::get().device_is_at_hand() {
            true => server.multimesh_get_buffer_rd_rid(self.rid),
            false => Rid::Invalid,
        }
    }

    /// `records` as the engine stores them. That takes `scratch` if it adds a color.
    pub(super) fn widen<'a>(
        &self,
        records: &'a Array,
        layout: Layout,
        scratch: &'a mut Array,
    ) -> Result<&'a Array, Error> {
        if self.stored == layout {
            return Ok(records);
        }
        scratch.try_resize(records.len() / layout.stride() * self.stored.stride())?;
        insert_white(records.packed().as_slice(), scratch.floats());
        Ok(scratch)
    }

    /// Sets all slots.
    pub(super) fn set(&mut self, server: &mut RenderingServer, stored: &Array) {
        // With motion vectors the engine doubles the buffer and writes its halves in turn, while
        // the 2D shader reads only the first. A new buffer gets both halves filled.
        if self.stored.transform == TransformFormat::Transform2d && Renderer::get().has_device {
            if self.undoubled(server).is_some() {
                server.multimesh_set_buffer(self.rid, stored.packed());
                if self.undoubled(server).is_some() {
                    return;
                }
            }
            self.reallocate(server, self.slots);
        }
        server.multimesh_set_buffer(self.rid, stored.packed());
    }
}
