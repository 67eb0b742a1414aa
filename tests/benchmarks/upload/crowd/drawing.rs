//! The triangles and the time of a whole drawn frame, with three levels and a sun.

use std::time::Instant;

use godot::classes::viewport::{RenderInfo, RenderInfoType};
use godot::classes::{DirectionalLight3D, RenderingServer};
use godot::prelude::*;
use mmbuf::godot::Uploader;

use super::army::{Army, Scene};
use crate::cases::judge::median;
use crate::{frame, tree};

pub(super) async fn report(count: usize) {
    let (army, mut root) = (Army::new(count), tree().get_root().unwrap());
    let mut sun = DirectionalLight3D::new_alloc();
    sun.set_rotation(Vector3::new(-0.7, 2., 0.));
    sun.set_shadow(true);
    root.add_child(&sun);
    for way in ["an instance for each", "Crowd", "Uploader"] {
        let scene = Scene::new(&army);
        let mut crowd = (way == "Crowd").then(|| scene.crowd());
        let mut uploader =
            (way == "Uploader").then(|| Uploader::for_node(scene.at_any_distance(0)));
        let instances = if way.ends_with("each") { instances(&army, &scene) } else { Vec::new() };
        let mut times = Vec::new();
        for _ in 0..6 {
            let start = Instant::now();
            if let Some(crowd) = &mut crowd {
                crowd.upload(&army.soldiers).unwrap();
            }
            if let Some(uploader) = &mut uploader {
                uploader.upload(&army.soldiers).unwrap();
            }
            frame().await;
            // Reading the picture waits for the driver.
            root.get_texture().unwrap().get_image();
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
        let [seen, shading] = [RenderInfoType::VISIBLE, RenderInfoType::SHADOW]
            .map(|pass| root.get_render_info(pass, RenderInfo::PRIMITIVES_IN_FRAME));
        let time = median(times);
        println!(
            "{count:9}  drawn by {way:22}{time:8.0} ms, {seen} triangles, {shading} in shadows"
        );
        for instance in instances {
            RenderingServer::singleton().free_rid(instance);
        }
    }
    sun.free();
}

/// What a `MeshInstance3D` for each soldier and level would give the server.
fn instances(army: &Army, scene: &Scene) -> Vec<Rid> {
    let (mut server, mut instances) = (RenderingServer::singleton(), Vec::new());
    let scenario = scene.camera.get_world_3d().unwrap().get_scenario();
    for node in &scene.levels {
        let mesh = node.get_multimesh().unwrap().get_mesh().unwrap().get_rid();
        let [begin, end] = [node.get_visibility_range_begin(), node.get_visibility_range_end()];
        for record in mmbuf::pack(&army.soldiers) {
            let instance = server.instance_create2(mesh, scenario);
            server.instance_set_transform(instance, record.transform.into());
            let fade = godot::classes::rendering_server::VisibilityRangeFadeMode::DISABLED;
            server.instance_geometry_set_visibility_range(instance, begin, end, 0., 0., fade);
            instances.push(instance);
        }
    }
    instances
}
