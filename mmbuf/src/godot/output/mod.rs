//! Sends records to one MultiMesh, working around each renderer's faults. Every upload ends here.

mod compatibility;
mod device;
pub(super) mod frame;
pub(super) mod read;
pub(super) mod target;

use godot::builtin::{PackedByteArray, Rid};
use godot::classes::{MultiMesh, RenderingServer};
use godot::init::GdextBuild;
use godot::obj::{Gd, Singleton};

use super::engine::aabb::engine_aabb;
use super::engine::array::Array;
use super::engine::renderer::Renderer;
use super::engine::tree::{
    cached_wants_motion_vectors, tick, tree_interpolates, wants_motion_vectors,
};
use crate::error::Error;
use crate::layout::{Layout, TransformFormat};
use crate::plan::bounds::ServerAabb;
use crate::plan::capacity::{Capacity, Spares};
use crate::plan::limit::Limit;
use crate::plan::records::Records;
use crate::plan::slots::{fill_spares, insert_white};
use crate::plan::storage::Storage;
use crate::plan::transfer::{Changes, Halves, Transfer, TransferFacts, choose};
use compatibility::SecondBuffer;
use device::{Patcher, RECORDS_PER_PIECE, device_buffer, halves};
use frame::{Contents, Frame};
use read::layout_of;
use target::{Target, allocate, allocate_resource, flush_multimeshes, is_multimesh};

/// A patch of one slot costs about as much as sending this many floats with the rest.
const PATCH_COST: usize = 1024;

/// The server, and the arrays that records pass through on their way to it. Many outputs can share
/// one `Scratch`.
pub(crate) struct Scratch {
    server: Gd<RenderingServer>,
    padded: Array,
    widened: Array,
    patch: PackedByteArray,
}

impl Default for Scratch {
    fn default() -> Self {
        Self {
            server: RenderingServer::singleton(),
            padded: Array::default(),
            widened: Array::default(),
            patch: PackedByteArray::new(),
        }
    }
}

pub(crate) struct Output {
    target: Target,
    layout: Layout,
    capacity: Capacity,
    /// How many slots were last sent.
    slots: usize,
    /// The server's visible count, if it is known.
    visible: Option<i32>,
    /// The GPU buffer that mmbuf allocated. The engine replaces the buffer when it doubles it for
    /// motion vectors.
    allocated_buffer: Option<Rid>,
    second_buffer: SecondBuffer,
    /// The last tick in which the engine may still have an interpolation of its own queued.
    interpolation_queued_until: Option<u64>,
}

impl Output {
    pub(crate) fn new(target: Target, layout: Layout, spares: Spares) -> Self {
        Self {
            target,
            layout,
            capacity: Capacity::new(spares),
            slots: 0,
            visible: None,
            allocated_buffer: None,
            second_buffer: SecondBuffer::default(),
            interpolation_queued_until: None,
        }
    }

    /// An output with the same layout and capacity, for another MultiMesh.
    pub(crate) fn for_target(&self, target: Target) -> Self {
        Self { capacity: self.capacity, ..Self::new(target, self.layout, Spares::None) }
    }

    pub(crate) fn rid(&self) -> Rid {
        self.target.rid()
    }

    pub(crate) fn resource(&self) -> Option<&Gd<MultiMesh>> {
        match &self.target {
            Target::Resource(multimesh, _) => Some(multimesh),
            Target::Rid(_) | Target::Private(_) => None,
        }
    }

    pub(crate) fn limit(&self) -> Limit {
        Limit::of(self.stored_layout())
    }

    pub(crate) fn capacity(&self) -> usize {
        self.capacity.slots()
    }

    pub(crate) fn set_least_capacity(&mut self, slots: usize) {
        self.capacity = self.capacity.with_floor(slots);
    }

    /// The visible count that shows `count` instances.
    pub(crate) fn visible_for(&self, count: usize) -> Option<usize> {
        (!self.capacity.is_exact()).then_some(count)
    }

    /// Refuses a bare RID that is not a MultiMesh, as far as that can be told without waiting for a
    /// render thread.
    pub(crate) fn check(&mut self) -> Result<(), Error> {
        let Target::Rid(rid) = self.target else { return Ok(()) };
        let was_checked = self.visible.is_some();
        self.visible = None;
        let renderer = Renderer::get();
        if !rid.is_valid() {
            return Err(Error::InvalidRid);
        }
        if renderer.threaded || !renderer.draws {
            return Ok(());
        }
        // The server answers 0 for a RID that is gone, and logs an error.
        let server = &mut *RenderingServer::singleton();
        let mut visible = if was_checked { server.multimesh_get_visible_instances(rid) } else { 0 };
        if visible == 0 {
            if !is_multimesh(server, rid) {
                return Err(Error::InvalidRid);
            }
            visible = server.multimesh_get_visible_instances(rid);
        }
        self.visible = Some(visible);
        Ok(())
    }

    /// Whether the MultiMesh has not been freed. This waits for a render thread.
    pub(crate) fn exists(&self) -> bool {
        is_multimesh(&mut RenderingServer::singleton(), self.rid())
    }

    /// Whether the resource still has the slots and the formats that this output last gave it.
    pub(crate) fn is_as_left(&self) -> bool {
        self.resource().is_none_or(|multimesh| {
            multimesh.get_instance_count() as usize == self.slots
                && layout_of(multimesh) == self.stored_layout()
        })
    }

    /// Prepares to write over what someone else has set.
    pub(crate) fn prepare_to_overwrite(&mut self) {
        self.slots = 0;
        // The engine's own interpolation does not work with a render thread.
        let may_be_queued = !Renderer::get().threaded
            && tree_interpolates()
            && self.target.has_slots(&RenderingServer::singleton());
        self.interpolation_queued_until = may_be_queued.then(|| tick() + 2);
    }

    /// Switches the engine's own interpolation back on, so that the per-instance setters
    /// interpolate.
    pub(crate) fn let_the_engine_interpolate(&self) {
        let server = &mut *RenderingServer::singleton();
        let rid = self.rid();
        server.multimesh_set_physics_interpolated(rid, true);
        if GdextBuild::before_api("4.5") {
            // Later versions take both states from the buffer by themselves.
            let records = server.multimesh_get_buffer(rid);
            server.multimesh_set_buffer_interpolated(rid, &records, &records);
        }
    }

    /// Chooses the capacity for `count` instances.
    pub(crate) fn reserve(&mut self, count: usize) {
        self.capacity = self.capacity.after(count, self.limit().instances);
    }

    /// Chooses the capacity for `count` instances that are selected from `all`.
    pub(crate) fn reserve_part(&mut self, count: usize, all: usize, scratch: &Scratch) {
        // Where only the visible slots are sent, spare ones cost no time and need not shrink.
        let can_patch = self.halves(&scratch.server) == Halves::One;
        if !can_patch || !(count..=2 * all + 64).contains(&self.capacity()) {
            self.reserve(count);
        }
    }

    pub(crate) fn forget_capacity(&mut self) {
        self.capacity = self.capacity.emptied();
    }

    /// Chooses the capacity for `records`, and fills the spare slots of their array. Sending the
    /// records then needs no more memory.
    pub(crate) fn pad(
        &mut self,
        records: &mut Records<Array>,
        limit: Limit,
        scratch: &mut Scratch,
    ) -> Result<(), Error> {
        let capacity = self.capacity.after(records.count, limit.instances);
        records.buffer.try_resize(capacity.slots() * self.layout.stride())?;
        if self.stored_layout() != self.layout {
            scratch.widened.try_resize(capacity.slots() * self.stored_layout().stride())?;
        }
        if records.count < capacity.slots() {
            fill_spares(records.buffer.as_mut_slice(), self.layout, records.count);
        }
        self.capacity = capacity;
        Ok(())
    }

    /// Whether the engine compares each slot with the frame before, as far as can be told.
    pub(crate) fn has_motion_vectors(&self, scratch: &Scratch) -> bool {
        if self.is_2d() {
            return false;
        }
        match self.halves(&scratch.server) {
            Halves::NoDevice | Halves::One => false,
            Halves::Two => true,
            Halves::OnRenderThread | Halves::Unknown => cached_wants_motion_vectors(),
        }
    }

    pub(crate) fn send(&mut self, frame: &Frame<'_>, scratch: &mut Scratch) -> Result<(), Error> {
        let Scratch { server, padded, widened, patch } = scratch;
        // The binding checks an object at each `Deref`, which costs as much as a call.
        let server = &mut **server;
        let rid = self.rid();
        let was_resized = self.slots != self.capacity();
        let is_new = self.set_counts(server, frame.visible);
        // Setting the AABB before the buffer saves the engine from computing its own bounds. Lights
        // draw their shadows again only if the AABB is set, even to the same value.
        self.set_server_aabb(server, frame.aabb);
        if !self.target.is_private() {
            // The engine's interpolation would defer the buffer, and a node switches it on whenever
            // the node enters the tree.
            server.multimesh_set_physics_interpolated(rid, false);
        }

        let changes = self.changes(frame, was_resized);
        let transfer = self.choose_transfer(server, frame, changes, is_new);
        if transfer == Transfer::Replace {
            self.replace_buffer(server);
        }
        match (transfer, frame.records) {
            (Transfer::Nothing, _) => self.second_buffer.follow_change(server, rid),
            (Transfer::Patch, Contents::Visible(floats)) => {
                if let Some(mut patcher) = Patcher::new(server, self.allocated_buffer, patch) {
                    patcher.patch_slots(floats, self.layout.stride(), frame.changed)?;
                }
            }
            (Transfer::Setters, Contents::Visible(floats)) => {
                self.second_buffer.set_slots(
                    server,
                    rid,
                    floats,
                    self.layout,
                    frame.changed.unwrap_or_default(),
                );
            }
            _ => {
                let is_new = is_new || transfer == Transfer::Replace;
                if is_new && !frame.last_frame.is_empty() {
                    let last_frame = Contents::Visible(frame.last_frame);
                    let stored = self.stored(last_frame, padded, widened)?;
                    server.multimesh_set_buffer(rid, stored.packed());
                }
                let stored = self.stored(frame.records, padded, widened)?;
                self.set_buffer(server, stored, is_new, was_resized);
            }
        }
        self.override_queued_interpolation(server);
        Ok(())
    }

    /// Whether `count` records are enough to gain by [`stream`](Self::stream).
    pub(crate) fn gains_by_streaming(count: usize) -> bool {
        count >= 2 * RECORDS_PER_PIECE
    }

    /// Writes the first `count` slots straight to the GPU, in pieces that stay in the CPU cache.
    /// `fill` gets the first slot of each piece. The server's AABB must be a custom one.
    ///
    /// Returns false, and does nothing, where the buffer cannot be patched.
    pub(crate) fn stream(
        &mut self,
        count: usize,
        scratch: &mut Scratch,
        fill: impl FnMut(usize, &mut [f32]),
    ) -> Result<bool, Error> {
        let server = &mut *scratch.server;
        let is_settled = self.interpolation_queued_until.is_none() && self.slots == self.capacity();
        let can_patch = is_settled && self.halves(server) == Halves::One;
        let buffer = self.allocated_buffer.filter(|_| can_patch);
        let Some(mut patcher) = Patcher::new(server, buffer, &mut scratch.patch) else {
            return Ok(false);
        };
        // After a per-instance call the engine keeps a CPU copy, which it would later send over the
        // streamed pieces.
        if !self.target.is_private() {
            flush_multimeshes(server);
        }
        patcher.stream(count, self.layout.stride(), fill)?;
        Ok(true)
    }

    pub(crate) fn set_aabb(&self, aabb: ServerAabb, scratch: &mut Scratch) {
        self.set_server_aabb(&mut scratch.server, aabb);
    }

    /// Keeps the records drawn after a change other than an upload, such as a new mesh.
    pub(crate) fn follow_change(&mut self, scratch: &mut Scratch) {
        if self.is_as_left() {
            self.second_buffer.follow_change(&mut scratch.server, self.target.rid());
        }
    }

    /// Whether [`before_draw`](Self::before_draw) must be called in this frame.
    pub(crate) fn awaits_draw(&self) -> bool {
        self.second_buffer.is_unfilled()
    }

    pub(crate) fn before_draw(&mut self, scratch: &mut Scratch) {
        if self.awaits_draw() {
            self.second_buffer.before_draw(&mut scratch.server, self.target.rid());
        }
    }

    /// The resource, if it is 2D. Its `changed` signal makes a MultiMeshInstance2D refresh the
    /// rectangle that the node is culled by.
    pub(crate) fn canvas_resource(&self) -> Option<Gd<MultiMesh>> {
        self.resource().filter(|_| self.is_2d()).cloned()
    }

    pub(crate) fn refresh_rect(&mut self) {
        if self.is_2d()
            && let Target::Resource(multimesh, _) = &mut self.target
        {
            multimesh.emit_changed();
        }
    }

    fn is_2d(&self) -> bool {
        self.layout.transform == TransformFormat::Transform2d
    }

    /// The layout that the engine has, which may add a color to that of the records.
    fn stored_layout(&self) -> Layout {
        Renderer::get().stored_layout(self.layout)
    }

    /// Sets the formats and both counts. Returns whether that is known to have made a new buffer.
    fn set_counts(&mut self, server: &mut RenderingServer, visible: Option<usize>) -> bool {
        let rid = self.rid();
        let layout = self.stored_layout();
        let slots = self.capacity();
        let is_resized = slots != self.slots;
        let old_buffer = if is_resized { device_buffer(server, rid) } else { None };
        let count = visible.map_or(-1, |count| count as i32);
        if let Target::Resource(multimesh, _) = &mut self.target {
            allocate_resource(multimesh, layout, slots, count);
        } else {
            if is_resized || !self.target.is_private() {
                allocate(server, rid, layout, slots);
            }
            if is_resized || self.visible != Some(count) {
                server.multimesh_set_visible_instances(rid, count);
            }
            self.visible = Some(count);
        }
        if visible.is_none() && self.target.may_draw_indirectly(server) {
            // The engine would put -1 into the draw command.
            server.multimesh_set_visible_instances(rid, slots as i32);
        }
        if !is_resized {
            return false;
        }
        self.slots = slots;
        self.second_buffer = SecondBuffer::default();
        // Someone else may have given the MultiMesh this many slots already.
        self.allocated_buffer =
            device_buffer(server, rid).filter(|&buffer| Some(buffer) != old_buffer);
        self.allocated_buffer.is_some() || self.target.is_private()
    }

    fn set_server_aabb(&self, server: &mut RenderingServer, aabb: ServerAabb) {
        let aabb = match aabb {
            ServerAabb::Set(aabb) => engine_aabb(aabb),
            ServerAabb::Restore => {
                self.resource().map(|it| it.get_custom_aabb()).unwrap_or_default()
            }
            ServerAabb::Keep => return,
        };
        server.multimesh_set_custom_aabb(self.rid(), aabb);
    }

    fn changes(&self, frame: &Frame<'_>, was_resized: bool) -> Changes {
        let floats = frame.visible.unwrap_or(self.slots) * self.layout.stride();
        match frame.changed {
            _ if was_resized && self.slots > 0 => Changes::Many,
            _ if floats == 0 => Changes::None,
            Some([]) => Changes::None,
            None if frame.will_stream && matches!(frame.records, Contents::Visible(_)) => {
                Changes::Few
            }
            Some(slots) if slots.len() * PATCH_COST <= floats => Changes::Few,
            _ => Changes::Many,
        }
    }

    fn choose_transfer(
        &self,
        server: &RenderingServer,
        frame: &Frame<'_>,
        changes: Changes,
        is_new: bool,
    ) -> Transfer {
        let is_2d = self.is_2d();
        let needs_halves =
            is_2d || frame.is_reordered || frame.will_stream || changes == Changes::Few;
        let transfer = choose(TransferFacts {
            // Finding the halves takes an engine call, which a plain upload can do without.
            halves: if needs_halves { self.halves(server) } else { Halves::Unknown },
            changes,
            is_new: is_new && self.slots > 0,
            is_2d,
            is_reordered: frame.is_reordered,
            wants_patches: frame.will_stream,
            has_cheap_setters: Renderer::get().compatibility
                && frame.changed.is_some()
                && self.layout.color.or(self.layout.custom).is_some(),
        });
        // Allocating again would take the command buffer away from an indirect draw.
        let keeps_buffer =
            transfer == Transfer::Replace && !is_2d && self.target.may_draw_indirectly(server);
        if keeps_buffer { Transfer::Set } else { transfer }
    }

    fn halves(&self, server: &RenderingServer) -> Halves {
        halves(server, self.rid(), self.allocated_buffer)
    }

    fn replace_buffer(&mut self, server: &mut RenderingServer) {
        // The server ignores an allocation that changes nothing, so the size changes twice.
        allocate(server, self.rid(), self.stored_layout(), self.slots + 1);
        allocate(server, self.rid(), self.stored_layout(), self.slots);
        self.allocated_buffer = device_buffer(server, self.rid());
    }

    /// The contents as the engine takes them: a record for each slot, in the stored layout.
    fn stored<'a>(
        &self,
        contents: Contents<'a>,
        padded: &'a mut Array,
        widened: &'a mut Array,
    ) -> Result<&'a Array, Error> {
        let array = match contents {
            Contents::Padded(array) => array,
            Contents::Visible(floats) => {
                padded.try_resize(self.slots * self.layout.stride())?;
                padded.as_mut_slice()[..floats.len()].copy_from_slice(floats);
                padded
            }
        };
        if self.stored_layout() == self.layout {
            return Ok(array);
        }
        widened.try_resize(self.slots * self.stored_layout().stride())?;
        insert_white(array.as_slice(), widened.as_mut_slice());
        Ok(widened)
    }

    fn set_buffer(
        &mut self,
        server: &mut RenderingServer,
        stored: &Array,
        is_new: bool,
        was_resized: bool,
    ) {
        let rid = self.rid();
        server.multimesh_set_buffer(rid, stored.packed());
        // Doubling a buffer that has been drawn leaves the 2D renderer with the old one.
        if self.is_2d() && !is_new && self.halves(server) == Halves::Two {
            self.replace_buffer(server);
            server.multimesh_set_buffer(rid, stored.packed());
        }
        if !Renderer::get().compatibility {
            return;
        }
        // Two cases need both buffers filled. A new buffer cannot be read before its first swap. A
        // MultiMesh that no uploader looks after is swapped when it gets another mesh.
        let is_unattended = self.capacity.is_exact();
        let needs_both =
            (was_resized || is_unattended) && !self.target.is_private() && wants_motion_vectors();
        self.second_buffer.remember(stored.as_slice(), self.stored_layout(), needs_both);
        if needs_both {
            self.second_buffer.fill_both(server, rid);
        } else if is_unattended {
            self.second_buffer.fill(server, rid);
        } else {
            self.second_buffer.follow_change(server, rid);
        }
    }

    /// A queued interpolation cannot be cancelled. Switching interpolation on and off copies the
    /// buffer into both of its states, so that it moves nothing.
    fn override_queued_interpolation(&mut self, server: &mut RenderingServer) {
        if self.interpolation_queued_until.is_some_and(|until| tick() > until) {
            self.interpolation_queued_until = None;
        }
        if self.interpolation_queued_until.is_some() {
            server.multimesh_set_physics_interpolated(self.rid(), true);
            server.multimesh_set_physics_interpolated(self.rid(), false);
        }
    }
}
