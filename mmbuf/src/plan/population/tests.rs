//! Tests random crowds, cameras and suns with no engine. Each instance is judged by its corners.

use std::array::from_fn;

use fastrand::Rng;

use super::Population;
use crate::kernel::cull::{Distances, Route, share_volumes};
use crate::layout::vector::{axes, dot, origin};
use crate::plan::bands::{Boundaries, VisibilityRange};
use crate::plan::interpolation::lanes_of;
use crate::plan::limit::Limit;
use crate::plan::pick::{PickRay, PickRect, Shape};
use crate::plan::timeline::Clock;
use crate::plan::view::{Affine, Camera, Lens, Point, Sun, difference, length};
use crate::{Aabb, MultiMeshInstance, as_floats};

#[derive(MultiMeshInstance, Clone, Copy)]
#[mmbuf(crate = crate)]
struct Unit {
    #[transform3d(position)]
    position: [f32; 3],
    #[transform3d(euler)]
    rotation: [f32; 3],
    #[transform3d(scale)]
    scale: [f32; 3],
    #[extra]
    key: u32,
}

const LIMIT: Limit = Limit::of(Unit::LAYOUT);
const STRIDE: usize = Unit::STRIDE;

fn unit(rng: &mut Rng, key: u32) -> Unit {
    let mut vector = |reach: f32| from_fn(|_| (rng.f32() * 2. - 1.) * reach);
    let mut unit = Unit { position: vector(60.), rotation: vector(4.), scale: vector(3.), key };
    if rng.u8(..40) == 0 {
        [&mut unit.position, &mut unit.scale][rng.usize(..2)][rng.usize(..3)] = f32::NAN;
    }
    unit
}

fn affine(record: &[f32]) -> Affine {
    let columns = axes(record, 3);
    Affine {
        rows: from_fn(|row| columns.map(|axis| axis[row].into())),
        origin: origin(record, 3).map(f64::from),
    }
}

fn random_affine(rng: &mut Rng, scale: [f32; 3]) -> Affine {
    let position = from_fn(|_| rng.f32() * 40. - 20.);
    affine(as_floats(&[Unit { position, scale, ..unit(rng, 0) }.pack()]))
}

fn random_camera(rng: &mut Rng) -> Camera {
    let is_orthogonal = rng.bool();
    let mut side = || (0.1 + rng.f64()) * if is_orthogonal { 20. } else { 1. };
    let (low, high) = ([-side(), -side()], [side(), side()]);
    let lens = Lens { is_orthogonal, low, high, near: 0.05, far: 20. + rng.f64() * 60. };
    Camera { to_world: random_affine(rng, [1.; 3]), lens }
}

/// Whether a point of the world is in the picture, after moving it by up to `back` times 300.
fn is_seen(camera: &Camera, point: Point, back: Point) -> bool {
    let to_camera = camera.to_world.inverse().unwrap();
    (0..if back == [0.; 3] { 1 } else { 75 }).any(|step| {
        let moved = from_fn(|axis| point[axis] - back[axis] * 4. * f64::from(step));
        camera
            .uv(to_camera.apply(moved))
            .is_some_and(|uv| uv.iter().all(|at| (0. ..=1.).contains(at)))
    })
}

fn upload(population: &mut Population, units: &[Unit], tick: u64, fraction: f32) {
    let clock = Clock { tick, fraction: Some(fraction) };
    let keyed = units.iter().map(|unit| (unit.key.into(), unit));
    population.upload_keyed(keyed, LIMIT, lanes_of::<Unit>(), clock).unwrap();
    assert!(population.advance(|| clock));
}

fn records(population: &mut Population, indices: &[u32], slerp: bool) -> Vec<f32> {
    let mut records = vec![0.; indices.len() * STRIDE];
    population.write(indices, slerp, &mut records, |_| {});
    records
}

#[test]
fn whatever_shows_or_shades_is_selected_at_its_level_and_little_else() {
    let rng = &mut Rng::with_seed(1);
    let mut population = Population::new(Unit::LAYOUT);
    let mut needed = 0;
    let mut selected = 0;
    let mut all = 0;
    for tick in 0..60 {
        let most = [0, 1, 70, 300, 300][rng.usize(..5)];
        let mut units = Vec::from_iter((0..most).map(|key| unit(rng, key)));
        rng.shuffle(&mut units);
        units.truncate(units.len() - rng.usize(..=units.len() / 8));
        upload(&mut population, &units, tick, rng.f32());

        let camera = random_camera(rng);
        let to_world = random_affine(rng, [0.5, 1., -2.]);
        let towards = random_affine(rng, [1.; 3]).axis(2);
        let sun = Sun { towards, spread: 0., pancake: 0., texels: 5. };
        let ranges = [[0., 30.], [30., 0.], [0., 0.]]
            .map(|limits| VisibilityRange { limits, ..Default::default() });
        let mut boundaries = Boundaries::default();
        let mut distances = Distances::default();
        boundaries.set(ranges.into_iter());
        boundaries.describe(&to_world, &[camera.to_world.origin], &mut distances);
        let mut routes = ranges.map(|range| {
            let mut route = Route {
                bands: boundaries.bands_of(range),
                reach: 3_f32.sqrt(),
                ..Route::default()
            };
            let hull = camera.hull(f64::INFINITY);
            route.volumes[0].add(hull.faces(), &to_world);
            route.volumes[1].add(hull.caster_bounds(sun), &to_world);
            route
        });
        share_volumes(&mut routes);
        let mut lists: [[Vec<u32>; 2]; 3] = Default::default();
        population.select(&distances, &routes, &mut lists);

        let everyone = Vec::from_iter(0..units.len() as u32);
        let frame = records(&mut population, &everyone, tick % 2 == 0);
        for (index, record) in (0..).zip(frame.chunks(STRIDE)) {
            let [near, far, any] =
                lists.each_ref().map(|lists| lists.each_ref().map(|list| list.contains(&index)));
            if record.iter().any(|float| !float.is_finite()) {
                assert_eq!([near, far, any], [[false; 2]; 3]);
                continue;
            }
            let side = |corner: usize, axis: usize| if corner >> axis & 1 == 1 { 1. } else { -1. };
            let corners: [Point; 8] = from_fn(|corner| {
                to_world.apply(affine(record).apply(from_fn(|axis| side(corner, axis))))
            });
            let [shows, shades] =
                [[0.; 3], towards].map(|back| corners.iter().any(|&at| is_seen(&camera, at, back)));
            assert!((any[0] || !shows) && (any[1] || !shades), "tick {tick}");
            let distance =
                length(difference(to_world.apply(affine(record).origin), camera.to_world.origin));
            assert_eq!(
                [near, far],
                if distance < 30. { [any, [false; 2]] } else { [[false; 2], any] },
                "tick {tick}: {index} is {distance} away"
            );
            needed += usize::from(shades);
            selected += usize::from(any[0] || any[1]);
            all += 1;
        }

        let seen = &lists[2][0];
        let mut extras = Vec::new();
        population.write_extras(seen, 1, &mut extras);
        assert!(population.ids(seen).eq(extras.iter().map(|&key| u64::from(key))));
        let of_all = seen.iter().flat_map(|&index| &frame[index as usize * STRIDE..][..STRIDE]);
        assert!(records(&mut population, seen, tick % 2 == 0).iter().eq(of_all));
    }
    assert!(
        needed > 500 && selected < needed * 3 / 2 && selected < all / 3,
        "{needed}, {selected} of {all}"
    );
}

#[test]
fn a_key_keeps_its_level_within_the_larger_margin_and_an_index_does_not() {
    let ranges = [([0., 10.], [0., 1.]), ([10., 0.], [2., 0.])]
        .map(|(limits, margins)| VisibilityRange { limits, margins, fades: [0.; 2] });
    let mut boundaries = Boundaries::default();
    let mut distances = Distances::default();
    boundaries.set(ranges.into_iter());
    let routes = ranges.map(|range| {
        let mut route = Route { bands: boundaries.bands_of(range), ..Route::default() };
        route.volumes[0].hold_everything();
        route
    });
    let at =
        |x: f32, key: u32| Unit { position: [x, 0., 0.], rotation: [0.; 3], scale: [1.; 3], key };
    let mut lists: [[Vec<u32>; 2]; 2] = Default::default();
    let mut population = Population::new(Unit::LAYOUT);

    boundaries.describe(&Affine::IDENTITY, &[], &mut distances);
    population.upload(&[at(1., 0)][..], LIMIT).unwrap();
    population.select(&distances, &routes, &mut lists);
    assert!(lists.as_flattened().iter().all(Vec::is_empty), "with no eye there is no level");

    boundaries.describe(&Affine::IDENTITY, &[[0.; 3]], &mut distances);
    let xs = [9., 11.5, 12.5, 11., 8.5, 7.5, 11.];
    for (uploads_per_tick, expected) in [(1, "nnfffnn"), (3, "nnfffnn"), (0, "nfffnnf")] {
        population.timeline().snap_all();
        let levels = (0_u64..).zip(xs).map(|(step, x)| {
            // Another key comes and goes in front, so the index changes.
            let units = &[at(50., 1), at(x, 7)][step as usize % 2..];
            match (step + uploads_per_tick - 1.min(uploads_per_tick)).checked_div(uploads_per_tick)
            {
                Some(tick) => upload(&mut population, units, tick, 1.),
                None => population.upload(units, LIMIT).unwrap(),
            }
            population.select(&distances, &routes, &mut lists);
            let [near, far] =
                lists.each_ref().map(|[seen, _]| seen.contains(&(units.len() as u32 - 1)));
            assert_ne!(near, far);
            if near { 'n' } else { 'f' }
        });
        assert_eq!(String::from_iter(levels), expected);
    }
}

#[test]
fn a_pick_finds_the_point_that_was_aimed_at_or_a_nearer_one() {
    let rng = &mut Rng::with_seed(2);
    let triangle = [[-1., -1., 0.], [2., -1., 0.], [-1., 2., 0.]];
    let shape = Shape::Mesh(&[triangle], Aabb { min: [-1., -1., 0.], max: [2., 2., 0.] });
    let mut hits = 0;
    for _ in 0..100 {
        let camera = random_camera(rng);
        let to_world = random_affine(rng, [0.5, 1., -2.]);
        let units = Vec::from_iter((0..200).map(|key| unit(rng, key)));
        let packed = crate::pack(&units);
        let records = as_floats(&packed);
        let pick = |uv, shape| {
            PickRay::new(&camera, uv, &to_world, Unit::LAYOUT, shape)?.cast(records, |_| true)
        };
        let pick_rect =
            PickRect::new(&camera, [[1., 0.], [0., 1.]], &to_world, Unit::LAYOUT).unwrap();
        let to_camera = camera.to_world.inverse().unwrap();
        let in_picture = Vec::from_iter(pick_rect.slots(records));
        for (slot, record) in records.chunks(STRIDE).enumerate() {
            let target = to_world.apply(affine(record).origin);
            assert_eq!(in_picture.contains(&slot), is_seen(&camera, target, [0.; 3]));
            if !in_picture.contains(&slot) || record.iter().any(|float| !float.is_finite()) {
                continue;
            }
            let uv = camera.uv(to_camera.apply(target)).unwrap();
            let from =
                camera.point(uv, if camera.lens.is_orthogonal { camera.lens.near } else { 0. });
            let aimed = length(difference(target, from));
            let (found, distance) = pick(uv, shape).unwrap();
            assert!(if found == slot { (distance - aimed).abs() < 1e-6 } else { distance < aimed });
            // The hit lies in the plane of the triangle that was found.
            let hit = from_fn(|axis| from[axis] + (target[axis] - from[axis]) * distance / aimed);
            let to_mesh = affine(&records[found * STRIDE..]).inverse().unwrap();
            let local = to_mesh.apply(to_world.inverse().unwrap().apply(hit));
            assert!(local[2].abs() < 1e-3 && dot(local, [1., 1., 0.]) <= 1.001, "{local:?}");
            assert!(pick(uv, Shape::Sphere(0.5)).unwrap().1 < aimed);
            hits += usize::from(found == slot);
        }
    }
    assert!(hits > 300, "{hits}");
}
