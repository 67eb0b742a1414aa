//! The part of a crowd that one node draws.

use std::array::from_fn;

use godot::builtin::{Rect2, Vector2};
use godot::classes::geometry_instance_3d::ShadowCastingSetting;

use super::pass::{Pass, Selection};
use crate::error::Error;
use crate::godot::engine::views::Views;
use crate::godot::extras::Extras;
use crate::godot::template::{Style, Template};
use crate::kernel::cull::Route;
use crate::layout::Aabb;
use crate::layout::vector::dot;
use crate::plan::bounds::{Bounds, BoundsFacts, Culling};
use crate::plan::population::Population;
use crate::plan::shading::separate_casters;

pub(super) struct Level {
    /// One pass of each `PassKind`. This field comes before `template`, so that the passes are
    /// freed before the mesh that they draw.
    passes: [Option<Pass>; 2],
    pub(super) template: Template,
    bounds: Bounds,
    culling: Culling,
    was_unculled: bool,
    /// Whether the pass of casters casts all shadows, and the seen pass casts none.
    casts_apart: bool,
}

/// Which of a level's two passes is meant.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PassKind {
    /// The instances that can be seen.
    Seen,
    /// The instances that are drawn only into shadows.
    Casters,
}

impl PassKind {
    const ALL: [Self; 2] = [Self::Seen, Self::Casters];

    fn shadows(self, casts_apart: bool) -> ShadowCastingSetting {
        match self {
            Self::Seen if casts_apart => ShadowCastingSetting::OFF,
            Self::Seen => ShadowCastingSetting::ON,
            Self::Casters => ShadowCastingSetting::SHADOWS_ONLY,
        }
    }
}

impl Level {
    pub(super) fn new(template: Template) -> Self {
        Self {
            passes: [None, None],
            template,
            bounds: Bounds::Auto,
            culling: Culling::Engine,
            was_unculled: false,
            casts_apart: false,
        }
    }

    fn seen_pass(&self) -> Option<&Pass> {
        self.passes[PassKind::Seen as usize].as_ref()
    }

    /// Reads the node again. Returns whether a change to the node needs the instances sent again.
    pub(super) fn follow_node(&mut self, bounds: Bounds) -> bool {
        let old = self.template.follow_node();
        let old_culling = self.culling;
        let mesh = self.template.style.as_ref().map(|style| style.mesh_aabb);
        self.bounds = bounds;
        self.culling = Culling::choose(bounds, BoundsFacts { mesh, ..BoundsFacts::default() })
            .unwrap_or(old_culling);
        let Some([old, new]) = self.template.with_same_mesh(&old) else {
            self.passes = [None, None];
            return mesh.is_some();
        };
        let has_new_look = old.look != new.look;
        for (pass, kind) in self.passes.iter().zip(PassKind::ALL) {
            if has_new_look && let Some(pass) = pass {
                let shadows = kind.shadows(self.casts_apart);
                let [old, new] = [old, new].map(|style| style.look.at_any_distance(shadows));
                pass.drawing().restyle(Some(&old), &new);
            }
        }
        let casting = |style: &Style| style.look.placement().map(|node| node.shadows);
        self.culling != old_culling || old.slerp != new.slerp || casting(old) != casting(new)
    }

    pub(super) fn slerp(&self) -> bool {
        self.template.style.as_ref().is_some_and(|style| style.slerp)
    }

    /// Fills `route` with where the node's instances matter in the coming frame. The caller sets
    /// the route's bands.
    pub(super) fn find_route(&mut self, views: &mut Views, culls: bool, route: &mut Route) {
        for volumes in &mut route.volumes {
            volumes.clear();
        }
        let is_visible = self.template.find_view(views, Some(&mut route.volumes));
        if !is_visible {
            return;
        }
        match self.culling {
            Culling::Measured { mesh, margin } if culls => {
                let farthest = [0, 1, 2].map(|axis| mesh.max[axis].max(-mesh.min[axis]));
                let extra = self.template.placement().map_or(0., |node| node.cull_margin);
                route.reach = dot(farthest, farthest).sqrt();
                // Both margins grow an AABB along every axis, which moves its corners √3 times as
                // far.
                route.margin = (margin + extra) * 3_f32.sqrt();
            }
            _ => route.volumes[0].hold_everything(),
        }
        // A frame that could not be culled says nothing of how many slots the next ones need.
        let is_unculled = route.volumes[0].holds_everything();
        if self.was_unculled && !is_unculled {
            for pass in self.passes.iter_mut().flatten() {
                pass.forget_capacity();
            }
        }
        self.was_unculled = is_unculled;
    }

    /// Decides which pass casts the shadows of the instances that are seen.
    pub(super) fn share_casters(&mut self, route: &Route, [seen, casters]: &mut [Vec<u32>; 2]) {
        let is_on =
            self.template.placement().is_some_and(|it| it.shadows == ShadowCastingSetting::ON);
        let knows_casters =
            !route.volumes[1].ends.is_empty() && !route.volumes[0].holds_everything();
        let was_apart = self.casts_apart;
        self.casts_apart =
            separate_casters(seen, casters, (is_on && knows_casters).then_some(was_apart));
        if self.casts_apart != was_apart
            && let Some(pass) = self.seen_pass()
            && let Some(style) = &self.template.style
        {
            let look = |is_apart| style.look.at_any_distance(PassKind::Seen.shadows(is_apart));
            pass.drawing().restyle(Some(&look(was_apart)), &look(self.casts_apart));
        }
    }

    /// Sends the instances of one pass.
    pub(super) fn send(
        &mut self,
        kind: PassKind,
        population: &mut Population,
        indices: &[u32],
        last_frame: Option<&[f32]>,
        extras: Option<&Extras>,
    ) -> Result<(), Error> {
        let pass = &mut self.passes[kind as usize];
        let is_needed = pass.is_some() || !indices.is_empty();
        let Some(style) = self.template.style.as_ref().filter(|_| is_needed) else { return Ok(()) };
        // A drawing takes an instance uniform as soon as it is made.
        if pass.is_none()
            && let Some(extras) = extras
        {
            extras.limit()?;
        }
        let pass = pass.get_or_insert_with(|| {
            let look = style.look.at_any_distance(kind.shadows(self.casts_apart));
            let extras = extras.map(Extras::for_own_drawing);
            Pass::new(style.mesh.get_rid(), &look, self.template.layout, extras)
        });
        let selection =
            Selection { indices, culling: self.culling, slerp: style.slerp, last_frame };
        pass.send(population, &selection, &self.template.node)?;
        if kind == PassKind::Seen {
            self.sort_as_a_whole(population);
        }
        Ok(())
    }

    /// Offsets the sorting depth of the seen pass to that of the whole crowd. The engine sorts
    /// transparent objects by their AABBs, and culling must not change that order. A node with a
    /// visibility range keeps its own depth, so that a near level is drawn over a far one.
    fn sort_as_a_whole(&self, population: &Population) -> Option<()> {
        let node = self.template.placement().filter(|node| !node.range.is_limited())?;
        let Culling::Measured { mesh, margin } = self.culling else { return None };
        let pass = self.seen_pass()?;
        let camera = self.template.camera()?;
        let origins = population.extent();
        let whole = Aabb {
            min: from_fn(|axis| origins.min[axis] + mesh.min[axis] - margin),
            max: from_fn(|axis| origins.max[axis] + mesh.max[axis] + margin),
        };
        let [sent, whole] =
            [pass.aabb, whole].map(|aabb| camera.sorting_depth(aabb, &node.to_world));
        let shift = Some((sent - whole) as f32).filter(|shift| shift.is_finite())?;
        pass.drawing().set_sorting_offset(node.sorting_offset + shift);
        Some(())
    }

    pub(super) fn send_extras(&mut self) {
        for pass in self.passes.iter_mut().flatten() {
            pass.send_extras(&self.template.node);
        }
    }

    pub(super) fn pick(&self, point: Vector2) -> Option<(u64, f64)> {
        let pass = self.seen_pass()?;
        let hit = self.template.pick_ray(point, self.bounds)?.cast(pass.records(), |_| true);
        hit.map(|(slot, distance)| (pass.ids()[slot], distance))
    }

    pub(super) fn pick_rect(&self, rect: Rect2, found: &mut Vec<u64>) {
        if let Some(pass) = self.seen_pass()
            && let Some(pick_rect) = self.template.pick_rect(rect)
        {
            found.extend(pick_rect.slots(pass.records()).map(|slot| pass.ids()[slot]));
        }
    }
}
