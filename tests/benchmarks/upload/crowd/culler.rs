//! The rival: a careful culler by hand. Its game keeps each soldier's previous state at the same
//! index, so it needs no keys.

use glam_034::{Affine3A, Quat, Vec3, Vec3A, Vec4};
use godot::classes::{Camera3D, RenderingServer};
use godot::prelude::*;

use super::army::{Army, RANGES, Scene, Soldier};

/// Of the mesh.
const RADIUS: f32 = 0.87;

#[derive(Clone, Copy)]
struct Previous {
    position: Vec3,
    rotation: Quat,
    health: f32,
}

impl Previous {
    fn of(soldier: &Soldier) -> Self {
        Self { position: soldier.position, rotation: soldier.rotation, health: soldier.health }
    }
}

struct Level {
    multimesh: Rid,
    array: PackedFloat32Array,
}

pub(super) struct Culler {
    levels: [Level; 3],
    previous: Vec<Previous>,
    /// The first `seen` are the indices of the soldiers in view.
    indices: Vec<u32>,
    seen: usize,
}

impl Culler {
    pub(super) fn new(scene: &Scene) -> Self {
        let levels = std::array::from_fn(|level| Level {
            multimesh: scene.at_any_distance(level).get_multimesh().unwrap().get_rid(),
            array: PackedFloat32Array::new(),
        });
        Self { levels, previous: Vec::new(), indices: Vec::new(), seen: 0 }
    }

    pub(super) fn before_tick(&mut self, army: &Army) {
        self.previous.clear();
        self.previous.extend(army.soldiers.iter().map(Previous::of));
    }

    pub(super) fn after_tick(&mut self, army: &Army) {
        let born = Previous::of(army.soldiers.last().unwrap());
        for &dead in &army.deaths {
            self.previous.swap_remove(dead);
            self.previous.push(born);
        }
    }

    pub(super) fn draw_now(&mut self, army: &Army, camera: &Camera3D) {
        let soldiers = &army.soldiers[..];
        self.cull(soldiers.iter().map(|soldier| (soldier.position, soldier.size)), camera);
        self.send(camera, |index| soldiers[index]);
    }

    pub(super) fn draw_between(&mut self, army: &Army, camera: &Camera3D, fraction: f32) {
        let (soldiers, previous) = (&army.soldiers[..], std::mem::take(&mut self.previous));
        let spheres = previous.iter().zip(soldiers);
        let sphere = |(old, new): (&Previous, &Soldier)| {
            (old.position.lerp(new.position, fraction), new.size)
        };
        self.cull(spheres.map(sphere), camera);
        self.send(camera, |index| {
            let (old, new) = (previous[index], soldiers[index]);
            Soldier {
                position: old.position.lerp(new.position, fraction),
                rotation: old.rotation.lerp(new.rotation, fraction),
                health: old.health + (new.health - old.health) * fraction,
                ..new
            }
        });
        self.previous = previous;
    }

    /// Tests the four sides at once. The far plane is beyond the field.
    fn cull(&mut self, spheres: impl ExactSizeIterator<Item = (Vec3, f32)>, camera: &Camera3D) {
        let frustum = camera.get_frustum();
        let sides =
            |part: fn(Plane) -> f32| Vec4::from([2, 3, 4, 5].map(|at| part(frustum.at(at))));
        let [x, y, z] = [sides(|it| it.normal.x), sides(|it| it.normal.y), sides(|it| it.normal.z)];
        let limits = sides(|it| it.d);
        self.indices.resize(spheres.len() + 1, 0);
        let (indices, mut count) = (&mut self.indices[..], 0);
        for (index, (at, size)) in spheres.enumerate() {
            let heights = x * at.x + y * at.y + z * at.z;
            indices[count] = index as u32;
            count += usize::from(heights.cmplt(limits + size * RADIUS).all());
        }
        self.seen = count;
    }

    fn send(&mut self, camera: &Camera3D, soldier_at: impl Fn(usize) -> Soldier) {
        let eye = Vec3::from(camera.get_position().to_array());
        loop {
            let arrays =
                self.levels.each_mut().map(|it| it.array.as_mut_slice().as_chunks_mut::<20>().0);
            let mut counts = [0; 3];
            let mut bounds = [(Vec3A::MAX, Vec3A::MIN); 3];
            for &index in &self.indices[..self.seen] {
                let soldier = soldier_at(index as usize);
                let squared = soldier.position.distance_squared(eye);
                let level =
                    RANGES.map(|range| usize::from(squared >= range * range)).iter().sum::<usize>();
                if let Some(record) = arrays[level].get_mut(counts[level]) {
                    *record = record_of(&soldier);
                }
                counts[level] += 1;
                let (low, high) = &mut bounds[level];
                *low = low.min(soldier.position.into());
                *high = high.max(soldier.position.into());
            }
            let mut has_grown = false;
            for (level, count) in self.levels.iter_mut().zip(counts) {
                has_grown |= level.reserve(count);
            }
            if !has_grown {
                for ((level, count), bounds) in self.levels.iter().zip(counts).zip(bounds) {
                    level.send(count, bounds);
                }
                return;
            }
        }
    }
}

#[inline(always)]
fn record_of(soldier: &Soldier) -> [f32; 20] {
    let Soldier { position, rotation, size, color, health, .. } = *soldier;
    let transform =
        Affine3A::from_scale_rotation_translation(Vec3::splat(size), rotation, position);
    let rows = glam_034::Mat4::from(transform).transpose();
    let color = Vec4::from(color.map(f32::from)) / 255.;
    let record = [rows.x_axis, rows.y_axis, rows.z_axis, color, Vec4::X * health];
    bytemuck::cast(record.map(|row| row.to_array()))
}

impl Level {
    /// Returns whether the array had to grow.
    fn reserve(&mut self, count: usize) -> bool {
        let must_grow = count * 20 > self.array.len();
        if must_grow {
            let slots = count + count / 8 + 32;
            self.array.resize(slots * 20);
            let format = godot::classes::rendering_server::MultimeshTransformFormat::TRANSFORM_3D;
            RenderingServer::singleton()
                .multimesh_allocate_data_ex(self.multimesh, slots as i32, format)
                .color_format(true)
                .custom_data_format(true)
                .done();
        }
        must_grow
    }

    fn send(&self, count: usize, (low, high): (Vec3A, Vec3A)) {
        let mut server = RenderingServer::singleton();
        server.multimesh_set_visible_instances(self.multimesh, count as i32);
        if count > 0 {
            let [position, size] = [low, high - low].map(|it| Vector3::from_array(it.to_array()));
            let aabb = Aabb::new(position, size).grow(2. * RADIUS);
            server.multimesh_set_custom_aabb(self.multimesh, aabb);
            server.multimesh_set_buffer(self.multimesh, &self.array);
        }
    }
}
