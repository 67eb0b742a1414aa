//! Divides distance into bands, at the limits of the nodes' visibility ranges.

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

/// The distance at which two bands meet.
#[derive(Clone, Copy)]
struct Boundary {
    distance: f32,
    margin: f32,
    fade: f32,
}

/// The boundaries of all nodes, from near to far.
#[derive(Default)]
pub(crate) struct Boundaries(Vec<Boundary>);

impl Boundaries {
    /// Takes a boundary from each limit of each range. Where two ranges share a limit, the larger
    /// margin and the larger fade apply.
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

    /// The bands that a range covers, or `None` if the range has no limit.
    pub(crate) fn bands_of(&self, range: VisibilityRange) -> Option<Range<usize>> {
        let after =
            |limit: f32| self.0.iter().filter(|boundary| boundary.distance <= limit).count();
        let [begin, end] = range.limits;
        let end = if end > 0. { after(end) } else { self.0.len() + 1 };
        range.is_limited().then_some(after(begin)..end)
    }

    /// Fills `out` with what culling needs to find each instance's band. `eyes` are in world space,
    /// and `to_world` transforms the instances to world space.
    pub(crate) fn describe(&self, to_world: &Affine, eyes: &[Point], out: &mut Distances) {
        let to_f32 = |point: Point| point.map(|entry| entry as f32);
        out.boundaries.clear();
        out.offsets.clear();
        out.basis = to_world.rows.map(to_f32);
        for &Boundary { distance: limit, margin, .. } in &self.0 {
            out.boundaries
                .push([(limit - margin).max(0.), limit, limit + margin].map(|at| at * at));
        }
        if !self.0.is_empty() {
            out.offsets.extend(eyes.iter().map(|&eye| to_f32(difference(to_world.origin, eye))));
        }
    }
}

/// The most nodes that can draw one instance at once. `nodes` has the bands of each node, or `None`
/// for a node with no range.
pub(crate) fn most_at_once(nodes: &[Option<Range<usize>>]) -> usize {
    let nodes_at = |band: usize| {
        nodes.iter().filter(|bands| bands.as_ref().is_none_or(|it| it.contains(&band))).count()
    };
    nodes
        .iter()
        .map(|bands| nodes_at(bands.as_ref().map_or(0, |bands| bands.start)))
        .max()
        .unwrap_or(0)
}
