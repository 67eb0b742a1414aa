//! A MultiMesh's buffer on the GPU, on Forward+ and Mobile.

use godot::builtin::{PackedByteArray, Rid};
use godot::classes::{RenderingDevice, RenderingServer};
use godot::obj::Gd;

use crate::error::Error;
use crate::godot::engine::renderer::Renderer;
use crate::plan::limit::out_of_memory;
use crate::plan::transfer::Halves;

/// How many records are streamed at a time: few enough to stay in the L2 cache.
pub(super) const RECORDS_PER_PIECE: usize = 1536;

/// The GPU buffer of a MultiMesh, or `None` if the renderer has no device or asking would wait for
/// a render thread.
pub(super) fn device_buffer(server: &RenderingServer, multimesh: Rid) -> Option<Rid> {
    Renderer::get().has_direct_device().then(|| server.multimesh_get_buffer_rd_rid(multimesh))
}

/// Infers whether the engine has doubled the buffer for motion vectors. Doubling replaces the
/// buffer, which then differs from `allocated`, the one that mmbuf allocated.
pub(super) fn halves(server: &RenderingServer, multimesh: Rid, allocated: Option<Rid>) -> Halves {
    match Renderer::get() {
        Renderer { has_device: false, .. } => Halves::NoDevice,
        Renderer { threaded: true, .. } => Halves::OnRenderThread,
        _ if allocated.is_none() => Halves::Unknown,
        _ if allocated == device_buffer(server, multimesh) => Halves::One,
        _ => Halves::Two,
    }
}

/// Writes parts of a buffer that has one half.
pub(super) struct Patcher<'a> {
    device: Gd<RenderingDevice>,
    buffer: Rid,
    bytes: &'a mut PackedByteArray,
}

impl<'a> Patcher<'a> {
    pub(super) fn new(
        server: &RenderingServer,
        buffer: Option<Rid>,
        bytes: &'a mut PackedByteArray,
    ) -> Option<Self> {
        Some(Self { device: server.get_rendering_device()?, buffer: buffer?, bytes })
    }

    /// Writes these slots of `records`, or all of them.
    pub(super) fn patch_slots(
        &mut self,
        records: &[f32],
        stride: usize,
        slots: Option<&[u32]>,
    ) -> Result<(), Error> {
        let Some(slots) = slots else {
            return self.stream(records.len() / stride, stride, |first, piece| {
                piece.copy_from_slice(&records[first * stride..][..piece.len()]);
            });
        };
        for slot in slots.iter().map(|&slot| slot as usize) {
            // A slot may have changed, and then lost its instance.
            if let Some(record) = records.chunks_exact(stride).nth(slot) {
                self.patch(slot * stride, stride, |out| out.copy_from_slice(record))?;
            }
        }
        Ok(())
    }

    /// Writes the first `count` slots in pieces. `fill` gets the first slot of each.
    pub(super) fn stream(
        &mut self,
        count: usize,
        stride: usize,
        mut fill: impl FnMut(usize, &mut [f32]),
    ) -> Result<(), Error> {
        for first in (0..count).step_by(RECORDS_PER_PIECE) {
            let records = (count - first).min(RECORDS_PER_PIECE);
            self.patch(first * stride, records * stride, |piece| fill(first, piece))?;
        }
        Ok(())
    }

    /// Overwrites `floats` floats of the buffer, from index `start` on, with what `fill` writes.
    fn patch(
        &mut self,
        start: usize,
        floats: usize,
        fill: impl FnOnce(&mut [f32]),
    ) -> Result<(), Error> {
        let [offset, size] = [start, floats].map(|floats| floats * size_of::<f32>());
        if self.bytes.len() < size {
            self.bytes.resize(size);
        }
        let piece = self.bytes.as_mut_slice().get_mut(..size).ok_or(out_of_memory(floats))?;
        fill(bytemuck::cast_slice_mut(piece));
        self.device.buffer_update(self.buffer, offset as u32, size as u32, &*self.bytes);
        Ok(())
    }
}
