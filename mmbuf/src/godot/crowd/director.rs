//! The part of a [`Crowd`](super::Crowd) that does not depend on the instance type.

use godot::builtin::{Rect2, Vector2, Vector3};
use godot::classes::MultiMesh;
use godot::obj::Gd;

use super::level::{Level, PassKind};
use crate::error::Error;
use crate::godot::engine::frames::{Watcher, request_frame};
use crate::godot::engine::node::InstanceNode;
use crate::godot::engine::renderer::Renderer;
use crate::godot::engine::tree::{cached_wants_motion_vectors, clock};
use crate::godot::engine::views::Views;
use crate::godot::extras::Extras;
use crate::godot::ranges::Ranges;
use crate::godot::template::{Template, nearest_hit};
use crate::kernel::cull::{Distances, Route, share_volumes};
use crate::layout::{Layout, TransformFormat};
use crate::order::Order;
use crate::plan::bounds::Bounds;
use crate::plan::crowd_motion::CrowdMotion;
use crate::plan::limit::Limit;
use crate::plan::population::Population;
use crate::plan::select::Select;
use crate::plan::timeline::Clock;

/// What takes effect with the next frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Settings {
    pub(super) order: Order,
    pub(super) culls: bool,
}

/// Everything that decides which instances a frame draws, apart from the instances themselves.
#[derive(Default, PartialEq)]
struct Criteria {
    routes: Vec<Route>,
    distances: Distances,
    order: Order,
}

pub(super) struct Director {
    layout: Layout,
    settings: Settings,
    bounds: Bounds,
    population: Population,
    levels: Vec<Level>,
    /// Each pass makes its own extras from these.
    extras: Option<Extras>,
    ranges: Ranges,
    criteria: Criteria,
    last_criteria: Criteria,
    /// For each level, the instances that can be seen and those that only cast shadows.
    lists: Vec<[Vec<u32>; 2]>,
    select: Select,
    sorted: Vec<u32>,
    motion: Option<Box<CrowdMotion>>,
    has_failed: bool,
    /// An error from just before a frame, which the next upload returns.
    error: Option<Error>,
}

impl Director {
    pub(super) fn new(layout: Layout, extras: Option<Extras>) -> Self {
        Self {
            layout,
            settings: Settings { order: Order::AsGiven, culls: true },
            bounds: Bounds::Auto,
            population: Population::new(layout),
            levels: Vec::new(),
            extras,
            ranges: Ranges::default(),
            criteria: Criteria::default(),
            last_criteria: Criteria::default(),
            lists: Vec::new(),
            select: Select::default(),
            sorted: Vec::new(),
            motion: None,
            has_failed: false,
            error: None,
        }
    }

    pub(super) fn add_node(&mut self, node: InstanceNode) {
        self.levels.push(Level::new(Template::new(node, self.layout)));
        self.lists.push(Default::default());
        self.redraw();
    }

    pub(super) fn population(&mut self) -> &mut Population {
        &mut self.population
    }

    pub(super) fn change_settings(&mut self, change: impl FnOnce(&mut Settings)) {
        let old = self.settings;
        change(&mut self.settings);
        if self.settings != old {
            self.redraw();
        }
    }

    pub(super) fn set_viewpoint(&mut self, viewpoint: Option<Vector3>) {
        let has_changed = self.ranges.set_viewpoint(viewpoint);
        if has_changed {
            self.redraw();
        }
    }

    /// Requests a frame if there are instances. A crowd that has had no upload may be on another
    /// thread, where it must not call the engine.
    pub(super) fn redraw(&self) {
        if self.population.len() > 0 {
            request_frame();
        }
    }

    /// The clock of the first node.
    pub(super) fn clock(&self) -> Clock {
        clock(self.levels[0].template.node.is_interpolated())
    }

    /// Makes every check that can refuse an upload, and then lets `upload` pack up to a limit.
    pub(super) fn upload(
        &mut self,
        bounds: Bounds,
        upload: impl FnOnce(&mut Population, Limit) -> Result<(), Error>,
    ) -> Result<(), Error> {
        bounds.validate()?;
        for (index, level) in self.levels.iter().enumerate() {
            level.template.node.check_template(index, self.layout.transform)?;
        }
        let mut limit = Limit::of(Renderer::get().stored_layout(self.layout));
        self.count_templates();
        if let Some(extras) = &self.extras {
            // The passes of a crowd that is drawn may hold the last instance uniforms themselves.
            let is_drawn = self.population.len() > 0;
            limit = limit.with_extras(if is_drawn {
                extras.most_instances()
            } else {
                extras.limit()?
            });
        }
        upload(&mut self.population, limit)?;
        self.bounds = bounds;
        request_frame();
        // Refusing the new instances would keep the ones that the frame failed with.
        self.error.take().map_or(Ok(()), Err)
    }

    /// A template draws nothing, but its material still takes an instance uniform.
    fn count_templates(&mut self) {
        if let Some(extras) = &mut self.extras {
            extras.set_other_objects(self.levels.len());
        }
    }

    pub(super) fn pick(&self, point: Vector2) -> Option<(u64, f32)> {
        nearest_hit(
            self.levels.iter().filter_map(|level| Some((&level.template, level.pick(point)?))),
        )
    }

    pub(super) fn pick_rect(&self, rect: Rect2) -> Vec<u64> {
        let mut found = Vec::new();
        for level in &self.levels {
            level.pick_rect(rect, &mut found);
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Reads the nodes and the views into the criteria. Returns whether a node has changed in a way
    /// that the criteria do not show.
    fn update_criteria(&mut self, views: &mut Views) -> bool {
        let mut must_send = false;
        for level in &mut self.levels {
            must_send |= level.follow_node(self.bounds);
        }
        let templates = self.levels.iter().map(|level| &level.template);
        self.ranges.describe(templates, Some(views), &mut self.criteria.distances);
        self.criteria.order = self.settings.order;
        self.criteria.routes.resize_with(self.levels.len(), Route::default);
        for (level, route) in self.levels.iter_mut().zip(&mut self.criteria.routes) {
            // Only the memory of the volumes is reused.
            let volumes = std::mem::take(&mut route.volumes);
            *route = Route { volumes, ..Route::default() };
            route.bands = self.ranges.boundaries.bands_of(level.template.range());
            level.find_route(views, self.settings.culls, route);
        }
        share_volumes(&mut self.criteria.routes);
        must_send
    }

    /// Selects the instances of each level, and sends them.
    fn select_and_send(&mut self) -> Result<(), Error> {
        let Criteria { routes, distances, order } = &self.criteria;
        let population = &mut self.population;
        let stride = self.layout.stride();
        population.select(distances, routes, &mut self.lists);
        for ((level, route), lists) in self.levels.iter_mut().zip(routes).zip(&mut self.lists) {
            level.share_casters(route, lists);
        }
        let has_motion_vectors = self.layout.transform == TransformFormat::Transform3d
            && Renderer::get().has_device
            && cached_wants_motion_vectors();
        if has_motion_vectors {
            let seen = self.lists.iter().map(|[seen, _]| seen);
            let motion = self.motion.get_or_insert_default();
            motion.follow(population, seen, self.levels[0].slerp(), stride);
        } else {
            self.motion = None;
        }
        let mut result = Ok(());
        for (level, [seen, casters]) in self.levels.iter_mut().zip(&self.lists) {
            let mut seen = seen;
            if *order != Order::AsGiven {
                self.select.sort(*order, seen.iter().map(|&index| population.origin(index)));
                self.sorted.clear();
                self.sorted.extend(self.select.indices.iter().map(|&place| seen[place as usize]));
                seen = &self.sorted;
            }
            let last_frame = self.motion.as_mut().map(|motion| motion.last_frame(seen, stride));
            let extras = self.extras.as_ref();
            let sent_seen = level.send(PassKind::Seen, population, seen, last_frame, extras);
            let sent_casters = level.send(PassKind::Casters, population, casters, None, extras);
            result = result.and(sent_seen).and(sent_casters);
        }
        result
    }
}

impl Watcher for Director {
    fn before_draw(&mut self, views: &mut Views) -> Option<Gd<MultiMesh>> {
        let first = &self.levels[0].template.node;
        let has_moved = self.population.advance(|| clock(first.is_interpolated()));
        let has_changed_node = self.update_criteria(views);
        self.count_templates();
        if has_moved || has_changed_node || self.has_failed || self.criteria != self.last_criteria {
            self.error = self.select_and_send().err();
            self.has_failed = self.error.is_some();
            std::mem::swap(&mut self.criteria, &mut self.last_criteria);
        }
        if self.extras.is_some() {
            for level in &mut self.levels {
                level.send_extras();
            }
        }
        if self.population.timeline().follows_the_engine() {
            request_frame();
        }
        None
    }
}
