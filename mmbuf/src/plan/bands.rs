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
}

impl VisibilityRange {
    pub(crate) fn is_limited(&self) -> bool {
        self.limits.iter().any(|&limit| limit > 0.)
    }
}

/// The distance and the margin of each boundary between two bands, from near to far.
#[derive(Default)]
pub(crate) struct Boundaries(Vec<[f32; 2]>);

impl Boundaries {
    /// Where ranges meet, the larger margin holds.
    pub(crate) fn set(&mut self, ranges: impl Iterator<Item = VisibilityRange>) {
        let ends = ranges
            .flat_map(|range| [0, 1].map(|end| [range.limits[end], range.margins[end].max(0.)]));
        self.0.clear();
        self.0.extend(ends.filter(|&[limit, _]| limit > 0.));
        self.0.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(b[1].total_cmp(&a[1])));
        self.0.dedup_by_key(|boundary| boundary[0]);
    }

    /// The bands of a range, unless that has no limit.
    pub(crate) fn bands_of(&self, range: VisibilityRange) -> Option<Range<usize>> {
        let after = |limit: f32| self.0.iter().filter(|boundary| boundary[0] <= limit).count();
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
        for &[limit, margin] in &self.0 {
            out.boundaries
                .push([(limit - margin).max(0.), limit, limit + margin].map(|at| at * at));
        }
        if !self.0.is_empty() {
            out.offsets.extend(eyes.iter().map(|&eye| narrow(difference(to_world.origin, eye))));
        }
    }
}
