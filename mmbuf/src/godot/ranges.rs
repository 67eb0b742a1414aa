//! The visibility ranges of some nodes, and the eyes that distances are measured from.

use godot::builtin::Vector3;

use super::engine::affine::point;
use super::engine::views::Views;
use super::template::Template;
use crate::kernel::cull::Distances;
use crate::plan::bands::Boundaries;
use crate::plan::view::{Affine, Point};

#[derive(Default)]
pub(super) struct Ranges {
    pub(super) boundaries: Boundaries,
    viewpoint: Option<Point>,
    /// The eyes keep their last positions while there is no camera.
    eyes: Vec<Point>,
}

impl Ranges {
    /// Returns whether the viewpoint has changed. A point that is not finite counts as `None`.
    pub(super) fn set_viewpoint(&mut self, viewpoint: Option<Vector3>) -> bool {
        let old = self.viewpoint;
        self.viewpoint = viewpoint.filter(|at| at.is_finite()).map(point);
        self.viewpoint != old
    }

    pub(super) fn has_viewpoint(&self) -> bool {
        self.viewpoint.is_some()
    }

    /// Writes to `out` how the coming frame measures distances. With no `views`, the cameras are
    /// assumed not to have moved.
    pub(super) fn describe<'a>(
        &mut self,
        templates: impl Iterator<Item = &'a Template> + Clone,
        views: Option<&mut Views>,
        out: &mut Distances,
    ) {
        self.boundaries.set(templates.clone().map(Template::range));
        let mut placements = templates.filter_map(Template::placement);
        // New eyes go after the old ones, which are removed only if a new one is found.
        let old_eyes = self.eyes.len();
        if let Some(viewpoint) = self.viewpoint {
            self.eyes.push(viewpoint);
        } else if let Some(views) = views {
            for node in placements.clone().filter(|node| node.range.is_limited()) {
                for eye in views.eyes(&node) {
                    if !self.eyes[old_eyes..].contains(&eye) {
                        self.eyes.push(eye);
                    }
                }
            }
        }
        if self.eyes.len() > old_eyes {
            self.eyes.drain(..old_eyes);
        }
        let to_world = placements.next().map_or(Affine::IDENTITY, |node| node.to_world);
        self.boundaries.describe(&to_world, &self.eyes, out);
    }
}
