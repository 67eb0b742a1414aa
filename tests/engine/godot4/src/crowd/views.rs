//! What makes a crowd keep an instance that the camera's frustum does not hold.

use godot::classes::geometry_instance_3d::GiMode;
use godot::classes::*;
use godot::prelude::*;
use mmbuf::godot::{Bounds, Crowd};

use super::field::*;
use crate::stage::*;

tests![
    a_crowd_sees_a_camera_that_moves_just_before_a_forced_frame,
    a_crowd_culls_by_its_bounds_and_margin,
    a_crowd_keeps_what_probes_and_gi_need if has_device(),
    a_crowd_shows_in_a_reflection if argument("leak"),
    a_transparent_crowd_sorts_as_a_whole,
    a_crowd_repeats_with_a_parallax_layer,
];

async fn a_crowd_sees_a_camera_that_moves_just_before_a_forced_frame() {
    let mut stage = Stage::solid();
    let mut crowd = Crowd::new(stage.solid_node());
    crowd.upload(&cubes([1, 105])).unwrap();
    frame().await;
    stage.look_from(100);
    server().force_draw();
    let image = stage.viewport.get_texture().unwrap().get_image().unwrap();
    assert_eq!([1, 5].map(|cell| image.get_pixel(cell * 8 + 4, 4).a), [0., 1.]);
}

async fn a_crowd_culls_by_its_bounds_and_margin() {
    let stage = Stage::solid();
    let mut node = stage.solid_node();
    node.set_material_override(&material("spatial", "void vertex() { VERTEX.x -= 10.0; }"));
    let mut crowd = Crowd::new(node.clone());
    let cases = [
        (Bounds::Auto, 0., false),
        (Bounds::Auto, 10., true),
        (Bounds::Mesh(span(-10, -10).into()), 0., true),
        (Bounds::Radius(1.), 0., false),
        (Bounds::Radius(11.), 0., true),
        (Bounds::Fixed(span(0, 1).into()), 0., true),
    ];
    for (bounds, margin, is_drawn) in cases {
        crowd.set_bounds(bounds);
        node.set_extra_cull_margin(margin);
        // The first keeps the MultiMesh in view.
        crowd.upload(&cubes([3, 13])).unwrap();
        assert_eq!(stage.drawn().await == [3], is_drawn, "{bounds:?}, {margin}");
    }
}

async fn a_crowd_keeps_what_probes_and_gi_need() {
    let mut field = Field::new();
    field.stage.camera.look_at_from_position(Vector3::BACK * 9., Vector3::ZERO);
    let mut node = field.nodes[2].clone();
    let mut crowd = Crowd::new(node.clone());
    let mut items = cubes([0, 200, 400]);
    items[0].position.y = 1.;
    crowd.upload(&items).unwrap();
    // The kept instances share a MultiMesh with the one in view, so the camera's pass counts them.
    let kept = async |field: &Field| {
        frame().await;
        frame().await;
        (field.triangles() - 2) / 12
    };
    assert_eq!(kept(&field).await, 1);
    let (gi, mut height_field) =
        (VoxelGi::new_alloc(), GpuParticlesCollisionHeightField3D::new_alloc());
    height_field
        .set_resolution(gpu_particles_collision_height_field_3d::Resolution::RESOLUTION_256);
    for mut other in [gi.upcast::<Node3D>(), height_field.upcast()] {
        node.set_gi_mode(GiMode::DYNAMIC);
        other.set_position(Vector3::RIGHT * 200.);
        field.parent.add_child(&other);
        assert_eq!(kept(&field).await, 2, "{other}");
        other.hide();
        assert_eq!(kept(&field).await, 1, "{other}");
        other.free();
    }
    let mut environment = Environment::new_gd();
    environment.set_sdfgi_cascades(1);
    environment.set_sdfgi_enabled(true);
    node.set_gi_mode(GiMode::STATIC);
    field.stage.camera.set_environment(&environment);
    assert_eq!(kept(&field).await, 3);
}

/// Godot 4.6 leaks a texture for any reflection probe, so this has a run of its own.
async fn a_crowd_shows_in_a_reflection() {
    let mut stage = Stage::solid().colored();
    stage.camera.set_perspective(5., 0.1, 10.);
    let (mut mirror, mut metal) = (MeshInstance3D::new_alloc(), StandardMaterial3D::new_gd());
    metal.set_metallic(1.);
    metal.set_roughness(0.);
    mirror.set_mesh(&box_mesh(20., 20.));
    mirror.set_material_override(&metal);
    let mut probe = ReflectionProbe::new_alloc();
    probe.set_position(stage.camera.get_position());
    stage.viewport.add_child(&mirror);
    stage.viewport.add_child(&probe);
    // A green wall behind the camera.
    stage.multimesh.set_mesh(&box_mesh(3., 3.));
    let mut crowd = Crowd::new(stage.solid_node());
    let wall = Cube { position: Vector3::new(3.5, 0., 8.), color: Color::GREEN, ..cubes([0])[0] };
    crowd.upload(&[wall]).unwrap();
    // A probe takes a frame for each face and each degree of roughness.
    for _ in 0..20 {
        frame().await;
    }
    let middle = stage.image().await.get_pixel(32, 4);
    assert!(middle.g > 0.7 && middle.r < 0.3, "{middle}");
}

async fn a_transparent_crowd_sorts_as_a_whole() {
    let glass = |color| {
        material("spatial", &format!("void fragment() {{ ALBEDO = vec3({color}); ALPHA = 0.99; }}"))
    };
    for is_orthogonal in [true, false] {
        let (mut stage, mut water) = (Stage::solid(), MeshInstance3D::new_alloc());
        if !is_orthogonal {
            stage.camera.set_perspective(20., 0.1, 10.);
        }
        water.set_mesh(&box_mesh(7., 7.));
        water.set_position(Vector3::new(3.5, 0., 0.6));
        water.set_material_override(&glass("0, 0, 1"));
        stage.viewport.add_child(&water);
        stage.solid_node().set_material_override(&glass("1, 0, 0"));
        let mut crowd = Crowd::new(stage.solid_node());
        // The second is behind the camera, and makes the whole nearer than the water.
        let at = |z| Cube { position: Vector3::new(3.5, 0., z), ..cubes([0])[0] };
        crowd.upload(&[at(-2.), at(6.)]).unwrap();
        for culls in [true, false] {
            crowd.set_culling(culls);
            assert!(stage.image().await.get_pixel(32, 4).r > 0.9, "{is_orthogonal}, {culls}");
        }
    }
}

async fn a_crowd_repeats_with_a_parallax_layer() {
    let mut stage = Stage::flat();
    let mut layer: Gd<Node2D> = ClassDb::singleton().instantiate("Parallax2D").to();
    layer.set("repeat_size", &Vector2::new(100., 0.).to_variant());
    layer.set("repeat_times", &3.to_variant());
    stage.viewport.add_child(&layer);
    stage.node.reparent(&layer);
    let mut crowd = Crowd::new(stage.node.clone().cast::<MultiMeshInstance2D>());
    crowd.upload(&square(-97)).unwrap();
    assert_eq!(stage.drawn().await, [3]);
}
