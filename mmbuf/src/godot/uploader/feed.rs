//! Joins the stages for an uploader: pack, `Timeline` and `Output`.
//!
//! Each upload has the same steps: `begin` makes the checks that need no records, the instances are
//! packed, and `accept` makes the last allocations that can fail. Up to there, nothing that is
//! drawn has changed. The records then join the timeline, and the display shows them.

use godot::classes::multi_mesh::PhysicsInterpolationQuality;
use godot::classes::{MultiMesh, ShaderMaterial};
use godot::init::is_editor_hint;
use godot::obj::{Gd, InstanceId};

use super::display::{Display, Rules};
use super::own_copy::OwnCopy;
use crate::error::Error;
use crate::godot::batch::Batch;
use crate::godot::engine::array::Array;
use crate::godot::engine::frames::{Watcher, request_frame};
use crate::godot::engine::node::InstanceNode;
use crate::godot::engine::tree::{clock, is_quitting, tree_interpolates};
use crate::godot::engine::views::Views;
use crate::godot::extras::Extras;
use crate::godot::output::target::Target;
use crate::instance::MultiMeshInstance;
use crate::layout::Layout;
use crate::order::Order;
use crate::pack::{Items, Source, drive};
use crate::plan::bounds::Bounds;
use crate::plan::interpolation::Lanes;
use crate::plan::packer::Packer;
use crate::plan::records::Records;
use crate::plan::storage::Limited;
use crate::plan::timeline::{Clock, Timeline};

/// What the user has set for the next upload.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub(super) bounds: Bounds,
    pub(super) order: Order,
}

pub(super) struct Feed {
    layout: Layout,
    /// This field comes before `display`, so that a preview is freed before the MultiMesh it draws.
    own_copy: Option<OwnCopy>,
    packer: Packer,
    timeline: Timeline<Array>,
    display: Display,
    extras: Option<Extras>,
}

impl Feed {
    pub(super) fn new(
        target: Target,
        layout: Layout,
        own_copy: Option<OwnCopy>,
        extras: Option<Extras>,
    ) -> Self {
        let node = own_copy.as_ref().and_then(|own| own.node().id()).map(InstanceId::to_i64);
        let display = Display::new(target, layout, node);
        let packer = Packer::default();
        let timeline = Timeline::new(layout);
        Self { layout, own_copy, packer, timeline, display, extras }
    }

    /// Sets up the node and its AABB ahead of the first upload, which returns any error in doing
    /// so.
    pub(super) fn attach(&mut self, bounds: Bounds) {
        if let Ok(rules) = self.begin(bounds) {
            self.display.prepare_first_frame(rules);
        }
    }

    pub(super) fn capacity(&self) -> usize {
        self.display.capacity()
    }

    pub(super) fn set_least_capacity(&mut self, slots: usize) {
        self.display.set_least_capacity(slots);
    }

    pub(super) fn set_quality(&mut self, quality: PhysicsInterpolationQuality) {
        self.display.set_quality(quality);
    }

    pub(super) fn add_material(&mut self, material: &Gd<ShaderMaterial>) {
        if let Some(extras) = &mut self.extras {
            extras.add_material(material);
        }
    }

    pub(super) fn set_interpolation_fraction(&mut self, fraction: Option<f32>) {
        let needs_frame = self.timeline.set_own_fraction(fraction);
        if needs_frame {
            request_frame();
        }
    }

    pub(super) fn snap(&mut self, key: u64) {
        self.timeline.snap(key);
    }

    pub(super) fn snap_all(&mut self) {
        self.timeline.snap_all();
    }

    pub(super) fn upload<I: MultiMeshInstance>(
        &mut self,
        source: impl Source<Item = I>,
        settings: Settings,
    ) -> Result<(), Error> {
        let rules = self.begin(settings.bounds)?;
        let mut records = self.pack(source, settings.order, rules)?;
        self.accept(&mut records, rules)?;
        self.timeline.push(records);
        self.show(rules)
    }

    pub(super) fn upload_pair<I: MultiMeshInstance>(
        &mut self,
        [current, previous]: [&[I]; 2],
        settings: Settings,
        lanes: Lanes,
    ) -> Result<(), Error> {
        let clock = self.clock();
        if !self.timeline.interpolates(clock) {
            return self.upload(current, settings);
        }
        let rules = self.begin(settings.bounds)?;
        let mut before = self.timeline.empty_records(rules.mesh);
        let sink = &mut Limited { storage: &mut before.buffer, limit: rules.limit };
        before.count = drive(previous, sink, &mut before.bounds, None)?;
        let mut records = self.pack(current, settings.order, rules)?;
        self.accept(&mut records, rules)?;
        self.timeline.push_pair([records, before], self.packer.indices(), lanes, clock);
        self.show(rules)
    }

    pub(super) fn upload_keyed<I: MultiMeshInstance>(
        &mut self,
        items: impl Iterator<Item = (u64, I)>,
        settings: Settings,
        lanes: Lanes,
    ) -> Result<(), Error> {
        let rules = self.begin(settings.bounds)?;
        let clock = self.clock();
        let mut records = self.timeline.empty_records(rules.mesh);
        let keys = self.timeline.begin_keys(clock);
        let items = Items::new(items.map(|(key, item)| {
            keys.push(key);
            item
        }));
        let Records { buffer, bounds, .. } = &mut records;
        let packed = self.packer.pack(items, settings.order, buffer, bounds, rules.limit);
        if packed.is_err() {
            // An endless iterator must not leave its keys behind.
            *keys = Vec::new();
        }
        records.count = packed?;
        self.timeline.link_keys()?;
        self.accept(&mut records, rules)?;
        self.timeline.push_keyed(records, self.packer.indices(), lanes, clock);
        self.show(rules)
    }

    pub(super) fn upload_batch<I: MultiMeshInstance>(
        &mut self,
        batch: &mut Batch<I>,
        settings: Settings,
    ) -> Result<(), Error> {
        let rules = self.begin(settings.bounds)?;
        batch.check(rules.limit)?;
        let mut records = self.timeline.empty_records(rules.mesh);
        let unused = batch.drain_into(&mut records, settings.order, &mut self.packer)?;
        if let Some(unused) = unused {
            self.timeline.give_buffer(unused);
        }
        self.accept(&mut records, rules)?;
        self.timeline.push(records);
        self.show(rules)?;
        batch.renew(self.display.capacity(), || self.timeline.take_buffer());
        Ok(())
    }

    fn begin(&mut self, bounds: Bounds) -> Result<Rules, Error> {
        self.follow_node()?;
        let mut rules = self.display.rules(bounds)?;
        if let Some(extras) = &mut self.extras {
            rules.limit = rules.limit.with_extras(extras.limit()?);
        }
        rules.limit.check(self.display.capacity())?;
        if self.timeline.has_history() && !self.display.is_owner() {
            self.timeline.forget_history();
        }
        Ok(rules)
    }

    fn pack<I: MultiMeshInstance>(
        &mut self,
        source: impl Source<Item = I>,
        order: Order,
        rules: Rules,
    ) -> Result<Records<Array>, Error> {
        let mut records = self.timeline.empty_records(rules.mesh);
        let Records { buffer, bounds, .. } = &mut records;
        records.count = self.packer.pack(source, order, buffer, bounds, rules.limit)?;
        Ok(records)
    }

    fn accept(&mut self, records: &mut Records<Array>, rules: Rules) -> Result<(), Error> {
        if rules.hides_non_finite {
            let words = self.extras.as_ref().map_or(0, Extras::words);
            records.hide_non_finite(self.layout, self.packer.extras_mut(), words);
        }
        self.display.pad(records, rules)?;
        if let Some(extras) = &mut self.extras {
            let drawing = self.own_copy.as_ref().and_then(OwnCopy::drawing);
            extras.set(drawing, self.packer.extras_mut(), records.count, self.display.capacity());
        }
        Ok(())
    }

    fn show(&mut self, rules: Rules) -> Result<(), Error> {
        self.display.show_upload(&mut self.timeline, self.packer.indices(), rules)?;
        if self.display.capacity() != rules.old_capacity {
            self.timeline.free_spare_memory();
        }
        if self.display.capacity() < rules.old_capacity {
            self.packer = Packer::default();
        }
        Ok(())
    }

    fn clock(&self) -> Clock {
        clock(match &self.own_copy {
            Some(own) => own.node().is_interpolated(),
            None => tree_interpolates(),
        })
    }

    /// Switches to a new copy if the node has been given another MultiMesh.
    fn follow_node(&mut self) -> Result<(), Error> {
        let Some(own) = &mut self.own_copy else { return Ok(()) };
        let Some(ours) = self.display.resource() else { return Ok(()) };
        own.node().check(self.layout.transform)?;
        if let Some(copy) = own.follow(ours) {
            self.display.release(&mut self.timeline, Some(own.node()), true);
            self.display.set_target(Target::resource(copy));
        }
        Ok(())
    }

    fn send_extras(&mut self) {
        if let Some(extras) = &mut self.extras {
            let drawing = self.own_copy.as_ref().and_then(OwnCopy::drawing);
            extras.send(drawing, self.display.resource());
        }
    }
}

impl Watcher for Feed {
    fn before_draw(&mut self, _views: &mut Views) -> Option<Gd<MultiMesh>> {
        if is_editor_hint() {
            let followed = self.follow_node();
            if followed.is_err()
                && let Some(own) = &mut self.own_copy
            {
                own.end_preview();
            }
        }
        if !self.display.is_owner() {
            self.timeline.forget_history();
            return None;
        }
        self.send_extras();
        let clock = self.timeline.is_interpolating().then(|| self.clock());
        let changed = self.display.show_frame(&mut self.timeline, clock);
        if self.timeline.follows_the_engine() {
            request_frame();
        }
        changed
    }

    fn release(&mut self, has_waited: bool) -> bool {
        let node = self.own_copy.as_ref().map(OwnCopy::node);
        // A node outside the tree may be half destroyed. It is known to be whole only if it is
        // still alive at the end of the frame.
        let is_whole = has_waited || !node.is_some_and(InstanceNode::is_outside_tree);
        let is_released = self.display.release(&mut self.timeline, node, has_waited);
        if is_whole {
            self.send_extras();
        }
        is_released && (is_whole || self.extras.is_none() || is_quitting())
    }
}
