//! Decides which nodes draw each chunk, or each instance of a chunk that straddles a boundary.
//!
//! Each decision has a leeway: the distance that the eyes may travel before the decision may be
//! wrong. A frame revisits only the chunks whose leeway has run out.

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::Level;

use super::chunk::Chunk;
use super::policy::{LEAST_QUARTERED, RESERVE, TOLERANCE};
use crate::kernel::Scalar;
use crate::kernel::cull::{Distances, Moment, Route, band_at, cull};
use crate::kernel::spheres::{Spheres, WORD, find_spheres};
use crate::layout::vector::{dot, origin};
use crate::layout::{Aabb, Layout};
use crate::plan::stride::with_stride;

/// Everything that the levels depend on, other than the chunks.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct LevelInputs {
    pub(crate) distances: Distances,
    /// The bands of each node. A node with no range has `None`.
    pub(crate) bands: Vec<Option<Range<usize>>>,
    /// For each boundary, how far to either side of it the engine fades a node.
    pub(crate) fades: Vec<f32>,
}

/// How a chunk is drawn.
#[derive(Clone, Debug, Default, PartialEq)]
enum DrawMode {
    /// Not by any node that has a range, because there is no eye or the chunk is empty.
    #[default]
    Nowhere,
    /// All instances in this band.
    Whole(usize),
    /// By the nodes of all these bands, between which the engine fades.
    Fading(Range<usize>),
    /// Each instance in its own band.
    Split,
}

/// What one MultiMesh holds of a chunk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Share<'a> {
    Nothing,
    All,
    /// All instances, with the node's own visibility range, so that the engine fades them.
    Fading,
    Slots(&'a [u32]),
}

#[derive(Default)]
pub(crate) struct Detail {
    inputs: LevelInputs,
    routes: Vec<Route>,
    /// An upper bound on how much any instance's distance has changed, summed over all frames.
    travel: f64,
    /// The farthest that any instance has been from the origin of its space.
    reach: f32,
    /// For each chunk, the value of `travel` at which the chunk must be placed again.
    expiries: Vec<f64>,
    modes: Vec<DrawMode>,
    spheres: Vec<Spheres>,
    last_bands: Vec<[f32; WORD]>,
    lists: Vec<[Vec<u32>; 2]>,
    /// For each node, its slots of the chunk that was split last.
    quarters: Vec<[Vec<u32>; 4]>,
}

impl Detail {
    /// Advances to the coming frame, and calls `due` with each chunk that must be placed again.
    pub(crate) fn look(&mut self, inputs: &LevelInputs, mut due: impl FnMut(u32)) {
        if *inputs == self.inputs {
            return;
        }
        let (old, new) = (&self.inputs.distances, &inputs.distances);
        let has_same_rules = old.boundaries == new.boundaries
            && old.offsets.len() == new.offsets.len()
            && self.inputs.bands == inputs.bands
            && self.inputs.fades == inputs.fades;
        let eyes_moved = old
            .offsets
            .iter()
            .zip(&new.offsets)
            .map(|(a, b)| euclidean_distance(a, b))
            .fold(0., f32::max);
        let moved = eyes_moved
            + self.reach * euclidean_distance(old.basis.as_flattened(), new.basis.as_flattened());
        // A huge or non-finite jump is kept out of `travel`, which it would spoil for good.
        let is_due_anyway = !(has_same_rules && moved < 1e9);
        if !is_due_anyway {
            self.travel += f64::from(moved);
        }
        for (index, &expiry) in (0..).zip(&self.expiries) {
            if is_due_anyway || expiry <= self.travel {
                due(index);
            }
        }
        self.inputs.distances.copy_from(new);
        if !has_same_rules {
            self.inputs = inputs.clone();
            self.routes = Vec::from_iter(inputs.bands.iter().cloned().map(Route::everywhere));
            self.lists.resize_with(self.routes.len(), Default::default);
            self.quarters.resize_with(self.routes.len(), Default::default);
        }
    }

    /// Decides how a chunk is drawn. [`shares`](Self::shares) then gives each node's part.
    pub(crate) fn place(&mut self, index: usize, chunk: &mut Chunk, layout: Layout) {
        self.modes.resize(self.modes.len().max(index + 1), DrawMode::Nowhere);
        self.expiries.resize(self.modes.len(), f64::INFINITY);
        let distances = &self.inputs.distances;
        let (mode, leeway) = if distances.offsets.is_empty() || chunk.len() == 0 {
            (DrawMode::Nowhere, f32::INFINITY)
        } else {
            let Aabb { min, max } = chunk.aabb;
            let corner: [f32; 3] = from_fn(|axis| max[axis].max(-min[axis]));
            self.reach = self.reach.max(dot(corner, corner).sqrt());
            let mut range = DistanceRange::of(chunk.aabb, distances);
            if self.inputs.fades.iter().any(|&fade| fade > 0.) {
                range.radius = radius(chunk, layout, distances);
            }
            decide(&self.inputs, range, &self.modes[index])
        };
        if mode == DrawMode::Split {
            self.split(index, chunk, layout);
        }
        self.modes[index] = mode;
        self.expiries[index] = self.travel + f64::from(leeway.max(0.));
    }

    /// What a node draws of the chunk that was placed last, in up to four MultiMeshes.
    pub(crate) fn shares(&self, index: usize, node: usize) -> [Share<'_>; 4] {
        let whole = match (&self.modes[index], self.inputs.bands.get(node)) {
            (_, None | Some(None)) => Share::All,
            (DrawMode::Whole(band), Some(Some(bands))) if bands.contains(band) => Share::All,
            (DrawMode::Fading(near), Some(Some(bands)))
                if near.start < bands.end && bands.start < near.end =>
            {
                Share::Fading
            }
            (DrawMode::Split, _) => {
                let quarters = self.quarters[node].each_ref();
                return quarters.map(|slots| {
                    if slots.is_empty() { Share::Nothing } else { Share::Slots(slots) }
                });
            }
            _ => Share::Nothing,
        };
        [whole, Share::Nothing, Share::Nothing, Share::Nothing]
    }

    fn split(&mut self, index: usize, chunk: &mut Chunk, layout: Layout) {
        let distances = &self.inputs.distances;
        let words = chunk.len().div_ceil(WORD);
        self.spheres.resize(words, [[0.; WORD]; 4]);
        with_stride!(layout.stride(), N => {
            find_spheres(Level::new(), chunk.records.as_chunks::<N>().0, layout, &mut self.spheres);
        });
        // Only origins matter here. Zero the radii, so that an instance whose radius overflows is
        // still drawn.
        for (word, members) in self.spheres.iter_mut().zip(chunk.members.chunks(WORD)) {
            word[3][..members.len()].fill(0.);
        }
        let whole =
            if let DrawMode::Whole(band) = self.modes[index] { Some(band as u8) } else { None };
        self.last_bands.resize(if distances.has_margins() { words } else { 0 }, [0.; WORD]);
        for (band, member) in self.last_bands.as_flattened_mut().iter_mut().zip(&chunk.members) {
            *band = whole.or(member.band).map_or(f32::NAN, f32::from);
        }
        let moment = Moment { now: &self.spheres, before: None };
        cull(
            Level::new(),
            moment,
            (distances, &mut self.last_bands),
            &self.routes,
            &mut self.lists,
        );
        for (&band, member) in self.last_bands.as_flattened().iter().zip(&mut chunk.members) {
            member.band = Some(band as u8);
        }
        for ([slots, _], quarters) in self.lists.iter().zip(&mut self.quarters) {
            quarter(slots, &self.spheres, quarters);
        }
    }
}

/// Divides slots into quarters by their origins, along the two longest axes, unless the slots are
/// few. A single AABB around the camera would be drawn whole in every view and every shadow
/// cascade.
fn quarter(slots: &[u32], spheres: &[Spheres], out: &mut [Vec<u32>; 4]) {
    for quarter in &mut *out {
        quarter.clear();
    }
    if slots.len() < LEAST_QUARTERED {
        out[0].extend_from_slice(slots);
        return;
    }
    let origin =
        |slot: u32| from_fn(|axis| spheres[slot as usize / WORD][axis][slot as usize % WORD]);
    let points = slots.iter().map(|&slot| Aabb { min: origin(slot), max: origin(slot) });
    let Aabb { min, max } = points.fold(Aabb::EMPTY, Aabb::union);
    let mut axes = [0, 1, 2];
    axes.sort_by(|&a, &b| (max[b] - min[b]).total_cmp(&(max[a] - min[a])));
    for &slot in slots {
        let side = |axis: usize| usize::from(origin(slot)[axis] > min[axis] / 2. + max[axis] / 2.);
        out[side(axes[0]) * 2 + side(axes[1])].push(slot);
    }
}

/// The greatest distance in world space from the centre of the chunk's AABB to an instance's
/// origin.
fn radius(chunk: &Chunk, layout: Layout, distances: &Distances) -> f32 {
    let Aabb { min, max } = chunk.aabb;
    let square = |record: &[f32]| {
        let at = origin(record, layout.transform.rows());
        let offset = from_fn(|axis| at[axis] - (min[axis] / 2. + max[axis] / 2.));
        let offset = distances.basis.map(|row| dot(row, offset));
        dot(offset, offset)
    };
    chunk.records.chunks_exact(layout.stride()).map(square).fold(0., f32::max).sqrt()
}

fn euclidean_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()
}

/// How far the instances of a chunk are from their nearest eyes.
#[derive(Clone, Copy)]
struct DistanceRange {
    near: f32,
    far: f32,
    /// The greatest distance from the centre of the AABB to an origin. Only fading needs it.
    radius: f32,
}

impl DistanceRange {
    fn of(Aabb { min, max }: Aabb, distances: &Distances) -> Self {
        let middle = from_fn(|axis| min[axis] / 2. + max[axis] / 2.);
        let half = from_fn(|axis| max[axis] / 2. - min[axis] / 2.);
        let half = distances.basis.map(|row| dot(row.map(f32::abs), half));
        let length = |vector: [f32; 3]| dot(vector, vector).sqrt();
        let mut range = Self { near: f32::INFINITY, far: f32::INFINITY, radius: f32::INFINITY };
        for offset in &distances.offsets {
            let seen: [f32; 3] =
                from_fn(|axis| (dot(distances.basis[axis], middle) + offset[axis]).abs());
            range.near = range.near.min(length(from_fn(|axis| (seen[axis] - half[axis]).max(0.))));
            range.far = range.far.min(length(from_fn(|axis| seen[axis] + half[axis])));
        }
        range
    }

    /// How far the chunk is from being between the distances `low` and `high`.
    fn gap_to(self, [low, high]: [f32; 2]) -> f32 {
        (low - self.far).max(self.near - high).max(0.)
    }
}

/// Returns how to draw a chunk, and the leeway of that decision.
fn decide(inputs: &LevelInputs, range: DistanceRange, last: &DrawMode) -> (DrawMode, f32) {
    let (fading, fade_leeway) = fade(inputs, range);
    if let Some(bands) = fading {
        return (DrawMode::Fading(bands), fade_leeway);
    }
    let squares = &inputs.distances.boundaries;
    let boundary = |index: usize| squares.get(index).map(|squares| squares.map(f32::sqrt));
    let middle = range.near / 2. + range.far / 2.;
    let last_band = if let DrawMode::Whole(band) = *last { band as f32 } else { f32::NAN };
    let band = band_at(Scalar, middle * middle, last_band, squares) as usize;

    // The chunk stays whole until one of its ends is too far past a boundary, or its middle crosses
    // a boundary.
    let mut leeway = fade_leeway;
    let mut is_whole = true;
    let mut stay_within = |room: f32, gap_to_crossing: f32, at: f32| {
        let reserve = if *last == DrawMode::Whole(band) { 0. } else { RESERVE * TOLERANCE * at };
        is_whole &= room >= reserve;
        leeway = leeway.min(room).min(gap_to_crossing);
    };
    if let Some([inner, at, _]) = band.checked_sub(1).and_then(boundary) {
        let room = range.near - inner.min(at * (1. - TOLERANCE));
        stay_within(room, middle - inner, at);
    }
    if let Some([_, at, outer]) = boundary(band) {
        let room = outer.max(at * (1. + TOLERANCE)) - range.far;
        stay_within(room, outer - middle, at);
    }
    if is_whole {
        return (DrawMode::Whole(band), leeway);
    }
    let leeways = (0..squares.len()).filter_map(boundary).map(|[inner, at, outer]| {
        // A margin takes up some of the tolerance, or all of it.
        let spare = ((1. - RESERVE) * TOLERANCE * at - (outer - at)).max(0.02 * at);
        range.gap_to([inner, outer]) + spare
    });
    (DrawMode::Split, leeways.fold(fade_leeway, f32::min))
}

/// Returns the bands between which the engine should fade a chunk, and the leeway of that decision.
/// A chunk fades only if it is narrow and near a boundary that fades.
fn fade(inputs: &LevelInputs, range: DistanceRange) -> (Option<Range<usize>>, f32) {
    let boundaries = inputs.distances.boundaries.iter().map(|squares| squares[1].sqrt());
    let boundaries = boundaries.zip(inputs.fades.iter().copied());
    // The engine measures the distance to a chunk's centre, which suits only a narrow chunk.
    let is_narrow = |at: f32| range.radius <= TOLERANCE * at;
    if !boundaries.clone().any(|(at, fade)| fade > 0. && is_narrow(at)) {
        return (None, f32::INFINITY);
    }
    let mut near_bands: Option<Range<usize>> = None;
    let mut leeway = f32::INFINITY;
    let mut fades = false;
    let mut are_all_narrow = true;
    for (index, (at, fade)) in boundaries.enumerate() {
        let gap = range.gap_to([at - fade, at + fade]);
        let reserve = RESERVE * TOLERANCE * at;
        leeway = leeway.min(gap.max(reserve));
        if gap <= reserve {
            near_bands = Some(near_bands.map_or(index, |bands| bands.start)..index + 2);
            fades |= fade > 0.;
            are_all_narrow &= is_narrow(at);
        }
    }
    (near_bands.filter(|_| fades && are_all_narrow), leeway)
}
