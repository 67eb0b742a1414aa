//! Tests instances against views and distances. An instance is a sphere around its origin.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::math::Math;
use super::prefetch::prefetch_after;
use super::spheres::{Spheres, WORD, load, store};
use crate::layout::vector::dot;

/// A unit normal that points inwards, and the distance of the origin from the plane along it.
pub(crate) type Plane = [f32; 4];

/// Convex volumes. One that has no plane holds everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Volumes {
    pub(crate) planes: Vec<Plane>,
    /// Where each volume's planes end.
    pub(crate) ends: Vec<usize>,
}

/// Which instances one node draws.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Route {
    /// `None` if the node has no range.
    pub(crate) bands: Option<Range<usize>>,
    /// An instance's radius is this times its stretch, plus the margin.
    pub(crate) reach: f32,
    pub(crate) margin: f32,
    /// Where instances can be seen, and where they can cast a shadow into what is seen.
    pub(crate) volumes: [Volumes; 2],
    /// Whether each set of volumes equals that of the route before, whose test is then reused.
    pub(crate) shares_volumes: [bool; 2],
}

impl Route {
    /// A route that culls nothing.
    pub(crate) fn everywhere(bands: Option<Range<usize>>) -> Self {
        let everything = Volumes { planes: Vec::new(), ends: vec![0] };
        Self { bands, volumes: [everything, Volumes::default()], ..Self::default() }
    }
}

/// Notes which volumes each route shares with the one before it.
pub(crate) fn share_volumes(routes: &mut [Route]) {
    for index in 1..routes.len() {
        let is_shared =
            |kind: usize| routes[index].volumes[kind] == routes[index - 1].volumes[kind];
        routes[index].shares_volumes = [0, 1].map(is_shared);
    }
}

/// What puts an instance into a band of distance. The bands are numbered from 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Distances {
    /// The rows of the basis that takes the instances to the world.
    pub(crate) basis: [[f32; 3]; 3],
    /// The origin of the instances' space, as seen from each eye.
    pub(crate) offsets: Vec<[f32; 3]>,
    /// Three squared distances for each boundary: that for an instance that was beyond the boundary,
    /// that for a new instance, and that for an instance that was within the boundary.
    pub(crate) boundaries: Vec<[f32; 3]>,
}

impl Distances {
    pub(crate) fn has_margins(&self) -> bool {
        self.boundaries.iter().any(|[beyond, _, within]| beyond != within)
    }

    /// Like `clone_from`, whose derive would allocate.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.basis = other.basis;
        self.offsets.clone_from(&other.offsets);
        self.boundaries.clone_from(&other.boundaries);
    }
}

/// Instances at one moment.
#[derive(Clone, Copy)]
pub(crate) struct Moment<'a> {
    pub(crate) now: &'a [Spheres],
    /// Each instance's previous sphere, and how much of the way back to it the instance is.
    pub(crate) before: Option<(&'a [Spheres], f32)>,
}

/// Lists the instances that each route has in each of its two sets of volumes.
///
/// `bands` has each instance's last band, or NaN, and gets its new one. It is empty where
/// instances have no history.
pub(crate) fn cull(
    level: Level,
    moment: Moment<'_>,
    (distances, bands): (&Distances, &mut [[f32; WORD]]),
    routes: &[Route],
    lists: &mut [[Vec<u32>; 2]],
) {
    for list in lists.as_flattened_mut() {
        list.clear();
    }
    dispatch!(level, simd => cull_on(simd, moment, distances, bands, routes, lists));
}

#[inline(always)]
fn cull_on<M: Math>(
    math: M,
    moment: Moment<'_>,
    distances: &Distances,
    last_bands: &mut [[f32; WORD]],
    routes: &[Route],
    lists: &mut [[Vec<u32>; 2]],
) {
    let mut moved: Spheres = [[0.; WORD]; 4];
    // The squared distance of each instance, or its band where that has hysteresis.
    let mut places = [f32::NAN; WORD];
    let mut depths = [[0.; WORD]; 2];
    let has_history = !last_bands.is_empty();
    let has_bands = !distances.boundaries.is_empty() && !distances.offsets.is_empty();
    for (index, mut spheres) in moment.now.iter().enumerate() {
        prefetch_spheres(spheres);
        let finite = bits_below(math, &spheres[3], f32::INFINITY);
        if let Some((before, weight)) = moment.before {
            prefetch_spheres(&before[index]);
            interpolate(math, &before[index], spheres, weight, &mut moved);
            spheres = &moved;
        }
        if has_bands {
            find_squares(math, spheres, distances, &mut places);
            if has_history {
                for at in (0..WORD).step_by(M::WIDTH) {
                    let square = load(math, &places, at);
                    let last = load(math, &last_bands[index], at);
                    let band = band_at(math, square, last, &distances.boundaries);
                    store(math, band, &mut places, at);
                }
                last_bands[index] = places;
            }
        }
        let mut is_known = [false; 2];
        for (route, lists) in routes.iter().zip(&mut *lists) {
            let mut routed = finite;
            if let Some(bands) = &route.bands {
                let start_of = |band: usize| match distances.boundaries.get(band - 1) {
                    _ if has_history => band as f32,
                    Some(&[_, square, _]) => square,
                    None => f32::INFINITY,
                };
                routed &= bits_below(math, &places, start_of(bands.end));
                if bands.start > 0 {
                    routed &= !bits_below(math, &places, start_of(bands.start));
                }
            }
            for kind in 0..2 {
                is_known[kind] &= route.shares_volumes[kind];
                if routed == 0 || route.volumes[kind].ends.is_empty() {
                    continue;
                }
                if !is_known[kind] {
                    find_depths(math, spheres, &route.volumes[kind], &mut depths[kind]);
                    is_known[kind] = true;
                }
                let outside = bits_outside(math, spheres, &depths[kind], route);
                push_bits(routed & !outside, (index * WORD) as u32, &mut lists[kind]);
            }
        }
    }
}

/// Prefetches the spheres that are two words ahead.
#[inline(always)]
fn prefetch_spheres(spheres: &Spheres) {
    for part in spheres {
        prefetch_after(part, 2 * spheres.len());
    }
}

#[inline(always)]
fn push_bits(mut bits: u64, first: u32, list: &mut Vec<u32>) {
    list.extend((0..bits.count_ones()).map(|_| {
        let bit = bits.trailing_zeros();
        bits &= bits - 1;
        first + bit
    }));
}

#[inline(always)]
fn bits_below<M: Math>(math: M, floats: &[f32; WORD], limit: f32) -> u64 {
    let mut bits = 0;
    for at in (0..WORD).step_by(M::WIDTH) {
        bits |= math.bits(math.less(load(math, floats, at), math.splat(limit))) << at;
    }
    bits
}

/// Interpolates spheres. The origin is the one that interpolating the records gives. The stretch is
/// the larger of the two, since no basis on the way stretches more than that.
#[inline(always)]
fn interpolate<M: Math>(math: M, before: &Spheres, now: &Spheres, weight: f32, out: &mut Spheres) {
    for at in (0..WORD).step_by(M::WIDTH) {
        let moves = math.less(load(math, &before[3], at), math.splat(f32::INFINITY));
        for part in 0..4 {
            let (old, new) = (load(math, &before[part], at), load(math, &now[part], at));
            let between = if part < 3 { new + (old - new) * weight } else { math.max(old, new) };
            store(math, math.select(moves, between, new), &mut out[part], at);
        }
    }
}

/// The squared distance of each origin from the nearest eye, in the world.
#[inline(always)]
fn find_squares<M: Math>(math: M, spheres: &Spheres, distances: &Distances, out: &mut [f32; WORD]) {
    let [x, y, z] = distances.basis;
    let is_only_scaled = [x[1], x[2], y[0], y[2], z[0], z[1]] == [0.; 6];
    // Even an instance whose square overflows is in the last band.
    *out = [f32::MAX; WORD];
    for offset in &distances.offsets {
        for at in (0..WORD).step_by(M::WIDTH) {
            let mut seen = [math.splat(0.); 3];
            for axis in 0..3 {
                let row = distances.basis[axis];
                seen[axis] = if is_only_scaled {
                    load(math, &spheres[axis], at) * row[axis] + offset[axis]
                } else {
                    height(math, spheres, at, [row[0], row[1], row[2], offset[axis]])
                };
            }
            store(math, math.min(load(math, out, at), dot(seen, seen)), out, at);
        }
    }
}

/// The band at a squared distance, for an instance whose `last` band was this one or NaN.
#[inline(always)]
pub(crate) fn band_at<M: Math>(math: M, square: M::F, last: M::F, boundaries: &[[f32; 3]]) -> M::F {
    let mut band = math.splat(0.);
    // Half way between the bands on either side of the boundary.
    let mut middle = math.splat(0.5);
    for &[beyond, new, within] in boundaries {
        let boundary = math.select(math.less(middle, last), math.splat(beyond), math.splat(new));
        let boundary = math.select(math.less(last, middle), math.splat(within), boundary);
        band = math.select(math.less(square, boundary), band, band + 1.);
        middle = middle + 1.;
    }
    band
}

/// How far the origins are above a plane.
#[inline(always)]
fn height<M: Math>(math: M, [x, y, z, _]: &Spheres, at: usize, plane: Plane) -> M::F {
    let (x, y, z) = (load(math, x, at), load(math, y, at), load(math, z, at));
    (x * plane[0] + y * plane[1]) + (z * plane[2] + plane[3])
}

/// The greatest depth of each origin inside any of the volumes. It is negative outside all of them.
#[inline(always)]
fn find_depths<M: Math>(math: M, spheres: &Spheres, volumes: &Volumes, out: &mut [f32; WORD]) {
    // This many vectors share the loads of each plane.
    const VECTORS: usize = 2;
    *out = [f32::NEG_INFINITY; WORD];
    let mut start = 0;
    for &end in &volumes.ends {
        for first in (0..WORD).step_by(VECTORS * M::WIDTH) {
            let mut depths = [math.splat(f32::INFINITY); VECTORS];
            for &plane in &volumes.planes[start..end] {
                for vector in 0..VECTORS {
                    let height = height(math, spheres, first + vector * M::WIDTH, plane);
                    depths[vector] = math.min(depths[vector], height);
                }
            }
            for vector in 0..VECTORS {
                let at = first + vector * M::WIDTH;
                store(math, math.max(load(math, out, at), depths[vector]), out, at);
            }
        }
        start = end;
    }
}

/// The instances whose sphere does not reach into a volume.
#[inline(always)]
fn bits_outside<M: Math>(math: M, spheres: &Spheres, depths: &[f32; WORD], route: &Route) -> u64 {
    let mut bits = 0;
    for at in (0..WORD).step_by(M::WIDTH) {
        let reach = load(math, depths, at) + load(math, &spheres[3], at) * route.reach;
        bits |= math.bits(math.less(reach, math.splat(-route.margin))) << at;
    }
    bits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::levels;
    use crate::kernel::spheres::find_spheres;
    use crate::layout::{Layout, TransformFormat};

    #[test]
    fn every_level_lists_the_instances_behind_a_plane_by_their_index() {
        for transform in [TransformFormat::Transform2d, TransformFormat::Transform3d] {
            let layout = Layout { transform, color: None, custom: None };
            let rng = &mut fastrand::Rng::with_seed(1);
            let instances = Vec::from_iter((0..150).map(|_| [rng.f32() * 20., rng.f32() * 3.]));
            let mut records = vec![[0.; 12]; instances.len()];
            for (record, [x, scale]) in records.iter_mut().zip(&instances) {
                record[3] = *x;
                record[5] = *scale;
            }
            let reaches = |&index: &u32| instances[index as usize].iter().sum::<f32>() >= 12.;
            let expected = Vec::from_iter((0..150).filter(reaches));
            let seen = Volumes { planes: vec![[1., 0., 0., -12.]], ends: vec![1] };
            let routes =
                [Route { reach: 1., volumes: [seen, Volumes::default()], ..Route::default() }];
            for level in levels() {
                let (mut spheres, mut lists) = ([[[0.; WORD]; 4]; 3], [Default::default()]);
                find_spheres(level, &records, layout, &mut spheres);
                let moment = Moment { now: &spheres, before: None };
                cull(level, moment, (&Distances::default(), &mut []), &routes, &mut lists);
                assert_eq!(lists, [[expected.clone(), vec![]]], "{level:?}");
            }
        }
    }
}
