//! Compares random edits with a plain `Vec`, through a stand-in engine that knows only what it is
//! sent.

use std::array::from_fn;
use std::collections::{HashMap, HashSet};

use fastrand::Rng;

use super::arena::Handle;
use super::detail::{Detail, LevelInputs, Share};
use super::partition::Partition;
use super::policy::Grid;
use super::store::Store;
use crate::kernel::{BoundsBuilder, measure};
use crate::layout::vector::origin;
use crate::plan::bands::{Boundaries, VisibilityRange};
use crate::plan::view::{Affine, difference, length};
use crate::ray::{Ray, raycast};
use crate::{Aabb, MultiMeshInstance, TransformFormat};

const MESH: Aabb = Aabb { min: [-1., 0., -0.5], max: [1., 4., 2.] };

#[derive(MultiMeshInstance, Clone, Copy, Debug)]
#[mmbuf(crate = crate)]
struct Tree {
    #[transform3d(position)]
    position: [f32; 3],
    #[transform3d(euler)]
    euler: [f32; 3],
    #[transform3d(scale)]
    scale: [f32; 3],
    #[custom(x, cast)]
    serial: u32,
}

type Record = [u32; 16];

fn spread(rng: &mut Rng, size: f32) -> [f32; 3] {
    [(); 3].map(|()| (rng.f32() - 0.5) * size)
}

fn tree(rng: &mut Rng, size: f32) -> Tree {
    let [x, y, z] = spread(rng, size);
    let euler = spread(rng, 6.);
    let scale = spread(rng, 4.);
    Tree { position: [x, y / 100., z], euler, scale, serial: rng.u32(..1 << 24) }
}

struct World {
    store: Store<Tree>,
    partition: Partition,
    grid: Grid,
    engine: Vec<(Vec<Record>, Aabb)>,
    /// The serials of instances that may be added to a chunk as if new, with no last record.
    readded: HashSet<u32>,
}

impl World {
    fn new(trees: impl Iterator<Item = Tree>) -> (Self, Vec<Handle>) {
        let mut world = Self {
            store: Store::new(),
            partition: Partition::new(Tree::LAYOUT),
            grid: Grid::new(TransformFormat::Transform3d, None),
            engine: Vec::new(),
            readded: HashSet::new(),
        };
        world.partition.set_mesh(MESH);
        let handles = trees.map(|tree| world.store.insert(tree)).collect();
        world.upload();
        (world, handles)
    }

    /// Returns how many records are in the chunks that were sent.
    fn upload(&mut self) -> usize {
        self.store.end_upload(&mut self.partition, self.grid);
        let last: HashSet<Record> = match self.partition.keeps_motion {
            true => self.engine.iter().flat_map(|chunk| chunk.0.clone()).collect(),
            false => HashSet::new(),
        };
        let known: HashSet<u32> = last
            .iter()
            .map(|record| record[12])
            .filter(|&bits| !self.readded.contains(&(f32::from_bits(bits) as u32)))
            .collect();
        self.readded.clear();
        let mut sent = 0;
        self.partition.send(|index, chunk| {
            self.engine.resize(self.engine.len().max(index + 1), Default::default());
            let records = bytemuck::cast_slice::<_, Record>(&chunk.records);
            let (ours, aabb) = &mut self.engine[index];
            let before = if chunk.unsent.before.is_empty() {
                records
            } else {
                bytemuck::cast_slice(&chunk.unsent.before)
            };
            assert!(
                before.iter().map(|record| record[12]).eq(records.iter().map(|record| record[12]))
            );
            assert!(
                before.iter().all(|record| last.contains(record) || !known.contains(&record[12]))
            );
            assert!(
                chunk.unsent.is_reordered
                    || records.iter().zip(&*ours).all(|(a, b)| a[12] == b[12])
            );
            ours.resize(records.len(), [0; 16]);
            for slot in 0..records.len() {
                if chunk.unsent.all_slots || chunk.unsent.slots.contains(&(slot as u32)) {
                    ours[slot] = records[slot];
                }
            }
            *aabb = chunk.aabb;
            sent += records.len();
            true
        });
        sent
    }

    fn idle(&mut self, rounds: usize) {
        self.partition.keeps_motion = false;
        for _ in 0..rounds {
            self.upload();
        }
    }

    fn chunks(&self) -> impl Iterator<Item = &(Vec<Record>, Aabb)> {
        self.engine.iter().filter(|chunk| !chunk.0.is_empty())
    }
}

fn is_inside(tree: &Tree, aabb: Aabb) -> bool {
    (0..3).all(|axis| (aabb.min[axis]..=aabb.max[axis]).contains(&tree.position[axis]))
}

fn tight(records: &[Record]) -> Aabb {
    let mut bounds = BoundsBuilder::new(Some(MESH));
    measure(bytemuck::cast_slice(records), Tree::LAYOUT, &mut bounds);
    bounds.build().unwrap()
}

#[test]
fn random_edits_match_a_plain_vec() {
    for seed in 0..6 {
        let rng = &mut Rng::with_seed(seed);
        let size = [40., 600., 1e5][seed as usize % 3];
        let (mut world, _) = World::new(std::iter::empty());
        let mut plain = Vec::<(Handle, Tree)>::new();
        world.partition.keeps_motion = seed % 2 == 0;
        let mut serial = 0;
        for _step in 0..90 {
            let count = [1, 5, 300][rng.usize(..3)];
            match rng.u8(..20) {
                0..=5 => plain.extend((0..count).map(|_| {
                    serial += 1;
                    let tree = Tree { serial, ..tree(rng, size) };
                    (world.store.insert(tree), tree)
                })),
                6..=8 => {
                    for _ in 0..count.min(plain.len()) {
                        let (handle, tree) = plain.swap_remove(rng.usize(..plain.len()));
                        assert_eq!(
                            world.store.remove(handle).map(|tree| tree.serial),
                            Some(tree.serial)
                        );
                        assert!(world.store.get_mut(handle).is_none());
                    }
                }
                9..=13 => {
                    for (handle, tree) in plain.iter_mut().take(count) {
                        tree.position[0] =
                            [tree.position[0] + 1., spread(rng, size)[0], f32::NAN, 1e9]
                                [rng.usize(..20).saturating_sub(16)];
                        *world.store.get_mut(*handle).unwrap() = *tree;
                        if tree.position[0].is_nan() {
                            world.readded.insert(tree.serial);
                        }
                    }
                }
                14..=16 => {
                    let one_in = [1, 1, 2, 50][rng.usize(..4)];
                    let step = rng.f32() * size / 8.;
                    let trees = world
                        .store
                        .iter_mut()
                        .map(|pair| pair.1)
                        .chain(plain.iter_mut().map(|pair| &mut pair.1));
                    for tree in trees.filter(|tree| tree.serial % one_in == 0) {
                        tree.position = [
                            if tree.position[0].is_nan() { 0. } else { tree.position[0] },
                            0.,
                            tree.position[2] + step,
                        ];
                    }
                }
                17 => {
                    world.store.retain(|_, tree| tree.serial % 3 > 0);
                    plain.retain(|(_, tree)| tree.serial % 3 > 0);
                }
                18 if count == 5 => {
                    let centre = spread(rng, size / 2.);
                    let aabb = Aabb { min: centre, max: centre }.grow(size / 3.);
                    let before = plain.len();
                    plain.retain(|(_, tree)| !is_inside(tree, aabb));
                    let removed = world.store.remove_within(&mut world.partition, aabb);
                    assert_eq!(
                        (removed, world.store.items().len()),
                        (before - plain.len(), plain.len())
                    );
                }
                18 if count == 1 => {
                    world.store.clear();
                    plain.clear();
                }
                _ => {
                    let size = rng.bool().then_some(10.);
                    world.grid = Grid::new(TransformFormat::Transform3d, size);
                    world.readded.extend(0..=serial);
                }
            }
            if rng.u8(..3) == 0 {
                world.store.sync_partition(&mut world.partition);
                check_queries(&mut world, &plain, rng, size);
            }
            if rng.u8(..4) > 0 {
                world.upload();
                let finite = plain.iter().filter(|(_, tree)| !tree.position[0].is_nan());
                let mut expected: Vec<Record> =
                    bytemuck::cast_slice(&crate::pack_iter(finite.map(|pair| pair.1))).to_vec();
                let mut drawn: Vec<Record> =
                    world.chunks().flat_map(|chunk| chunk.0.clone()).collect();
                expected.sort_unstable();
                drawn.sort_unstable();
                assert!(drawn == expected, "seed {seed}");
                assert!(world.chunks().all(|(records, aabb)| aabb.union(tight(records)) == *aabb));
            }
        }
        world.idle(300);
        assert_eq!(world.upload(), 0);
        assert!(world.chunks().all(|(records, aabb)| tight(records) == *aabb), "seed {seed}");
    }
}

fn check_queries(world: &mut World, plain: &[(Handle, Tree)], rng: &mut Rng, size: f32) {
    let partition = &mut world.partition;
    let items = world.store.items();
    let trees: Vec<Tree> = plain.iter().map(|pair| pair.1).collect();
    for target in trees.iter().take(3) {
        let from = spread(rng, size);
        let direction = std::array::from_fn(|axis| target.position[axis] - from[axis]);
        let expected = raycast(&trees, MESH, from, direction).map(|hit| hit.1);
        let hit = Ray::new(MESH, from, direction).and_then(|ray| partition.raycast(ray));
        let hit = hit.map(|(id, distance)| (items.handle(id), distance as f32));
        assert_eq!(hit.map(|hit| hit.1), expected);
        let tree = hit.and_then(|hit| plain.iter().find(|pair| pair.0 == hit.0));
        assert_eq!(
            tree.and_then(|pair| raycast(&[pair.1], MESH, from, direction)).map(|hit| hit.1),
            expected
        );
    }
    let centre = spread(rng, size / 2.);
    let aabb = Aabb { min: centre, max: centre }.grow(size / 4.);
    let inside = plain.iter().filter(|pair| is_inside(&pair.1, aabb));
    let mut expected = Vec::from_iter(inside.map(|pair| pair.0));
    let mut found = Vec::from_iter(partition.within(aabb).into_iter().map(|id| items.handle(id)));
    expected.sort_unstable();
    found.sort_unstable();
    assert_eq!(found, expected);
}

#[test]
#[cfg(feature = "glam-034")]
fn a_ray_meets_what_glam_finds_in_the_instances_own_space() {
    use glam_034::{Affine3A, Vec3};
    let rng = &mut Rng::with_seed(2);
    let mut hits = 0;
    for _ in 0..3000 {
        let tree = tree(rng, 2.);
        let from = spread(rng, 9.);
        let direction = spread(rng, 3.);
        let inverse = Affine3A::from(tree.pack().transform).inverse();
        let start = inverse.transform_point3(from.into());
        let step = inverse.transform_vector3(direction.into());
        let [a, b] = [MESH.min, MESH.max].map(|corner| (Vec3::from(corner) - start) / step);
        let (enter, leave) = (a.min(b).max_element().max(0.), a.max(b).min_element());
        let hit = raycast(&[tree], MESH, from, direction);
        if (enter - leave).abs() > 1e-2 {
            assert_eq!(hit.is_some(), enter < leave, "{tree:?}");
        }
        assert!(hit.is_none_or(|hit| (hit.1 - enter).abs() < 1e-2));
        hits += usize::from(hit.is_some());
    }
    assert!(hits > 100);
}

#[test]
fn a_ray_meets_flat_instances_but_not_points() {
    #[derive(MultiMeshInstance)]
    #[mmbuf(crate = crate)]
    struct Sprite(#[transform2d(position)] [f32; 2], #[transform2d(rotation)] f32);

    let flat = |scale| [Tree { position: [0.; 3], euler: [0., 0.8, 0.], scale, serial: 0 }];
    let down = |scale, x| raycast(&flat(scale), MESH, [x, 2., -x], [0., -1., 0.]);
    assert_eq!(
        [down([1., 0., 1.], 0.5), down([1., 0., 1.], 0.9), down([0.; 3], 0.)],
        [Some((0, 2.)), None, None]
    );
    let sprites = [Sprite([5., 0.], 0.)];
    let quad = Aabb { min: [-1., -1., 0.], max: [1., 1., 0.] };
    assert_eq!(raycast(&sprites, quad, [0.; 3], [2., 0., 0.]), Some((0, 2.)));
    assert_eq!(raycast(&sprites, quad, [5.5, 0., 0.], [0.; 3]), Some((0, 0.)));
    assert_eq!(raycast(&sprites, quad, [0.; 3], [f32::NAN; 3]), None);
    let pile = [(); 200].map(|()| Sprite([0.; 2], 0.));
    assert_eq!(raycast(&pile, quad, [0.; 3], [0.; 3]), Some((199, 0.)));
}

#[test]
fn instances_that_keep_moving_leave_the_still_ones_alone_and_come_back_to_rest() {
    let rng = &mut Rng::with_seed(1);
    for through_iter_mut in [false, true] {
        let (mut world, handles) =
            World::new((0..6000).map(|serial| Tree { serial, ..tree(rng, 200.) }));
        let chunks = world.chunks().count();
        for round in 0..30 {
            if through_iter_mut {
                world.store.iter_mut().step_by(100).for_each(|(_, tree)| tree.position[0] += 0.5);
            } else {
                for &handle in handles.iter().step_by(100) {
                    world.store.get_mut(handle).unwrap().position[0] += 0.5;
                }
            }
            let sent = world.upload();
            assert!(round < 20 || sent == 60, "{sent} in round {round}");
        }
        world.idle(200);
        assert_eq!(world.chunks().count(), chunks);
    }
}

#[test]
fn chunks_suit_the_density_and_join_when_they_thin_out() {
    let rng = &mut Rng::with_seed(3);
    // Three worlds: all on one spot, dense, and sparse. Each also has one instance far away.
    for (size, most_chunks) in [(0., 20), (20., 20), (1e6, 500)] {
        let far = Tree { position: [3e38, 0., 0.], ..tree(rng, 0.) };
        let (mut world, _) = World::new((0..33_000).map(|_| tree(rng, size)).chain([far]));
        assert!(
            world.chunks().count() <= most_chunks
                && world.chunks().all(|chunk| chunk.0.len() <= 4096)
        );
        world.store.retain(|_, tree| tree.serial % 600 == 0);
        world.idle(50);
        assert_eq!(world.chunks().count(), 1, "{size}");
    }
    let (mut world, _) = World::new((0..500).map(|_| tree(rng, 500.)));
    world.grid = Grid::new(TransformFormat::Transform3d, Some(60.));
    world.upload();
    assert!(world.chunks().all(|(_, aabb)| aabb.max[0] - aabb.min[0] < 60. + 20.));
}

#[test]
fn there_is_a_chunk_for_a_hundred_instances_however_they_came() {
    let rng = &mut Rng::with_seed(4);
    let clustered = |rng: &mut Rng| {
        let [x, _, z] = spread(&mut Rng::with_seed(rng.u64(..150)), 1e4);
        let size = [3., 80., 1e4][rng.usize(..3)];
        let tree = tree(rng, size);
        Tree { position: [x + tree.position[0], 0., z + tree.position[2]], ..tree }
    };
    let (built, _) = World::new((0..20_000).map(|_| clustered(rng)));
    // The pool starts on one spot, and is spread out over twenty uploads.
    let (mut pool, handles) = World::new((0..20_000).map(|_| tree(rng, 0.)));
    for handles in handles.chunks(1000) {
        for &handle in handles {
            *pool.store.get_mut(handle).unwrap() = clustered(rng);
        }
        pool.upload();
    }
    pool.idle(30);
    let counts = [&built, &pool].map(|world| world.chunks().count());
    assert!(counts.iter().all(|count| (60..=200).contains(count)), "{counts:?}");
    assert!(pool.chunks().all(|(records, aabb)| tight(records) == *aabb));
}

#[test]
fn a_handle_names_only_its_own_instance() {
    let [mut oaks, mut pines] = [Store::new(), Store::new()];
    let oak = oaks.insert("oak");
    let pine = pines.insert("pine");
    assert_eq!([pines.remove(oak), pines.remove(Handle::default())], [None; 2]);
    assert_eq!(pines.remove(Handle::from_bits(pine.to_bits())), Some("pine"));
    pines.insert("sapling");
    oaks.clear();
    oaks.insert("acorn");
    assert_eq!([pines.remove(pine), oaks.remove(oak)], [None; 2]);
}

#[test]
fn a_chunk_that_fails_to_be_sent_is_sent_whole_the_next_time() {
    let rng = &mut Rng::with_seed(5);
    let (mut world, handles) = World::new((0..9).map(|_| tree(rng, 9.)));
    world.store.get_mut(handles[3]).unwrap().scale = [7.; 3];
    world.store.end_upload(&mut world.partition, world.grid);
    world.partition.send(|_, _| false);
    world.engine.clear();
    assert_eq!(world.upload(), 9);
    assert!(world.engine[0].0.iter().all(|record| *record != [0; 16]));
}

#[test]
fn sprites_that_stay_keep_their_order_and_lie_on_one_spot_as_inserted() {
    #[derive(MultiMeshInstance)]
    #[mmbuf(crate = crate)]
    struct Sprite(#[transform2d(position)] [i32; 2], #[custom(x, cast)] u32, #[custom(y)] u8);

    let rng = &mut Rng::with_seed(6);
    let mut store = Store::new();
    let mut partition = Partition::new(Sprite::LAYOUT);
    let mut handles = Vec::new();
    let mut last_order = Vec::<u32>::new();
    let mut serial = 0;
    for step in 0..40 {
        let spot = |rng: &mut Rng| [(); 2].map(|()| rng.i32(-9..9) * [1, 300][step % 2]);
        for _ in 0..rng.usize(..700) {
            serial += 1;
            handles.push(store.insert(Sprite(spot(rng), serial, 0)));
        }
        let mut moved = HashSet::new();
        for _ in 0..rng.usize(..300).min(handles.len()) {
            let index = rng.usize(..handles.len());
            let sprite = store.get_mut(handles[index % 50]).unwrap();
            match rng.u8(..3) {
                0 => sprite.2 = rng.u8(..),
                1 => {
                    sprite.0 = spot(rng);
                    moved.insert(sprite.1);
                }
                _ => drop(store.remove(handles.swap_remove(index))),
            }
        }
        if step % 9 == 8 {
            store.iter_mut().for_each(|(_, sprite)| sprite.2 ^= 1);
        }
        store.end_upload(&mut partition, Grid::new(TransformFormat::Transform2d, None));
        partition.send(|_, _| true);
        let records = partition
            .in_order()
            .flat_map(|index| partition.chunks[index as usize].records.chunks(12));
        let drawn = Vec::from_iter(records.map(|it| ([it[3] as i32, it[7] as i32], it[8] as u32)));
        let mut on_top = HashMap::new();
        for &(spot, serial) in &drawn {
            let below = on_top.insert(spot, serial);
            assert!(below < Some(serial));
        }
        let order = Vec::from_iter(drawn.iter().map(|&(_, serial)| serial));
        let stayed = &(&HashSet::from_iter(order.clone())
            & &HashSet::from_iter(last_order.clone()))
            - &moved;
        let [now, before] =
            [&order, &last_order].map(|all| all.iter().filter(|it| stayed.contains(it)));
        assert!(now.eq(before) && order.len() == handles.len(), "step {step}");
        last_order = order;
    }
    assert!(partition.in_order().len() > 17);
}

#[test]
fn each_instance_is_drawn_at_one_permitted_level_in_every_frame() {
    let mut splits = 0;
    let mut looked_at_in_all = 0;
    for seed in 0..6 {
        let rng = &mut Rng::with_seed(seed);
        let size = [60., 500., 3000.][seed as usize % 3];
        let mut store = Store::new();
        let mut partition = Partition::new(Tree::LAYOUT);
        partition.set_mesh(MESH);
        let handles = Vec::from_iter((0..2500).map(|_| store.insert(tree(rng, size))));
        let mut detail = Detail::default();
        let mut inputs = LevelInputs::default();
        // For each chunk and node, the origins that the stand-in engine draws.
        let mut engine = HashMap::<(usize, usize), Vec<[f32; 3]>>::new();
        let mut eyes = vec![[0.; 3]];
        let mut to_world = Affine::IDENTITY;
        let mut limits = [0., 30., 120., 0.];
        let margin = (seed % 2) as f32 * 4.;
        for frame in 0..150 {
            let change = if frame == 0 { 0 } else { rng.u8(..40) };
            match change {
                0 => {
                    for &handle in handles.iter().step_by(60) {
                        let far = [1., 1., 1e6][rng.usize(..3)];
                        *store.get_mut(handle).unwrap() =
                            Tree { scale: [size; 3], ..tree(rng, size * far) };
                    }
                }
                1 => store.iter_mut().for_each(|(_, tree)| tree.position[0] += 256.),
                2 => store.iter_mut().for_each(|(_, old)| *old = tree(rng, size)),
                3 => {
                    eyes = Vec::from_iter(
                        (0..rng.usize(1..3)).map(|_| spread(rng, size).map(f64::from)),
                    )
                }
                4 => {
                    to_world.rows = [[4., 0.01, 1.][rng.usize(..3)]; 3]
                        .map(|scale| spread(rng, 2. * scale).map(f64::from))
                }
                5 => limits[1] = 5. + rng.f32() * 100.,
                6..12 => to_world.rows[0][2] += 0.01,
                _ => eyes[0] = from_fn(|axis| eyes[0][axis] + (rng.f64() - 0.3) * 3.),
            }
            if change < 3 {
                store.end_upload(&mut partition, Grid::new(TransformFormat::Transform3d, None));
            }
            let range = |node: usize| VisibilityRange {
                limits: [limits[node], limits[node + 1]],
                margins: [margin; 2],
                fades: [0.; 2],
            };
            let mut boundaries = Boundaries::default();
            boundaries.set((0..3).map(range));
            boundaries.describe(&to_world, &eyes, &mut inputs.distances);
            inputs.bands = Vec::from_iter((0..3).map(|node| boundaries.bands_of(range(node))));
            let mut looked_at = 0;
            detail.look(&inputs, |index| partition.send_later(index));
            partition.send(|index, chunk| {
                looked_at += 1;
                detail.place(index, chunk, Tree::LAYOUT);
                let origin = |slot: usize| origin(chunk.record(slot, Tree::STRIDE), 3);
                for node in 0..3 {
                    let origins = detail.shares(index, node).map(|share| match share {
                        Share::Slots(slots) => {
                            slots.iter().map(|&slot| origin(slot as usize)).collect()
                        }
                        Share::Nothing => Vec::new(),
                        _ => (0..chunk.len()).map(origin).collect(),
                    });
                    let origins = origins.concat();
                    splits += usize::from((1..chunk.len()).contains(&origins.len()));
                    engine.insert((index, node), origins);
                }
                true
            });
            looked_at_in_all += if change >= 12 { looked_at } else { 0 };

            let mut drawn = Vec::new();
            for (&(_, node), origins) in &engine {
                let low = (limits[node] * 0.75).min(limits[node] * 0.98 - margin);
                let high = if node == 2 {
                    f32::MAX
                } else {
                    (limits[node + 1] * 1.25).max(limits[node + 1] * 1.02 + margin)
                };
                for &origin in origins {
                    let world = to_world.apply(origin.map(f64::from));
                    let distance = eyes
                        .iter()
                        .map(|&eye| length(difference(world, eye)))
                        .fold(f64::MAX, f64::min);
                    assert!(
                        (low..=high).contains(&(distance as f32)),
                        "seed {seed}, frame {frame}: {distance} at level {node} of {limits:?}"
                    );
                    drawn.push(origin.map(f32::to_bits));
                }
            }
            let mut all = Vec::from_iter(
                store.items().iter().map(|(_, tree)| tree.position.map(f32::to_bits)),
            );
            drawn.sort_unstable();
            all.sort_unstable();
            assert!(drawn == all, "seed {seed}, frame {frame}");
        }
    }
    // A walking camera revisits only a few chunks in each frame, out of more than ten.
    assert!(splits > 300 && looked_at_in_all < 6 * 150 * 3, "{splits}, {looked_at_in_all}");
}
