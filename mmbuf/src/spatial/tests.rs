//! Random edits against a plain `Vec`, with a stand-in engine that knows only what it is sent.

use std::collections::HashSet;

use fastrand::Rng;

use super::dense::Handle;
use super::partition::{Grid, Partition};
use super::ray::{Ray, raycast};
use super::store::Store;
use crate::kernel::{BoundsBuilder, measure};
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
    let (euler, scale) = (spread(rng, 6.), spread(rng, 4.));
    Tree { position: [x, y / 100., z], euler, scale, serial: rng.u32(..1 << 24) }
}

struct World {
    store: Store<Tree>,
    partition: Partition,
    engine: Vec<(Vec<Record>, Aabb)>,
    /// The serials of instances that may be placed anew, with no last record.
    reborn: HashSet<u32>,
}

impl World {
    fn new(trees: impl Iterator<Item = Tree>) -> (Self, Vec<Handle>) {
        let mut world = Self {
            store: Store::new(),
            partition: Partition::new(Tree::LAYOUT),
            engine: Vec::new(),
            reborn: HashSet::new(),
        };
        world.partition.set_mesh(MESH);
        let handles = trees.map(|tree| world.store.insert(tree)).collect();
        world.upload();
        (world, handles)
    }

    /// Returns how many records are in the chunks that were sent.
    fn upload(&mut self) -> usize {
        self.store.end_round(&mut self.partition);
        let last: HashSet<Record> = match self.partition.keeps_motion {
            true => self.engine.iter().flat_map(|chunk| chunk.0.clone()).collect(),
            false => HashSet::new(),
        };
        let known: HashSet<u32> = last
            .iter()
            .map(|record| record[12])
            .filter(|&bits| !self.reborn.contains(&(f32::from_bits(bits) as u32)))
            .collect();
        self.reborn.clear();
        let mut sent = 0;
        self.partition.send(|index, chunk| {
            self.engine.resize(self.engine.len().max(index + 1), Default::default());
            let (records, (ours, aabb)) =
                (bytemuck::cast_slice::<_, Record>(&chunk.records), &mut self.engine[index]);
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
                chunk.unsent.reshuffled || records.iter().zip(&*ours).all(|(a, b)| a[12] == b[12])
            );
            ours.resize(records.len(), [0; 16]);
            for slot in 0..records.len() {
                if chunk.unsent.all_slots || chunk.unsent.slots.contains(&(slot as u32)) {
                    ours[slot] = records[slot];
                }
            }
            *aabb = chunk.aabb;
            sent += records.len();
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

fn tight(records: &[Record]) -> Aabb {
    let mut bounds = BoundsBuilder::new(Some(MESH));
    measure(bytemuck::cast_slice(records), Tree::LAYOUT, &mut bounds);
    bounds.build().unwrap()
}

#[test]
fn random_edits_match_a_plain_vec() {
    for seed in 0..6 {
        let (rng, size) = (&mut Rng::with_seed(seed), [40., 600., 1e5][seed as usize % 3]);
        let ((mut world, _), mut plain) =
            (World::new(std::iter::empty()), Vec::<(Handle, Tree)>::new());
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
                6..=8 => (0..count.min(plain.len())).for_each(|_| {
                    let (handle, tree) = plain.swap_remove(rng.usize(..plain.len()));
                    assert_eq!(
                        world.store.remove(handle).map(|tree| tree.serial),
                        Some(tree.serial)
                    );
                    assert!(world.store.get_mut(handle).is_none());
                }),
                9..=13 => plain.iter_mut().take(count).for_each(|(handle, tree)| {
                    tree.position[0] = [tree.position[0] + 1., spread(rng, size)[0], f32::NAN, 1e9]
                        [rng.usize(..20).saturating_sub(16)];
                    *world.store.get_mut(*handle).unwrap() = *tree;
                    world.reborn.extend(tree.position[0].is_nan().then_some(tree.serial));
                }),
                14..=16 => {
                    let (one_in, step) = ([1, 1, 2, 50][rng.usize(..4)], rng.f32() * size / 8.);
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
                18 if count == 1 => {
                    world.store.clear();
                    plain.clear();
                }
                _ => {
                    let grids =
                        [Grid::fixed(10.), Grid::adaptive(TransformFormat::Transform3d, size)];
                    world.partition.set_grid(grids[rng.usize(..2)]);
                    world.reborn.extend(0..=serial);
                }
            }
            if rng.u8(..3) == 0 {
                world.store.settle(&mut world.partition);
                check_queries(&world.partition, &plain, rng, size);
            }
            if rng.u8(..4) > 0 {
                world.upload();
                let finite = plain.iter().filter(|(_, tree)| !tree.position[0].is_nan());
                let mut expected: Vec<Record> =
                    bytemuck::cast_slice(&crate::pack_iter(finite.map(|pair| pair.1))).to_vec();
                let mut drawn: Vec<Record> =
                    world.chunks().flat_map(|chunk| chunk.0.clone()).collect();
                [&mut expected, &mut drawn].into_iter().for_each(|records| records.sort_unstable());
                assert!(drawn == expected, "seed {seed}");
                assert!(world.chunks().all(|(records, aabb)| aabb.union(tight(records)) == *aabb));
            }
        }
        world.idle(300);
        assert_eq!(world.upload(), 0);
        assert!(world.chunks().all(|(records, aabb)| tight(records) == *aabb), "seed {seed}");
    }
}

fn check_queries(partition: &Partition, plain: &[(Handle, Tree)], rng: &mut Rng, size: f32) {
    let trees: Vec<Tree> = plain.iter().map(|pair| pair.1).collect();
    for aim in trees.iter().take(3) {
        let from = spread(rng, size);
        let direction = std::array::from_fn(|axis| aim.position[axis] - from[axis]);
        let expected = raycast(&trees, MESH, from, direction).map(|hit| hit.1);
        let hit = Ray::new(MESH, from, direction).and_then(|ray| partition.raycast(ray));
        assert_eq!(hit.map(|hit| hit.1), expected);
        let tree = hit.and_then(|hit| plain.iter().find(|pair| pair.0 == hit.0));
        assert_eq!(
            tree.and_then(|pair| raycast(&[pair.1], MESH, from, direction)).map(|hit| hit.1),
            expected
        );
    }
    let centre = spread(rng, size / 2.);
    let aabb = Aabb { min: centre, max: centre }.grow(size / 4.);
    let inside = |tree: &Tree| {
        (0..3).all(|axis| (aabb.min[axis]..=aabb.max[axis]).contains(&tree.position[axis]))
    };
    let [mut expected, mut found] = [
        plain.iter().filter(|pair| inside(&pair.1)).map(|pair| pair.0).collect(),
        partition.within(aabb),
    ];
    [&mut expected, &mut found].into_iter().for_each(|handles| handles.sort_unstable());
    assert_eq!(found, expected);
}

#[test]
#[cfg(feature = "glam-034")]
fn a_ray_meets_what_glam_finds_in_the_instances_own_space() {
    use glam_034::{Affine3A, Vec3};
    let (rng, mut hits) = (&mut Rng::with_seed(2), 0);
    for _ in 0..3000 {
        let (tree, from, direction) = (tree(rng, 2.), spread(rng, 9.), spread(rng, 3.));
        let inverse = Affine3A::from(tree.pack().transform).inverse();
        let (start, step) =
            (inverse.transform_point3(from.into()), inverse.transform_vector3(direction.into()));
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
    let (sprites, quad) = ([Sprite([5., 0.], 0.)], Aabb { min: [-1., -1., 0.], max: [1., 1., 0.] });
    assert_eq!(raycast(&sprites, quad, [0.; 3], [2., 0., 0.]), Some((0, 2.)));
    assert_eq!(raycast(&sprites, quad, [5.5, 0., 0.], [0.; 3]), Some((0, 0.)));
    assert_eq!(raycast(&sprites, quad, [0.; 3], [f32::NAN; 3]), None);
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
                handles
                    .iter()
                    .step_by(100)
                    .for_each(|&handle| world.store.get_mut(handle).unwrap().position[0] += 0.5);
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
    // All on one spot, dense, and sparse. Each has one instance far away.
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
    world.partition.set_grid(Grid::adaptive(TransformFormat::Transform3d, 60.));
    world.idle(5);
    assert!(world.chunks().all(|(_, aabb)| aabb.max[0] - aabb.min[0] < 32. + 20.));
}
