//! The part of [`Chunks`](super::Chunks) that does not depend on the instance type.

use godot::builtin::{Rect2, Vector2, Vector3};
use godot::classes::MultiMesh;
use godot::obj::Gd;

use super::allowance::Allowance;
use super::level::{Level, Shared, Update};
use crate::error::Error;
use crate::godot::engine::frames::{Watcher, request_frame};
use crate::godot::engine::node::InstanceNode;
use crate::godot::engine::renderer::Renderer;
use crate::godot::engine::views::Views;
use crate::godot::ranges::Ranges;
use crate::godot::template::{Template, nearest_hit};
use crate::kernel::{BoundsBuilder, measure};
use crate::layout::{Aabb, Layout, TransformFormat};
use crate::plan::bands::most_at_once;
use crate::plan::bounds::{Bounds, BoundsFacts, Culling};
use crate::spatial::arena::Id;
use crate::spatial::detail::{Detail, LevelInputs};
use crate::spatial::partition::Partition;

pub(super) struct World {
    layout: Layout,
    pub(super) partition: Partition,
    bounds: Bounds,
    culling: Culling,
    /// Whether a ray has been cast. The partition's AABBs must then hold the nodes' meshes,
    /// whatever the bounds are.
    has_rays: bool,
    levels: Vec<Level>,
    /// The nodes that become levels at the next upload.
    added: Vec<InstanceNode>,
    ranges: Ranges,
    inputs: LevelInputs,
    detail: Detail,
    shared: Shared,
    allowance: Allowance,
    /// Why the last send failed. Each frame tries again.
    error: Option<Error>,
}

impl World {
    pub(super) fn new(layout: Layout) -> Self {
        Self {
            layout,
            partition: Partition::new(layout),
            bounds: Bounds::Auto,
            culling: Culling::Engine,
            has_rays: false,
            levels: Vec::new(),
            added: Vec::new(),
            ranges: Ranges::default(),
            inputs: LevelInputs::default(),
            detail: Detail::default(),
            shared: Shared::default(),
            allowance: Allowance::default(),
            error: None,
        }
    }

    pub(super) fn add_node(&mut self, node: InstanceNode) {
        self.added.push(node);
    }

    pub(super) fn set_viewpoint(&mut self, viewpoint: Option<Vector3>) {
        let has_changed = self.ranges.set_viewpoint(viewpoint);
        if has_changed && !self.levels.is_empty() {
            request_frame();
        }
    }

    fn nodes(&self) -> impl Iterator<Item = &InstanceNode> {
        self.levels.iter().map(|level| &level.template.node).chain(&self.added)
    }

    /// Checks the bounds and the nodes for an upload, and then applies them.
    pub(super) fn prepare(&mut self, bounds: Bounds) -> Result<(), Error> {
        bounds.validate()?;
        for (index, node) in self.nodes().enumerate() {
            node.check_template(index, self.layout.transform)?;
        }
        self.bounds = bounds;
        self.levels
            .extend(self.added.drain(..).map(|node| Level::new(Template::new(node, self.layout))));
        self.follow_nodes(None);
        // With a render thread, mmbuf cannot learn from a chunk in time that the engine wants
        // motion vectors, so the last frame's records are always kept.
        let Renderer { has_device, threaded, .. } = Renderer::get();
        self.partition.keeps_motion |=
            has_device && threaded && self.layout.transform == TransformFormat::Transform3d;
        Ok(())
    }

    /// Restyles the chunks to match the nodes, and queues the chunks whose levels may have changed.
    /// Returns whether any chunk must be sent.
    fn follow_nodes(&mut self, views: Option<&mut Views>) -> bool {
        let mut must_resend = false;
        // All levels share one AABB, so that a chunk is measured once and fades at one distance.
        let mut meshes = Aabb::default();
        for level in &mut self.levels {
            must_resend |= level.follow_node();
            if let Some(style) = &level.template.style {
                meshes = meshes.union(style.mesh_aabb);
            }
        }
        let facts = BoundsFacts { mesh: Some(meshes), ..BoundsFacts::default() };
        let culling = Culling::choose(self.bounds, facts).unwrap_or(self.culling);
        must_resend |= culling != self.culling;
        self.culling = culling;
        if must_resend {
            self.partition.resend();
        }
        let measured = culling.mesh_to_measure(false).unwrap_or_default();
        let mesh = if self.has_rays { measured.union(meshes) } else { measured };
        must_resend |= self.partition.set_mesh(mesh);

        self.find_outlook(views);
        self.detail.look(&self.inputs, |index| {
            must_resend = true;
            self.partition.send_later(index);
        });
        must_resend
    }

    fn find_outlook(&mut self, views: Option<&mut Views>) {
        let templates = self.levels.iter().map(|level| &level.template);
        let LevelInputs { distances, bands, fades } = &mut self.inputs;
        self.ranges.describe(templates.clone(), views, distances);
        bands.clear();
        bands.extend(templates.map(|template| self.ranges.boundaries.bands_of(template.range())));
        // The engine fades by its own camera, and by the centre of the AABB that it is given.
        let can_fade = Renderer::get().fades
            && !self.ranges.has_viewpoint()
            && matches!(self.culling, Culling::Measured { .. });
        fades.clear();
        fades.extend(self.ranges.boundaries.fades().map(|fade| if can_fade { fade } else { 0. }));
    }

    /// The AABB of the first node's mesh. From now on the partition holds every node's mesh.
    pub(super) fn mesh_for_rays(&mut self) -> Option<Aabb> {
        let valid = |node: &InstanceNode| node.mesh_aabb()?.validate().ok();
        let first = self.nodes().next().and_then(valid)?;
        let meshes = self.nodes().skip(1).filter_map(valid).fold(first, Aabb::union);
        self.has_rays = true;
        self.partition.set_mesh(self.partition.mesh().union(meshes));
        Some(first)
    }

    pub(super) fn send(&mut self) -> Result<(), Error> {
        self.error = self.send_chunks().err();
        self.error.map_or(Ok(()), Err)
    }

    fn send_chunks(&mut self) -> Result<(), Error> {
        self.allowance.set(self.partition.in_order().len() * most_at_once(&self.inputs.bands))?;
        let culling = self.culling;
        let layout = self.layout;
        let mesh = culling.mesh_to_measure(false);
        let is_measured = mesh == Some(self.partition.mesh());
        let mut result = Ok(());
        let mut may_be_recut = false;
        self.partition.send(|index, chunk| {
            self.detail.place(index, chunk, layout);
            let mut bounds = BoundsBuilder::new(mesh.filter(|_| !is_measured));
            measure(&chunk.records, layout, &mut bounds);
            let measured = if is_measured { Some(chunk.aabb) } else { bounds.build() };
            let update = Update {
                index,
                chunk,
                aabb: culling.aabb(measured).unwrap_or(chunk.aabb),
                culling,
            };
            let mut sent = Ok(());
            for (node, level) in self.levels.iter_mut().enumerate() {
                let shares = self.detail.shares(index, node);
                for (share_index, share) in shares.into_iter().enumerate() {
                    let share_sent = level.send(&update, share_index, share, &mut self.shared);
                    sent = sent.and(share_sent);
                }
            }
            may_be_recut |= chunk.unsent.is_reordered || !chunk.unsent.has_records();
            result = result.and(sent);
            sent.is_ok()
        });
        self.partition.keeps_motion |= self.shared.has_motion_vectors;
        if may_be_recut && layout.transform == TransformFormat::Transform2d {
            for level in &mut self.levels {
                level.set_draw_order(self.partition.in_order());
            }
        }
        result
    }

    pub(super) fn pick(
        &mut self,
        point: Vector2,
        is_alive: impl Fn(Id) -> bool,
    ) -> Option<(Id, f32)> {
        if !self.levels.is_empty() {
            self.mesh_for_rays();
        }
        let hits = self.levels.iter().filter_map(|level| {
            let pick_ray = level.template.pick_ray(point, self.bounds)?;
            let hit = self.partition.nearest(
                |aabb| pick_ray.enter(aabb),
                |index, chunk| {
                    let is_drawn = level.drawn(index)?;
                    pick_ray.cast(&chunk.records, |slot| {
                        is_drawn(slot) && is_alive(chunk.members[slot].id)
                    })
                },
            );
            Some((&level.template, hit?))
        });
        nearest_hit(hits)
    }

    pub(super) fn pick_rect(&mut self, rect: Rect2) -> Vec<Id> {
        let mut found = Vec::new();
        for level in &self.levels {
            let Some(pick_rect) = level.template.pick_rect(rect) else { continue };
            for index in self.partition.search(|aabb| pick_rect.may_touch(aabb)) {
                let Some(is_drawn) = level.drawn(index as usize) else { continue };
                let chunk = &self.partition.chunks[index as usize];
                let slots = pick_rect.slots(&chunk.records).filter(|&slot| is_drawn(slot));
                found.extend(slots.map(|slot| chunk.members[slot].id));
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

impl Watcher for World {
    fn before_draw(&mut self, views: &mut Views) -> Option<Gd<MultiMesh>> {
        if self.levels.is_empty() {
            return None;
        }
        let must_send = self.follow_nodes(Some(views));
        if must_send || self.error.is_some() {
            // The next upload tries again too, and returns the error.
            let _ = self.send();
        }
        for level in &mut self.levels {
            level.template.find_view(views, None);
            level.before_draw(&mut self.shared.scratch);
        }
        None
    }
}
