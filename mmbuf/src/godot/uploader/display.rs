//! Shows a timeline in a MultiMesh that other code can write to as well, and looks after the
//! MultiMesh's owner, AABB and motion vectors.

use godot::classes::MultiMesh;
use godot::classes::multi_mesh::PhysicsInterpolationQuality;
use godot::global::godot_warn;
use godot::init::is_editor_hint;
use godot::obj::Gd;

use super::release::{engine_should_interpolate, restore, users};
use crate::error::Error;
use crate::godot::engine::aabb::BoundsReader;
use crate::godot::engine::array::Array;
use crate::godot::engine::node::InstanceNode;
use crate::godot::engine::owners::with_owners;
use crate::godot::engine::tree::is_quitting;
use crate::godot::output::frame::Frame;
use crate::godot::output::read::read_back;
use crate::godot::output::target::Target;
use crate::godot::output::{Output, Scratch};
use crate::kernel::{BoundsBuilder, measure};
use crate::layout::{Aabb, Layout};
use crate::plan::bounds::{Bounds, BoundsFacts, Culling, ServerAabb};
use crate::plan::capacity::Spares;
use crate::plan::interpolation::Paths;
use crate::plan::limit::Limit;
use crate::plan::motion::MotionHistory;
use crate::plan::owners::Writer;
use crate::plan::records::Records;
use crate::plan::release::{Release, ReleaseFacts, decide};
use crate::plan::slots::{fill_spares, hide_non_finite};
use crate::plan::storage::Storage;
use crate::plan::timeline::{Clock, Due, Timeline};

/// The constraints on an upload, which are found before it is packed.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    bounds: Bounds,
    facts: BoundsFacts,
    culling: Culling,
    /// The AABB to measure under each transform.
    pub(super) mesh: Option<Aabb>,
    pub(super) hides_non_finite: bool,
    pub(super) limit: Limit,
    pub(super) old_capacity: usize,
}

/// The count of the last upload, and the inputs that last decided its AABB.
#[derive(Clone, Copy)]
struct Shown {
    count: usize,
    bounds: Bounds,
    facts: BoundsFacts,
    culling: Culling,
}

pub(super) struct Display {
    layout: Layout,
    output: Output,
    scratch: Scratch,
    bounds_reader: BoundsReader,
    writer: Writer,
    shown: Shown,
    /// The history is kept only while there are motion vectors and instances can change slots.
    motion: Option<Box<MotionHistory>>,
    quality: Option<PhysicsInterpolationQuality>,
}

impl Display {
    /// If the target is a node's own copy, `node` is the id of that node.
    pub(super) fn new(target: Target, layout: Layout, node: Option<i64>) -> Self {
        // Scenes save the buffer, so the editor gets no spares.
        let spares = if is_editor_hint() { Spares::None } else { Spares::Ahead };
        let facts = BoundsFacts::default();
        Self {
            layout,
            output: Output::new(target, layout, spares),
            scratch: Scratch::default(),
            bounds_reader: BoundsReader::new(layout.transform),
            writer: Writer::new(node),
            shown: Shown { count: 0, bounds: Bounds::Auto, facts, culling: Culling::Engine },
            motion: None,
            quality: None,
        }
    }

    pub(super) fn set_target(&mut self, target: Target) {
        self.output = self.output.for_target(target);
        self.writer.forget_writes();
    }

    pub(super) fn resource(&self) -> Option<&Gd<MultiMesh>> {
        self.output.resource()
    }

    pub(super) fn capacity(&self) -> usize {
        self.output.capacity()
    }

    pub(super) fn set_least_capacity(&mut self, slots: usize) {
        self.output.set_least_capacity(slots);
    }

    pub(super) fn set_quality(&mut self, quality: PhysicsInterpolationQuality) {
        self.quality = Some(quality);
    }

    /// Whether the MultiMesh holds this display's last upload.
    pub(super) fn is_owner(&self) -> bool {
        with_owners(|owners| owners.is_owned_by(self.output.rid(), &self.writer))
    }

    pub(super) fn rules(&mut self, bounds: Bounds) -> Result<Rules, Error> {
        self.output.check()?;
        let facts = self.bounds_reader.read(self.output.rid(), self.output.resource());
        let culling = Culling::choose(bounds, facts)?;
        let is_resource = self.resource().is_some();
        Ok(Rules {
            bounds,
            facts,
            culling,
            mesh: culling.mesh_to_measure(is_resource),
            hides_non_finite: culling.engine_may_measure(is_resource),
            limit: self.output.limit(),
            old_capacity: self.capacity(),
        })
    }

    /// Sets an AABB that is known in advance. A canvas item keeps the rectangle of its first frame,
    /// which may come before any upload.
    pub(super) fn prepare_first_frame(&mut self, rules: Rules) {
        if let Culling::Known(aabb) = rules.culling {
            self.output.set_aabb(ServerAabb::Set(aabb), &mut self.scratch);
        }
    }

    pub(super) fn pad(&mut self, records: &mut Records<Array>, rules: Rules) -> Result<(), Error> {
        self.output.pad(records, rules.limit, &mut self.scratch)
    }

    /// Shows the records that the timeline has just been given. `indices` has the source index of
    /// each slot, or nothing if the records are in source order.
    pub(super) fn show_upload(
        &mut self,
        timeline: &mut Timeline<Array>,
        indices: &[u32],
        rules: Rules,
    ) -> Result<(), Error> {
        let Rules { bounds, facts, culling, .. } = rules;
        let count = timeline.current().map_or(0, |current| current.count);
        self.shown = Shown { count, bounds, facts, culling };
        let measured = timeline.aabb(rules.mesh);
        let aabb = self.claim(self.server_aabb(measured));
        let Some(current) = timeline.current() else { return Ok(()) };
        let mut frame = Frame::whole(&current.buffer, self.output.visible_for(count), aabb);
        frame.will_stream = timeline.is_interpolating() && self.may_stream(timeline);

        let can_reorder = timeline.keys().is_some() || !indices.is_empty();
        let needs_history =
            (can_reorder || self.motion.is_some()) && self.output.has_motion_vectors(&self.scratch);
        if !needs_history || self.capacity() < rules.old_capacity {
            self.motion = None;
        }
        if needs_history {
            let motion = self.motion.get_or_insert_default();
            let live = current.live(self.layout);
            frame.is_reordered = motion.follow(timeline.keys(), indices, count);
            motion.mark_sent(live);
            if frame.is_reordered || self.output.capacity() != rules.old_capacity {
                frame.last_frame = motion.last_frame(live, self.layout.stride());
            }
        }
        self.output.send(&frame, &mut self.scratch)?;
        if !can_reorder {
            self.motion = None;
        }
        self.output.refresh_rect();
        Ok(())
    }

    /// Sends what the coming frame needs. The `clock` is given while the timeline is interpolating.
    /// Returns a 2D resource whose rectangle is out of date.
    pub(super) fn show_frame(
        &mut self,
        timeline: &mut Timeline<Array>,
        clock: Option<Clock>,
    ) -> Option<Gd<MultiMesh>> {
        // After an error the frame stays as it was, and the next upload returns the same error.
        let mut has_new_aabb = self.follow_mesh(timeline).unwrap_or(false);
        if let Some(clock) = clock {
            let due = timeline.due(clock);
            has_new_aabb |= self.send(timeline, due).unwrap_or(false);
        }
        self.output.before_draw(&mut self.scratch);
        if let Some(motion) = &mut self.motion {
            motion.end_frame();
        }
        if has_new_aabb { self.output.canvas_resource() } else { None }
    }

    /// Gives up the MultiMesh. Returns false if the release must wait for the end of the frame.
    pub(super) fn release(
        &mut self,
        timeline: &mut Timeline<Array>,
        node: Option<&InstanceNode>,
        has_waited: bool,
    ) -> bool {
        let owns = self.is_owner();
        let release = decide(ReleaseFacts {
            owns,
            users: users(self.resource(), node),
            is_interpolating: timeline.is_interpolating(),
            is_quitting: is_quitting(),
            has_waited,
        });
        if release == Release::Wait {
            return false;
        }
        if owns {
            with_owners(|owners| owners.release(self.output.rid()));
        }
        // If sending or restoring runs out of memory, the MultiMesh keeps its spare slots and its
        // AABB.
        let due = timeline.finish();
        if release == Release::Restore {
            let _ = self.send(timeline, due);
            let _ = self.restore(node);
        } else if release == Release::FinishInterpolation && self.output.exists() {
            let _ = self.send(timeline, due);
        }
        true
    }

    fn restore(&mut self, node: Option<&InstanceNode>) -> Result<(), Error> {
        let Shown { count, bounds, culling, .. } = self.shown;
        let has_automatic_aabb = bounds == Bounds::Auto && culling != Culling::Property;
        restore(&mut self.output, count, has_automatic_aabb, &mut self.scratch)?;
        if self.resource().is_some_and(|multimesh| engine_should_interpolate(multimesh, node)) {
            self.output.let_the_engine_interpolate();
        }
        Ok(())
    }

    /// Becomes the owner of the contents, and returns the AABB to send with them.
    fn claim(&mut self, aabb: ServerAabb) -> ServerAabb {
        let rid = self.output.rid();
        let sets_aabb = matches!(aabb, ServerAabb::Set(_));
        let claim = with_owners(|owners| owners.claim(rid, &mut self.writer, sets_aabb));
        if claim.is_takeover {
            self.output.prepare_to_overwrite();
            self.motion = None;
        }
        if claim.should_warn && self.resource().is_some() {
            godot_warn!(
                "mmbuf: two uploaders take turns on one MultiMesh, so it shows only the later one's instances. If a scene is instanced twice, `Uploader::for_node` gives each node a MultiMesh of its own."
            );
        }
        if aabb == ServerAabb::Keep && claim.has_stale_aabb { ServerAabb::Restore } else { aabb }
    }

    fn mesh_to_measure(&self) -> Option<Aabb> {
        self.shown.culling.mesh_to_measure(self.resource().is_some())
    }

    fn server_aabb(&self, measured: Option<Aabb>) -> ServerAabb {
        match self.shown.culling.aabb(measured) {
            Some(aabb) => ServerAabb::Set(aabb),
            None if self.resource().is_some() => ServerAabb::Restore,
            None => ServerAabb::Keep,
        }
    }

    /// Keeps the AABB right when the mesh, its size or the `custom_aabb` changes between uploads.
    /// Returns whether the AABB has changed.
    fn follow_mesh(&mut self, timeline: &mut Timeline<Array>) -> Result<bool, Error> {
        if self.resource().is_none() {
            return Ok(false);
        }
        let facts = self.bounds_reader.read(self.output.rid(), self.output.resource());
        let culling = Culling::choose(self.shown.bounds, facts)?;
        let old = self.shown;
        self.shown = Shown { facts, culling, ..old };
        if facts.mesh_id != old.facts.mesh_id {
            self.output.follow_change(&mut self.scratch);
        }
        // Setting or clearing the property replaces the server's AABB.
        if culling == old.culling && facts.has_custom_aabb == old.facts.has_custom_aabb {
            return Ok(false);
        }
        let mut bounds = BoundsBuilder::new(self.mesh_to_measure());
        if timeline.current().is_none()
            && let Some(multimesh) = self.resource()
        {
            measure(read_back(multimesh, self.layout)?.as_slice(), self.layout, &mut bounds);
        }
        let measured = timeline.aabb(bounds.mesh).or(bounds.build());
        self.output.set_aabb(self.server_aabb(measured), &mut self.scratch);
        Ok(true)
    }

    /// Sends the frame that is due. Returns whether the AABB may have changed.
    fn send(&mut self, timeline: &mut Timeline<Array>, due: Due) -> Result<bool, Error> {
        if due == Due::Nothing {
            return Ok(false);
        }
        if !self.output.is_as_left() || self.output.check().is_err() {
            timeline.finish();
            return Ok(false);
        }
        let measured = timeline.aabb(self.mesh_to_measure());
        if let Due::Between(fraction) = due {
            let paths = self.send_between(timeline, fraction, measured)?;
            timeline.mark_shown(fraction, paths);
            return Ok(paths == Paths::Curved);
        }
        if let Some(current) = timeline.current() {
            self.send_whole(&current.buffer, measured)?;
        }
        Ok(true)
    }

    /// Sends the frame at `fraction`. `around_both` is the AABB of the timeline's two states.
    fn send_between(
        &mut self,
        timeline: &mut Timeline<Array>,
        fraction: f32,
        around_both: Option<Aabb>,
    ) -> Result<Paths, Error> {
        let layout = self.layout;
        let count = self.shown.count;
        let quality =
            self.quality.or_else(|| Some(self.resource()?.get_physics_interpolation_quality()));
        let slerp = quality == Some(PhysicsInterpolationQuality::HIGH);
        let mut curves = BoundsBuilder::new(self.mesh_to_measure());
        let mut paths = Paths::Straight;
        let mut write = |timeline: &Timeline<Array>, first: usize, out: &mut [f32]| {
            let Some(between) = timeline.between(fraction, slerp) else { return };
            let written = between.write(first, out);
            if written == Paths::Curved {
                measure(out, layout, &mut curves);
            }
            paths = paths.max(written);
        };
        let mut is_streamed = false;
        if self.may_stream(timeline) && self.motion.is_none() {
            let fill = |first, out: &mut [f32]| write(timeline, first, out);
            is_streamed = self.output.stream(count, &mut self.scratch, fill)?;
        }
        let mut whole = None;
        if !is_streamed {
            let mut array = timeline.take_buffer();
            array.try_resize(self.capacity() * layout.stride())?;
            let floats = array.as_mut_slice();
            write(timeline, 0, &mut floats[..count * layout.stride()]);
            if timeline.has_stand_ins() {
                hide_non_finite(&mut floats[..count * layout.stride()], layout, |_, _| {});
            }
            fill_spares(floats, layout, count);
            whole = Some(array);
        }
        let measured = around_both.into_iter().chain(curves.build()).reduce(Aabb::union);
        match whole {
            Some(array) => {
                self.send_whole(&array, measured)?;
                timeline.give_buffer(array);
            }
            // Lights draw their shadows again only if the AABB is set, even to the same value.
            None => self.output.set_aabb(self.server_aabb(measured), &mut self.scratch),
        }
        Ok(paths)
    }

    /// Streaming leaves no whole array. The engine needs one to compute its own bounds, and
    /// `hide_non_finite` needs one to find an instance's neighbours.
    fn may_stream(&self, timeline: &Timeline<Array>) -> bool {
        Output::gains_by_streaming(self.shown.count)
            && self.shown.culling != Culling::Engine
            && !timeline.has_stand_ins()
    }

    fn send_whole(&mut self, array: &Array, measured: Option<Aabb>) -> Result<(), Error> {
        let count = self.shown.count;
        let frame = Frame::whole(array, self.output.visible_for(count), self.server_aabb(measured));
        self.output.send(&frame, &mut self.scratch)?;
        if let Some(motion) = &mut self.motion {
            motion.mark_sent(&array.as_slice()[..count * self.layout.stride()]);
        }
        Ok(())
    }
}
