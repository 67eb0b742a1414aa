//! Cuts distance into bands at the ends of the nodes' visibility ranges.

use std::ops::Range;

use crate::kernel::cull::Distances;
use crate::plan::view::{Affine, Point, difference};

/// A node's visibility range, in which zero means no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct VisibilityRange {
    pub(crate) limits: [f32; 2],
    /// The hysteresis at each limit.
    pub(crate) margins: [f32; 2],
    /// How far to either side of each limit the node fades.
    pub(crate) fades: [f32; 2],
}

impl VisibilityRange {
    pub(crate) fn is_limited(&self) -> bool {
        self.limits.iter().any(|&limit| limit > 0.)
    }
}

/// Where two bands meet.
#[derive(Clone, Copy)]
struct Boundary {
    distance: f32,
    margin: f32,
    fade: f32,
}

/// From near to far.
#[derive(Default)]
pub(crate) struct Boundaries(Vec<Boundary>);

impl Boundaries {
    /// Where ranges meet, the larger margin holds.
    pub(crate) fn set(&mut self, ranges: impl Iterator<Item = VisibilityRange>) {
        let ends = ranges.flat_map(|VisibilityRange { limits, margins, fades }| {
            [0, 1].map(|end| Boundary {
                distance: limits[end],
                margin: margins[end].max(0.),
                fade: fades[end].max(0.),
            })
        });
        self.0.clear();
        self.0.extend(ends.filter(|boundary| boundary.distance > 0.));
        self.0.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance));
        self.0.dedup_by(|next, kept| {
            if next.distance == kept.distance {
                kept.margin = kept.margin.max(next.margin);
                kept.fade = kept.fade.max(next.fade);
            }
            next.distance == kept.distance
        });
    }

    pub(crate) fn fades(&self) -> impl Iterator<Item = f32> {
        self.0.iter().map(|boundary| boundary.fade)
    }

    /// The bands of a range, unless that has no limit.
    pub(crate) fn bands_of(&self, range: VisibilityRange) -> Option<Range<usize>> {
        let after =
            |limit: f32| self.0.iter().filter(|boundary| boundary.distance <= limit).count();
        let [begin, end] = range.limits;
        let end = if end > 0. { after(end) } else { self.0.len() + 1 };
        range.is_limited().then_some(after(begin)..end)
    }

    /// Describes the distances from these eyes to instances that `to_world` takes to the world.
    pub(crate) fn describe(&self, to_world: &Affine, eyes: &[Point], out: &mut Distances) {
        let narrow = |point: Point| point.map(|entry| entry as f32);
        out.boundaries.clear();
        out.offsets.clear();
        out.basis = to_world.rows.map(narrow);
        for &Boundary { distance: limit, margin, .. } in &self.0 {
            out.boundaries
                .push([(limit - margin).max(0.), limit, limit + margin].map(|at| at * at));
        }
        if !self.0.is_empty() {
            out.offsets.extend(eyes.iter().map(|&eye| narrow(difference(to_world.origin, eye))));
        }
    }
}

/// The most nodes that draw one instance, given the bands of each that has a range.
pub(crate) fn most_at_once(nodes: &[Option<Range<usize>>]) -> usize {
    let at = |band: usize| {
        nodes.iter().filter(|bands| bands.as_ref().is_none_or(|it| it.contains(&band))).count()
    };
    nodes.iter().map(|bands| at(bands.as_ref().map_or(0, |bands| bands.start))).max().unwrap_or(0)
}
