//! Random cameras, lights, nodes and units. After each frame, a culled crowd must look as its twin
//! with culling off does.
//!
//! The argument `long` makes it eight times as long.

use fastrand::Rng;
use godot::classes::camera_3d::KeepAspect;
use godot::classes::geometry_instance_3d::ShadowCastingSetting;
use godot::classes::light_3d::Param;
use godot::classes::node::PhysicsInterpolationMode;
use godot::classes::sub_viewport::UpdateMode;
use godot::classes::*;
use godot::prelude::*;
use mmbuf::Order;
use mmbuf::godot::Crowd;

use super::field::*;
use crate::stage::*;

tests![a_crowd_in_3d_looks_as_with_culling_off];

struct Twin {
    field: Field,
    crowd: Crowd<Unit>,
    second: Gd<SubViewport>,
    cameras: [Gd<Camera3D>; 2],
    lights: Vec<Gd<Light3D>>,
}

impl Twin {
    fn new(culls: bool) -> Self {
        let mut field = Field::new();
        let mut crowd = field.crowd();
        crowd.set_culling(culls);
        let (mut second, camera) = (second_screen(&mut field.stage), Camera3D::new_alloc());
        set_lamp_shadows(&mut second);
        second.add_child(&camera);
        let cameras = [field.stage.camera.clone(), camera];
        let lights = vec![field.add_sun().upcast()];
        Self { field, crowd, second, cameras, lights }
    }

    /// Makes one random change, and returns its name.
    fn change(&mut self, rng: &mut Rng) -> &'static str {
        let camera = &mut self.cameras[usize::from(rng.u8(..4) == 0)];
        let node = &mut self.field.nodes[rng.usize(..3)];
        match rng.u8(..16) {
            0..3 => {
                let from = vector(rng, [50., 12., 50.]) + Vector3::UP * 16.;
                camera.look_at_from_position(from, vector(rng, [40., 0., 40.]));
                "a camera jumps"
            }
            3 | 4 => {
                let far = between(rng, 40., 120.);
                match rng.u8(..5) {
                    0 | 1 => camera.set_orthogonal(between(rng, 10., 50.), 0.5, far),
                    2 => camera.set_frustum(0.5, Vector2::new(rng.f32() - 0.5, 0.1), 0.5, far),
                    _ => camera.set_perspective(between(rng, 20., 100.), 0.5, far),
                }
                camera
                    .set_keep_aspect_mode([KeepAspect::WIDTH, KeepAspect::HEIGHT][rng.usize(..2)]);
                camera.set_h_offset(rng.f32() * 9.);
                "a lens changes"
            }
            5 => {
                let modes = [PhysicsInterpolationMode::ON, PhysicsInterpolationMode::OFF];
                camera.set_physics_interpolation_mode(modes[rng.usize(..2)]);
                "a camera's interpolation changes"
            }
            6 => {
                let modes = [UpdateMode::ALWAYS, UpdateMode::DISABLED];
                self.second.set_update_mode(modes[rng.usize(..2)]);
                "the screen splits or joins"
            }
            7..10 => {
                self.change_lights(rng);
                "a light comes or goes"
            }
            10 => {
                if let Some(light) = self.lights.last_mut() {
                    place_light(light, rng, camera);
                }
                "a light moves"
            }
            11 => {
                self.field.parent.set_position(vector(rng, [20., 1., 20.]));
                self.field.parent.set_rotation(vector(rng, [0.1, 3., 0.1]));
                self.field.parent.set_scale(Vector3::ONE + vector(rng, [0.6; 3]));
                "the nodes move"
            }
            12 => {
                node.set_position(vector(rng, [6., 1., 6.]));
                node.set_visible(rng.u8(..5) > 0);
                "one node moves or hides"
            }
            13 => {
                node.set_cast_shadows_setting(ShadowCastingSetting::from_ord(rng.i32(0..4)));
                "a node's shadows change"
            }
            14 => {
                let range = between(rng, 10., 50.);
                self.field.nodes[0].set_visibility_range_end(range);
                self.field.nodes[1].set_visibility_range_begin(range);
                self.field.nodes[1].set_visibility_range_begin_margin(f32::from(rng.u8(..3)));
                "the range changes"
            }
            _ => {
                self.crowd.set_order([Order::AsGiven, Order::NearToFar([9.; 3])][rng.usize(..2)]);
                "the order changes"
            }
        }
    }

    fn allowed_pixels(&self) -> usize {
        // The engine's soft shadow of a sun takes a few stray samples from anywhere in its map,
        // which may change one pixel in a hundred.
        let is_soft_sun =
            |it: &Gd<Light3D>| it.is_class("DirectionalLight3D") && it.get_param(Param::SIZE) > 0.;
        let is_speckled = has_device() && self.lights.iter().any(is_soft_sun);
        // The engine orders and culls whole nodes by their AABBs, which differ between the twins.
        // That decides between equal depths, which a long run meets.
        if is_speckled { 96 * 64 / 100 } else { 2 * usize::from(argument("long")) }
    }

    fn change_lights(&mut self, rng: &mut Rng) {
        if self.lights.len() > rng.usize(..3) {
            return self.lights.remove(0).free();
        }
        let mut light: Gd<Light3D> = match rng.u8(..3) {
            0 => self.field.add_sun().upcast(),
            1 => OmniLight3D::new_alloc().upcast(),
            _ => SpotLight3D::new_alloc().upcast(),
        };
        if !light.is_inside_tree() {
            light.set_shadow(true);
            light.set_param(Param::ATTENUATION, 0.2);
            self.field.stage.viewport.add_child(&light);
        }
        if light.is_class("DirectionalLight3D") {
            light.set_param(Param::SHADOW_BLUR, [1., 1., 6.][rng.clone().usize(..3)]);
        }
        if light.is_class("SpotLight3D") {
            // At the rim of the cone, these make the engine read other lamps' parts of the shadow
            // atlas. Even two crowds with culling off differ there.
            light.set_param(Param::SHADOW_BLUR, 0.);
            light.set_param(Param::SHADOW_NORMAL_BIAS, 0.);
        }
        light.set_param(Param::RANGE, between(rng, 15., 40.));
        light.set_param(Param::SHADOW_MAX_DISTANCE, between(rng, 30., 100.));
        light.set_param(Param::SIZE, [0., 0., 0.5, 3.][rng.usize(..4)]);
        place_light(&mut light, rng, &self.cameras[0]);
        self.lights.push(light);
    }
}

/// A lamp stands near the camera, so that it mostly lights the picture from outside it.
fn place_light(light: &mut Gd<Light3D>, rng: &mut Rng, camera: &Gd<Camera3D>) {
    let position = camera.get_position() + vector(rng, [20., 0., 20.]);
    light.set_position(Vector3 { y: between(rng, 5., 16.), ..position });
    light.set_rotation(Vector3::new(between(rng, -1.4, -0.2), between(rng, 0., 7.), 0.));
}

fn live_and_die(units: &mut Vec<Unit>, rng: &mut Rng) {
    for _ in 0..rng.usize(..40) {
        units.swap_remove(rng.usize(..units.len()));
    }
    for unit in units.iter_mut() {
        unit.position += vector(rng, [3., 0.1, 3.]);
        unit.rotation += vector(rng, [0.5; 3]);
    }
    let born = rng.usize(..40) + 500_usize.saturating_sub(units.len());
    units.extend(Unit::many(rng, born));
}

async fn a_crowd_in_3d_looks_as_with_culling_off() {
    let _shadows = SmallShadows::new();
    // Seed 9 has a rotated lamp, 10 a sun that jumps, and 14 a lens that is far off centre.
    for seed in (0..40).filter(|seed| argument("long") || [0, 1, 9, 10, 14].contains(seed)) {
        let rng = &mut Rng::with_seed(seed);
        let _taa = (seed % 2 == 1).then(with_taa);
        tree().set_physics_interpolation_enabled(seed % 4 < 3);
        let mut twins = [true, false].map(Twin::new);
        let mut units = Unit::many(rng, 600);
        let (mut triangles, mut colorful, mut history) = ([0; 2], 0, Vec::new());
        for step in 0..90 {
            // One step in three starts in a physics tick, where the engine interpolates a change.
            if step % 3 == 0 && rng.bool() {
                tick().await;
            }
            if step % 3 == 0 && !tree().is_paused() {
                live_and_die(&mut units, rng);
                let is_keyed = rng.u8(..6) > 0;
                for Twin { crowd, .. } in &mut twins {
                    match is_keyed {
                        true => crowd.upload_keyed(units.iter().map(Unit::keyed)).unwrap(),
                        false => crowd.upload(&units).unwrap(),
                    }
                }
            }
            let change = rng.u64(..);
            history.push(twins.each_mut().map(|twin| twin.change(&mut Rng::with_seed(change)))[0]);
            tree().set_pause((40..50).contains(&step));
            Os::singleton().set_low_processor_usage_mode((45..65).contains(&step));
            next_iteration().await;
            if Engine::singleton().is_in_physics_frame() || step % 3 == 0 {
                next_iteration().await;
            }
            if renderer() == "mobile" && history.last() == Some(&"a light comes or goes") {
                // In the frame in which a sun goes, Mobile reads the wrong part of its shadow map.
                server().force_draw();
            }

            let (differing, colors) = compare(twins.each_ref().map(|it| &it.field.stage.viewport));
            let is_split = twins[0].second.get_update_mode() == UpdateMode::ALWAYS;
            let second =
                if is_split { compare(twins.each_ref().map(|it| &it.second)).0 } else { 0 };
            assert!(
                differing + second <= twins[0].allowed_pixels(),
                "seed {seed}, step {step}: {differing} and {second} pixels after {:?}",
                &history[step.max(6) - 6..]
            );
            colorful += usize::from(colors > 30);
            for (sum, twin) in triangles.iter_mut().zip(&twins) {
                *sum += twin.field.triangles();
            }
        }
        assert!(colorful > 20 && triangles[0] < triangles[1] * 2 / 3, "{colorful}, {triangles:?}");
    }
}
