//! An army on a round field, and a scene that draws it at three levels.

use fastrand::Rng;
use glam_034::{Quat, Vec3};
use godot::classes::*;
use godot::prelude::*;
use mmbuf::MultiMeshInstance;
use mmbuf::godot::Crowd;

use crate::tree;

#[derive(MultiMeshInstance, Clone, Copy)]
pub(super) struct Soldier {
    #[transform3d(position)]
    pub(super) position: Vec3,
    #[transform3d(rotation)]
    pub(super) rotation: Quat,
    #[transform3d(scale)]
    pub(super) size: f32,
    #[color]
    pub(super) color: [u8; 4],
    #[custom(x)]
    pub(super) health: f32,
    pub(super) id: u64,
}

pub(super) struct Army {
    pub(super) soldiers: Vec<Soldier>,
    pub(super) radius: f32,
    /// The indices that the last tick took out by `swap_remove`, each followed by a birth.
    pub(super) deaths: Vec<usize>,
    rng: Rng,
}

impl Army {
    /// Each soldier has 12 square metres, and those next to each other in memory are far apart.
    pub(super) fn new(count: usize) -> Self {
        let radius = (count as f32).sqrt() * 2.;
        let mut army = Self { soldiers: vec![], radius, deaths: vec![], rng: Rng::with_seed(1) };
        army.soldiers = Vec::from_iter((0..count).map(|_| army.recruit()));
        army
    }

    fn recruit(&mut self) -> Soldier {
        let rng = &mut self.rng;
        let place = Quat::from_rotation_y(rng.f32() * std::f32::consts::TAU) * Vec3::X;
        Soldier {
            position: place * rng.f32().sqrt() * self.radius,
            rotation: Quat::from_rotation_y(rng.f32() * 7.),
            size: 0.8 + 0.4 * rng.f32(),
            color: rng.u32(..).to_le_bytes(),
            health: rng.f32(),
            id: rng.u64(..),
        }
    }

    /// All march, and one in a thousand is replaced.
    pub(super) fn tick(&mut self) {
        let turn = Quat::from_rotation_y(0.02);
        for soldier in &mut self.soldiers {
            soldier.rotation *= turn;
            soldier.position += soldier.rotation * Vec3::Z * 0.1;
        }
        self.deaths.clear();
        for _ in 0..self.soldiers.len() / 1000 {
            let (dead, born) = (self.rng.usize(..self.soldiers.len()), self.recruit());
            self.soldiers.swap_remove(dead);
            self.soldiers.push(born);
            self.deaths.push(dead);
        }
    }

    pub(super) fn keyed(&self) -> impl Iterator<Item = (u64, &Soldier)> {
        self.soldiers.iter().map(|soldier| (soldier.id, soldier))
    }
}

/// The distances at which the levels meet.
pub(super) const RANGES: [f32; 2] = [30., 100.];

pub(super) struct Scene {
    pub(super) camera: Gd<Camera3D>,
    pub(super) levels: [Gd<MultiMeshInstance3D>; 3],
}

impl Scene {
    pub(super) fn new(army: &Army) -> Self {
        let mut camera = Camera3D::new_alloc();
        // The window is square, so from the middle of the field this sees an eighth.
        camera.set_perspective(45., 0.1, 4. * army.radius);
        camera.set_position(Vector3::UP * 4.);
        tree().get_root().unwrap().add_child(&camera);
        let limits = [0., RANGES[0], RANGES[1], 0.];
        let levels = std::array::from_fn(|level| {
            let (mut mesh, mut multimesh) = (SphereMesh::new_gd(), MultiMesh::new_gd());
            mesh.set_radial_segments([16, 8, 4][level]);
            mesh.set_rings([9, 3, 1][level]);
            multimesh.set_mesh(&mesh);
            let mut node = MultiMeshInstance3D::new_alloc();
            node.set_multimesh(&multimesh);
            node.set_visibility_range_begin(limits[level]);
            node.set_visibility_range_end(limits[level + 1]);
            tree().get_root().unwrap().add_child(&node);
            node
        });
        Self { camera, levels }
    }

    pub(super) fn look_from_above(&mut self, army: &Army) {
        self.camera.set_position(Vector3::UP * 2.7 * army.radius);
        self.camera.set_rotation(Vector3::LEFT * std::f32::consts::FRAC_PI_2);
    }

    pub(super) fn crowd(&self) -> Crowd<Soldier> {
        let mut crowd = Crowd::new(self.levels[0].clone());
        crowd.add_node(self.levels[1].clone());
        crowd.add_node(self.levels[2].clone());
        crowd
    }

    /// A level's node, for a contender that does not leave the range to mmbuf.
    pub(super) fn at_any_distance(&self, level: usize) -> Gd<MultiMeshInstance3D> {
        let mut node = self.levels[level].clone();
        node.set_visibility_range_begin(0.);
        node.set_visibility_range_end(0.);
        node
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        self.camera.clone().free();
        for node in &self.levels {
            node.clone().free();
        }
    }
}
