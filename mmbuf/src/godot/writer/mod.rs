//! The part of an [`Uploader`](super::Uploader) that does not depend on the instance type.

mod between;
pub(super) mod hand_back;

use std::mem;

use godot::classes::multi_mesh::PhysicsInterpolationQuality;
use godot::global::godot_warn;
use godot::init::is_editor_hint;

use super::arrays::{Array, Arrays};
use super::extras::Extras;
use super::frames;
use super::own_copy::OwnCopy;
use super::owners::{self, Owner, WriterId};
use super::renderer::{tick, tree_interpolates};
use super::target::{Frame, ServerBox, Target};
use crate::error::Error;
use crate::kernel::{BoundsBuilder, measure};
use crate::layout::{Aabb, Layout};
use crate::upload::Limit;
use crate::upload::bounds::{Bounds, Culling};
use crate::upload::capacity::Capacity;
use crate::upload::slots::{collapse_non_finite, fill_spares};
use crate::upload::storage::Storage;

/// Packed instances at the front of an engine array.
pub(super) struct Records {
    pub(super) array: Array,
    pub(super) count: usize,
    pub(super) bounds: BoundsBuilder,
}

impl Records {
    fn live(&self, layout: Layout) -> &[f32] {
        &self.array.packed().as_slice()[..self.count * layout.stride()]
    }

    /// Measures again, unless the bounds are those of `mesh` already.
    fn measure(&mut self, mesh: Option<Aabb>, layout: Layout) -> Option<Aabb> {
        if self.bounds.mesh != mesh {
            let mut bounds = BoundsBuilder::new(mesh);
            measure(self.live(layout), layout, &mut bounds);
            self.bounds = bounds;
        }
        self.bounds.build()
    }
}

/// An upload that nothing has refused so far.
#[derive(Clone, Copy)]
pub(super) struct Begun {
    bounds: Bounds,
    culling: Culling,
    pub(super) mesh: Option<Aabb>,
    pub(super) limit: Limit,
}

/// What an upload blends from.
pub(super) enum Previous {
    Nothing,
    Given(Records),
    /// The last upload of an earlier tick.
    EarlierTick,
}

pub(super) struct Writer {
    /// Before the target, since a preview draws that.
    own_copy: Option<OwnCopy>,
    target: Target,
    pub(super) extras: Option<Extras>,
    id: WriterId,
    has_uploaded: bool,
    warned: bool,
    pub(super) capacity: Capacity,
    pub(super) arrays: Arrays,
    pub(super) quality: Option<PhysicsInterpolationQuality>,

    // The last upload.
    bounds: Bounds,
    culling: Culling,
    count: usize,
    /// `None` after an upload that was packing over it has failed.
    current: Option<Records>,
    previous: Option<Records>,
    /// The slot in `previous` of each instance, or nothing if each has kept its slot.
    pub(super) previous_slots: Vec<u32>,
    /// The tick of an upload that had keys.
    pub(super) keyed_tick: Option<u64>,
    /// The tick that is being blended, and the lanes that are not.
    blend: Option<(u64, [bool; 4])>,
    /// Whether a frame of it has found that nothing snaps.
    blend_is_plain: bool,
    /// Whether the resource's `custom_aabb` was set, which replaces the server's box.
    had_custom_aabb: bool,
}

impl Writer {
    pub(super) fn new(target: Target, own_copy: Option<OwnCopy>, bounds: Bounds) -> Self {
        let mut writer = Self {
            own_copy,
            target,
            extras: None,
            id: WriterId::new(),
            has_uploaded: false,
            warned: false,
            capacity: Capacity::default(),
            arrays: Arrays::default(),
            quality: None,
            bounds,
            culling: Culling::Engine,
            count: 0,
            current: None,
            previous: None,
            previous_slots: Vec::new(),
            keyed_tick: None,
            blend: None,
            blend_is_plain: false,
            had_custom_aabb: false,
        };
        // A canvas item keeps the rectangle of its first frame, which may come before an upload.
        if let Ok(Begun { culling: Culling::Known(aabb), .. }) = writer.begin(bounds) {
            writer.target.set_box(ServerBox::Set(aabb));
        }
        writer
    }

    fn owns(&self) -> bool {
        owners::get(self.target.get_rid()).is_some_and(|owner| owner.writer == self.id)
    }

    pub(super) fn interpolates(&self) -> bool {
        match &self.own_copy {
            Some(own) => {
                own.node.get().is_some_and(|node| node.is_physics_interpolated_and_enabled())
            }
            None => tree_interpolates(),
        }
    }

    /// Makes every check that can refuse an upload before it is packed.
    pub(super) fn begin(&mut self, bounds: Bounds) -> Result<Begun, Error> {
        self.follow_node()?;
        let limit =
            self.target.limit().with_extras(self.extras.as_ref().map_or(usize::MAX, Extras::limit));
        limit.check(self.capacity.slots())?;
        let culling = Culling::choose(bounds, self.target.surroundings())?;
        let mesh = culling.mesh_to_measure(self.target.resource.is_some());
        if self.keyed_tick.is_some() && !self.owns() {
            self.keyed_tick = None;
        }
        Ok(Begun { bounds, culling, mesh, limit })
    }

    fn follow_node(&mut self) -> Result<(), Error> {
        let (Some(own), Some(ours)) = (&mut self.own_copy, &mut self.target.resource) else {
            return Ok(());
        };
        own.node.check(self.target.layout.transform)?;
        if let Some(copy) = own.follow(ours) {
            self.hand_back();
            self.target = Target::resource(copy, self.target.layout);
            self.has_uploaded = false;
        }
        Ok(())
    }

    /// Records to pack into. With no later use for the last upload's, they are those, which the
    /// cache still holds.
    pub(super) fn blank(&mut self, begun: Begun) -> Records {
        if self.blend.is_none() && self.keyed_tick.is_none() {
            let current = self.current.take();
            self.retire(current);
        }
        Records { array: self.arrays.take(), count: 0, bounds: BoundsBuilder::new(begun.mesh) }
    }

    fn retire(&mut self, records: Option<Records>) {
        records.into_iter().for_each(|records| self.arrays.give(records.array));
    }

    /// Sizes the array for the engine, and fills its spare slots. Returns the capacity.
    pub(super) fn pad(&self, begun: Begun, records: &mut Records) -> Result<Capacity, Error> {
        let layout = self.target.layout;
        // Scenes save the buffer, so the editor gets no spares.
        let capacity = match is_editor_hint() {
            true => Capacity::exact(records.count),
            false => self.capacity.after(records.count, begun.limit.instances),
        };
        records.array.try_resize(capacity.slots() * layout.stride())?;
        records.measure(begun.mesh, layout);
        if records.bounds.left_out {
            collapse_non_finite(
                &mut records.array.floats()[..records.count * layout.stride()],
                layout,
            );
        }
        if records.count < capacity.slots() {
            fill_spares(records.array.floats(), layout, records.count);
        }
        Ok(capacity)
    }

    /// Shows padded records at once. Given its `discrete` lanes, the coming frames blend to them.
    pub(super) fn show(
        &mut self,
        begun: Begun,
        (records, capacity): (Records, Capacity),
        previous: Previous,
        discrete: Option<[bool; 4]>,
    ) -> Result<(), Error> {
        self.count = records.count;
        let (mut last, mut older) = (self.current.replace(records), self.previous.take());
        let keyed_tick = matches!(previous, Previous::EarlierTick).then(tick);
        self.previous = match (previous, mem::replace(&mut self.keyed_tick, keyed_tick)) {
            (Previous::Given(given), _) => Some(given),
            (Previous::Nothing, _) | (Previous::EarlierTick, None) => None,
            (Previous::EarlierTick, last_tick) if last_tick == keyed_tick => older.take(),
            (Previous::EarlierTick, _) => last.take(),
        };
        self.retire(older);
        self.retire(last);
        if capacity.slots() != self.capacity.slots() {
            self.arrays.clear();
        } else if self.previous.is_none() {
            self.arrays.trim();
        }
        self.blend = discrete.filter(|_| self.previous.is_some()).map(|lanes| (tick(), lanes));
        self.blend_is_plain = false;
        (self.capacity, self.bounds, self.culling) = (capacity, begun.bounds, begun.culling);

        let aabb = self.take_over();
        self.send_current(aabb)?;
        self.bind_extras();
        self.target.refresh_rect();
        Ok(())
    }

    fn bind_extras(&mut self) {
        if let (Some(extras), Some(own), Some(multimesh)) =
            (&mut self.extras, &mut self.own_copy, &mut self.target.resource)
            && own.node.get().is_some()
        {
            extras.bind_to_node(&mut own.node, multimesh);
        }
    }

    /// Becomes the owner of the contents, and returns the box for them.
    fn take_over(&mut self) -> ServerBox {
        let (rid, aabb) = (self.target.get_rid(), self.server_box(None));
        let (last, set_a_box) = (owners::get(rid), matches!(aabb, ServerBox::Set(_)));
        self.warned |= last.is_some_and(|last| last.warned);
        if last.is_none_or(|last| last.writer != self.id) {
            self.target.take_over();
            if last.is_some() && self.has_uploaded && self.target.resource.is_some() && !self.warned
            {
                self.warned = true;
                godot_warn!(
                    "mmbuf: two uploaders take turns on one MultiMesh, so it shows only the later one's instances. If a scene is instanced twice, `Uploader::for_node` gives each node a MultiMesh of its own."
                );
            }
        }
        let node = self.own_copy.as_ref().and_then(|own| own.node.id());
        owners::set(rid, Owner { writer: self.id, node, set_a_box, warned: self.warned });
        self.has_uploaded = true;
        if is_editor_hint() {
            // Reloading any extension ends the connection.
            frames::connect();
        }
        if aabb == ServerBox::Keep && last.is_some_and(|last| last.set_a_box) {
            ServerBox::Restore
        } else {
            aabb
        }
    }

    /// The box around all that the coming frames show, and `more`.
    fn server_box(&mut self, more: Option<Aabb>) -> ServerBox {
        let (is_resource, layout) = (self.target.resource.is_some(), self.target.layout);
        let mesh = self.culling.mesh_to_measure(is_resource);
        let previous = self.previous.as_mut().filter(|_| self.blend.is_some());
        let states = self.current.iter_mut().chain(previous);
        let boxes = states.filter_map(|records| records.measure(mesh, layout)).chain(more);
        match self.culling.aabb(boxes.reduce(Aabb::union)) {
            Some(aabb) => ServerBox::Set(aabb),
            None if is_resource => ServerBox::Restore,
            None => ServerBox::Keep,
        }
    }

    fn visible(&self) -> Option<usize> {
        (!is_editor_hint()).then_some(self.count)
    }

    fn send_current(&mut self, aabb: ServerBox) -> Result<(), Error> {
        let visible = self.visible();
        let Some(current) = &self.current else { return Ok(()) };
        self.target.show(&Frame { records: &current.array, visible, aabb })
    }
}
