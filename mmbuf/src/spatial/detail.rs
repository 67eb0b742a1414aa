//! Which nodes draw each chunk, and each instance of a chunk that straddles a boundary.
//!
//! Every decision holds until the eyes have travelled some way, so a frame looks only at the chunks
//! whose way has run out.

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

/// What the levels depend on, beside the chunks.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Outlook {
    pub(crate) distances: Distances,
    /// The bands of each node. A node with no range has `None`.
    pub(crate) bands: Vec<Option<Range<usize>>>,
    /// For each boundary, how far to either side of it the engine fades a node.
    pub(crate) fades: Vec<f32>,
}

/// How a chunk is drawn.
#[derive(Clone, Debug, Default, PartialEq)]
enum Shown {
    /// There has been no eye.
    #[default]
    Nowhere,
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
    /// All, within the node's own visibility range.
    Fading,
    Slots(&'a [u32]),
}

#[derive(Default)]
pub(crate) struct Detail {
    outlook: Outlook,
    routes: Vec<Route>,
    /// The most that any instance's distance can have changed by, summed over all frames.
    travel: f64,
    /// How far any instance has been from the origin of its space.
    reach: f32,
    /// For each chunk, the travel at which it must be looked at again.
    expiries: Vec<f64>,
    shown: Vec<Shown>,
    spheres: Vec<Spheres>,
    last_bands: Vec<[f32; WORD]>,
    lists: Vec<[Vec<u32>; 2]>,
    /// For each node, its slots of the chunk that was split last.
    quarters: Vec<[Vec<u32>; 4]>,
}

impl Detail {
    /// Takes in the coming frame, and calls `due` with each chunk that must be placed again.
    pub(crate) fn look(&mut self, outlook: &Outlook, mut due: impl FnMut(u32)) {
        if *outlook == self.outlook {
            return;
        }
        let (old, new) = (&self.outlook.distances, &outlook.distances);
        let has_same_rules = old.boundaries == new.boundaries
            && old.offsets.len() == new.offsets.len()
            && (&self.outlook.bands, &self.outlook.fades) == (&outlook.bands, &outlook.fades);
        let eyes = old.offsets.iter().zip(&new.offsets).map(|(a, b)| gap(a, b)).fold(0., f32::max);
        let moved = eyes + self.reach * gap(old.basis.as_flattened(), new.basis.as_flattened());
        // A jump to infinity must not stay in the sum.
        let is_due_anyway = !(has_same_rules && moved < 1e9);
        if !is_due_anyway {
            self.travel += f64::from(moved);
        }
        for (index, &expiry) in (0..).zip(&self.expiries) {
            if is_due_anyway || expiry <= self.travel {
                due(index);
            }
        }
        self.outlook.distances.copy_from(new);
        if !has_same_rules {
            self.outlook = outlook.clone();
            self.routes = Vec::from_iter(outlook.bands.iter().cloned().map(Route::everywhere));
            self.lists.resize_with(self.routes.len(), Default::default);
            self.quarters.resize_with(self.routes.len(), Default::default);
        }
    }

    /// Decides how a chunk is drawn. [`shares`](Self::shares) then tells each node's part.
    pub(crate) fn place(&mut self, index: usize, chunk: &mut Chunk, layout: Layout) {
        self.shown.resize(self.shown.len().max(index + 1), Shown::Nowhere);
        self.expiries.resize(self.shown.len(), f64::INFINITY);
        let distances = &self.outlook.distances;
        let (shown, way) = if distances.offsets.is_empty() || chunk.len() == 0 {
            (Shown::Nowhere, f32::INFINITY)
        } else {
            let Aabb { min, max } = chunk.aabb;
            let corner: [f32; 3] = from_fn(|axis| max[axis].max(-min[axis]));
            self.reach = self.reach.max(dot(corner, corner).sqrt());
            let mut extent = Extent::of(chunk.aabb, distances);
            if self.outlook.fades.iter().any(|&fade| fade > 0.) {
                extent.radius = radius(chunk, layout, distances);
            }
            decide(&self.outlook, extent, &self.shown[index])
        };
        if shown == Shown::Split {
            self.split(index, chunk, layout);
        }
        self.shown[index] = shown;
        self.expiries[index] = self.travel + f64::from(way.max(0.));
    }

    /// What a node draws of the chunk that was placed last, in up to four MultiMeshes.
    pub(crate) fn shares(&self, index: usize, node: usize) -> [Share<'_>; 4] {
        let whole = match (&self.shown[index], self.outlook.bands.get(node)) {
            (_, None | Some(None)) => Share::All,
            (Shown::Whole(band), Some(Some(bands))) if bands.contains(band) => Share::All,
            (Shown::Fading(near), Some(Some(bands)))
                if near.start < bands.end && bands.start < near.end =>
            {
                Share::Fading
            }
            (Shown::Split, _) => {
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
        let (distances, words) = (&self.outlook.distances, chunk.len().div_ceil(WORD));
        self.spheres.resize(words, [[0.; WORD]; 4]);
        with_stride!(layout.stride(), N => {
            find_spheres(Level::new(), chunk.records.as_chunks::<N>().0, layout, &mut self.spheres);
        });
        // Only the origin matters here, even of an instance too large for a sphere.
        for (word, members) in self.spheres.iter_mut().zip(chunk.members.chunks(WORD)) {
            word[3][..members.len()].fill(0.);
        }
        let whole =
            if let Shown::Whole(band) = self.shown[index] { Some(band as u8) } else { None };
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

/// Shares slots out by their origins, across the two longest sides, unless they are few.
/// One AABB around the camera would be drawn whole in every view and every shadow cascade.
fn quarter(slots: &[u32], spheres: &[Spheres], out: &mut [Vec<u32>; 4]) {
    for quarter in &mut *out {
        quarter.clear();
    }
    if slots.len() < LEAST_QUARTERED {
        return out[0].extend_from_slice(slots);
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

/// The farthest that an origin is from the centre of the chunk's AABB, in the world.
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

fn gap(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()
}

/// How far the instances of a chunk are from their nearest eyes.
#[derive(Clone, Copy)]
struct Extent {
    near: f32,
    far: f32,
    /// How far the origins are from the centre of the AABB. Only fading needs it.
    radius: f32,
}

impl Extent {
    fn of(Aabb { min, max }: Aabb, distances: &Distances) -> Self {
        let middle = from_fn(|axis| min[axis] / 2. + max[axis] / 2.);
        let half = from_fn(|axis| max[axis] / 2. - min[axis] / 2.);
        let half = distances.basis.map(|row| dot(row.map(f32::abs), half));
        let length = |vector: [f32; 3]| dot(vector, vector).sqrt();
        let mut extent = Self { near: f32::INFINITY, far: f32::INFINITY, radius: f32::INFINITY };
        for offset in &distances.offsets {
            let seen: [f32; 3] =
                from_fn(|axis| (dot(distances.basis[axis], middle) + offset[axis]).abs());
            extent.near =
                extent.near.min(length(from_fn(|axis| (seen[axis] - half[axis]).max(0.))));
            extent.far = extent.far.min(length(from_fn(|axis| seen[axis] + half[axis])));
        }
        extent
    }

    /// How far the chunk is from a zone of distance.
    fn gap_to(self, [low, high]: [f32; 2]) -> f32 {
        (low - self.far).max(self.near - high).max(0.)
    }
}

/// How to draw a chunk, and how far the eyes may travel before that may be wrong.
fn decide(outlook: &Outlook, extent: Extent, last: &Shown) -> (Shown, f32) {
    let (fading, way_to_fade) = fade(outlook, extent);
    if let Some(bands) = fading {
        return (Shown::Fading(bands), way_to_fade);
    }
    let squares = &outlook.distances.boundaries;
    let boundary = |index: usize| squares.get(index).map(|squares| squares.map(f32::sqrt));
    let middle = extent.near / 2. + extent.far / 2.;
    let last_band = if let Shown::Whole(band) = *last { band as f32 } else { f32::NAN };
    let band = band_at(Scalar, middle * middle, last_band, squares) as usize;

    // The chunk stays whole until one of its ends is too far past a boundary, or its middle crosses.
    let (mut way, mut is_whole) = (way_to_fade, true);
    let below = band.checked_sub(1).and_then(boundary);
    let limits = [
        below.map(|[inner, at, _]| {
            (extent.near - inner.min(at * (1. - TOLERANCE)), middle - inner, at)
        }),
        boundary(band).map(|[_, at, outer]| {
            (outer.max(at * (1. + TOLERANCE)) - extent.far, outer - middle, at)
        }),
    ];
    for (room, way_to_cross, at) in limits.into_iter().flatten() {
        is_whole &= room >= if *last == Shown::Whole(band) { 0. } else { RESERVE * TOLERANCE * at };
        way = way.min(room).min(way_to_cross);
    }
    if is_whole {
        return (Shown::Whole(band), way);
    }
    let ways = (0..squares.len()).filter_map(boundary).map(|[inner, at, outer]| {
        // A margin takes up some of the tolerance, or all of it.
        let spare = ((1. - RESERVE) * TOLERANCE * at - (outer - at)).max(0.02 * at);
        extent.gap_to([inner, outer]) + spare
    });
    (Shown::Split, ways.fold(way_to_fade, f32::min))
}

/// The bands between which the engine should fade a narrow chunk, if it is near a boundary that
/// fades, and how far the eyes may travel before that changes.
fn fade(outlook: &Outlook, extent: Extent) -> (Option<Range<usize>>, f32) {
    let boundaries = outlook.distances.boundaries.iter().map(|squares| squares[1].sqrt());
    let boundaries = boundaries.zip(outlook.fades.iter().copied());
    // The engine judges a chunk by its centre.
    let is_narrow = |at: f32| extent.radius <= TOLERANCE * at;
    if !boundaries.clone().any(|(at, fade)| fade > 0. && is_narrow(at)) {
        return (None, f32::INFINITY);
    }
    let (mut near, mut way) = (None::<Range<usize>>, f32::INFINITY);
    let (mut fades, mut are_all_narrow) = (false, true);
    for (index, (at, fade)) in boundaries.enumerate() {
        let (gap, lead) = (extent.gap_to([at - fade, at + fade]), RESERVE * TOLERANCE * at);
        way = way.min(gap.max(lead));
        if gap <= lead {
            near = Some(near.map_or(index, |bands| bands.start)..index + 2);
            fades |= fade > 0.;
            are_all_narrow &= is_narrow(at);
        }
    }
    (near.filter(|_| fades && are_all_narrow), way)
}
