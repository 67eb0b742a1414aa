//! What ends up in the MultiMesh, and what errors leave there.

use std::panic::{AssertUnwindSafe, catch_unwind};

use godot::classes::rendering_server::MultimeshTransformFormat;
use godot::prelude::*;
use mmbuf::godot::{Batch, Bounds, Uploader, read, upload, upload_rid};
use mmbuf::{Error, MultiMeshInstance, Rows2d, Rows3d};

use crate::stage::*;

tests![
    godots_own_types_are_instances_and_fields,
    godots_own_types_match_its_setters,
    a_2d_multimesh_with_a_count_takes_3d_data,
    every_way_in_shows_the_same,
    a_multimesh_resized_by_something_else_is_put_right,
    a_one_shot_upload_saves_and_loads,
    a_bare_rid_is_drawn,
    too_many_instances_are_refused,
    bad_input_changes_nothing,
    read_checks_formats_and_not_just_the_stride,
    a_panicking_iterator_leaves_the_uploader_usable,
    a_resource_resized_through_its_rid_is_put_right,
    an_indirect_draw_has_the_count if has_device(),
    custom_data_without_a_color_is_white,
    a_rid_that_is_no_multimesh_is_refused,
    an_instance_that_is_not_finite_shows_nothing_on_a_billboard,
];

async fn godots_own_types_match_its_setters() {
    #[derive(MultiMeshInstance)]
    struct Solid(#[transform3d] Transform3D, #[color] Color, #[custom(cast)] Vector4i);
    #[derive(MultiMeshInstance)]
    struct Flat(#[transform2d] Transform2D, #[color] Vector3, #[custom] Vector4);
    #[derive(MultiMeshInstance)]
    struct Parts(
        #[transform3d(position)] Vector3i,
        #[transform3d(rotation)] Quaternion,
        #[transform3d(scale)] Vector3,
    );

    let (mut multimesh, color) = (multimesh(), Color::from_rgba(0.25, 0.5, 0.75, 1.));
    let rows = Rows3d::from_axes([1., 2., 3.], [4., 5., 6.], [7., 8., 9.], [10., 11., 12.]);
    upload(&mut multimesh, &[Solid(rows.into(), color, Vector4i::new(1, 2, 3, 4))]).unwrap();
    assert_eq!(multimesh.get_instance_transform(0), rows.into());
    assert_eq!(multimesh.get_instance_transform(0).basis.col_b(), Vector3::new(4., 5., 6.));
    assert_eq!(
        (multimesh.get_instance_color(0), multimesh.get_instance_custom_data(0)),
        (color, Color::from_rgba(1., 2., 3., 4.))
    );

    let rows = Rows2d::from_axes([1., 2.], [3., 4.], [5., 6.]);
    upload(
        &mut multimesh,
        &[Flat(rows.into(), Vector3::new(0.25, 0.5, 0.75), Vector4::new(0.25, 0.5, 0.75, 1.))],
    )
    .unwrap();
    assert_eq!(multimesh.get_instance_transform_2d(0), rows.into());
    assert_eq!(multimesh.get_instance_transform_2d(0).b, Vector2::new(3., 4.));
    assert_eq!(
        (multimesh.get_instance_color(0), multimesh.get_instance_custom_data(0)),
        (color, color)
    );

    #[derive(MultiMeshInstance)]
    struct Based(#[transform3d(basis)] Basis, #[transform3d(scale)] Vector3);

    let (basis, scale) =
        (Basis::from_euler(EulerOrder::YXZ, Vector3::new(1., 2., 3.)), Vector3::new(2., -4., 0.5));
    upload(&mut multimesh, &[Based(basis, scale)]).unwrap();
    assert_eq!(
        multimesh.get_instance_transform(0).basis,
        basis * Basis::from_diagonal(2., -4., 0.5)
    );

    let (turn, scale) = (Quaternion::new(1., -2., 3., 4.).normalized(), Vector3::new(1., -2., 0.5));
    upload(&mut multimesh, &[Parts(Vector3i::new(1, 2, 3), turn, scale)]).unwrap();
    let expected = Transform3D::new(Basis::from_quaternion(turn), Vector3::new(1., 2., 3.))
        .scaled_local(scale);
    assert!(godot::builtin::math::ApproxEq::approx_eq(
        &multimesh.get_instance_transform(0),
        &expected
    ));
}

async fn a_2d_multimesh_with_a_count_takes_3d_data() {
    let mut stage = Stage::solid();
    stage.multimesh.set_instance_count(3);
    stage.multimesh.set_visible_instance_count(1);
    let mut uploader = Uploader::new(stage.multimesh.clone());
    uploader.upload(&cubes([1, 4, 6])).unwrap();
    assert_eq!(stage.drawn().await, [1, 4, 6]);
    assert_holds(&stage.multimesh, &cubes([1, 4, 6]));
}

async fn every_way_in_shows_the_same() {
    let multimesh = multimesh();
    let mut uploader = Uploader::<Cube>::new(multimesh.clone());
    for count in [0, 1, 64, 65, 40_000, 7] {
        for way in 0..5 {
            let items = cubes(way..way + count);
            match way {
                0 => uploader.upload_iter(items.iter().filter(|_| true)),
                1 => uploader.upload_iter(mmbuf::pack(&items)),
                2 => uploader.upload(&items),
                3 => uploader.par_upload(&items),
                _ => uploader.upload_interpolated(&items, &cubes(-count..0)),
            }
            .unwrap();
            assert_holds(&multimesh, &items);
            assert!(count == 0 || multimesh.get_aabb() == span(way, way + count - 1));
        }
    }
}

async fn a_multimesh_resized_by_something_else_is_put_right() {
    let mut stage = Stage::solid();
    let mut uploader = Uploader::new(stage.multimesh.clone());
    uploader.upload(&cubes([0, 1, 2])).unwrap();
    // The last leaves the resource looking untouched, with the server's visible count at 1.
    for sizes in [&[50][..], &[0], &[1, 3]] {
        sizes.iter().for_each(|&size| stage.multimesh.set_instance_count(size));
        uploader.upload(&cubes([3, 5, 7])).unwrap();
        assert_eq!(stage.drawn().await, [3, 5, 7]);
    }
}

async fn a_one_shot_upload_saves_and_loads() {
    let mut multimesh = multimesh();
    let mut uploader = Uploader::new(multimesh.clone()).with_capacity(99);
    uploader.upload(&cubes([500])).unwrap();
    upload(&mut multimesh, &cubes(10..20)).unwrap();
    drop(uploader);
    for path in ["res://saved.res", "res://saved.tres"] {
        let loaded = saved(&multimesh, path);
        for multimesh in [&multimesh, &loaded] {
            assert_holds(multimesh, &cubes(10..20));
            assert_eq!(
                (multimesh.get_instance_count(), multimesh.get_visible_instance_count()),
                (10, -1)
            );
            assert_eq!(
                (multimesh.get_aabb(), multimesh.get_custom_aabb()),
                (span(10, 19), Aabb::default())
            );
        }
    }
    upload(&mut multimesh, &cubes([])).unwrap();
    assert_holds(&multimesh, &[]);
}

async fn a_bare_rid_is_drawn() {
    let stage = Stage::solid();
    let bare = stage.add_rid();
    upload_rid(bare.rid, &cubes([2, 3])).unwrap();
    assert_eq!(stage.drawn().await, [2, 3]);
    let mut uploader = Uploader::from_rid(bare.rid, Bounds::Radius(1.));
    for xs in [&[0, 1, 5, 7][..], &[4], &[]] {
        uploader.upload(&cubes(xs.to_vec())).unwrap();
        assert_eq!(stage.drawn().await, xs);
    }
    upload_rid(bare.rid, &cubes([0, 6])).unwrap();
    assert_eq!(stage.drawn().await, [0, 6]);
}

async fn too_many_instances_are_refused() {
    #[derive(MultiMeshInstance, Clone, Copy)]
    struct Weightless(#[transform3d(scale, with = one)] ());

    fn one((): &()) -> f32 {
        1.
    }
    const LIMIT: usize = i32::MAX as usize / 48;
    let (crowd, error) = (
        &[Weightless(()); LIMIT + 1],
        Err(Error::TooManyInstances { instances: LIMIT + 1, limit: LIMIT }),
    );
    let mut stage = Stage::solid();
    let mut uploader = Uploader::new(stage.multimesh.clone());
    uploader.upload(&crowd[..1]).unwrap();
    assert_eq!(
        [uploader.upload(crowd), uploader.upload_iter(crowd), upload(&mut stage.multimesh, crowd)],
        [error; 3]
    );
    assert!(godot::classes::Os::singleton().get_static_memory_peak_usage() < 1 << 30);
    assert_eq!((stage.drawn().await, uploader.capacity()), (vec![0], 1));
}

async fn bad_input_changes_nothing() {
    let stage = Stage::solid();
    let mut uploader = Uploader::new(stage.multimesh.clone());
    uploader.upload(&cubes([2])).unwrap();
    assert_eq!(
        uploader.upload_interpolated(&cubes(0..3), &cubes(0..2)),
        Err(Error::UnequalStates { current: 3, previous: 2 })
    );
    let inside_out = mmbuf::Aabb { min: [1.; 3], max: [0.; 3] };
    for bounds in [
        Bounds::Radius(-1.),
        Bounds::Radius(f32::NAN),
        Bounds::Mesh(inside_out),
        Bounds::Fixed(inside_out),
    ] {
        uploader.set_bounds(bounds);
        assert!(matches!(uploader.upload(&cubes(0..3)), Err(Error::InvalidBounds(_))));
    }
    assert_eq!(stage.drawn().await, [2]);
}

async fn read_checks_formats_and_not_just_the_stride() {
    #[derive(MultiMeshInstance)]
    struct Tinted(#[transform2d] Rows2d, #[color] Color);
    #[derive(MultiMeshInstance)]
    struct Tagged(#[transform2d] Rows2d, #[custom] Color);

    let mut multimesh = multimesh();
    upload(&mut multimesh, &[Tinted(Rows2d::IDENTITY, Color::RED)]).unwrap();
    assert_eq!(
        read::<Tagged>(&multimesh).unwrap_err().to_string(),
        "the MultiMesh holds 2D transform + f32 color, but the type has 2D transform + f32 custom data: read it as the type that filled it"
    );
}

async fn a_panicking_iterator_leaves_the_uploader_usable() {
    let stage = Stage::solid();
    let mut uploader = Uploader::new(stage.multimesh.clone());
    let interrupt = |uploader: &mut Uploader<Cube>| {
        // Unlike `panic!`, this does not log an error.
        let items = cubes(0..999)
            .into_iter()
            .filter(|cube| cube.position.x < 500. || std::panic::resume_unwind(Box::new(())));
        assert!(catch_unwind(AssertUnwindSafe(|| uploader.upload_iter(items))).is_err());
    };
    for xs in [[2, 3], [5, 6]] {
        uploader.upload(&cubes(xs)).unwrap();
        interrupt(&mut uploader);
        assert_eq!(stage.drawn().await, xs);
    }
    drop(uploader);
    assert_eq!(stage.drawn().await, [5, 6]);
}

async fn a_resource_resized_through_its_rid_is_put_right() {
    let stage = Stage::solid();
    let mut uploader = Uploader::new(stage.multimesh.clone());
    uploader.upload(&cubes([100, 101])).unwrap();
    upload_rid(stage.multimesh.get_rid(), &cubes(0..5)).unwrap();
    assert_eq!(stage.drawn().await, [0, 1, 2, 3, 4]);
    uploader.upload(&cubes([6, 7])).unwrap();
    assert_eq!(stage.drawn().await, [6, 7]);
    server().multimesh_allocate_data(
        stage.multimesh.get_rid(),
        2,
        MultimeshTransformFormat::TRANSFORM_2D,
    );
    uploader.upload(&cubes([2, 4])).unwrap();
    assert_eq!(stage.drawn().await, [2, 4]);
}

async fn an_indirect_draw_has_the_count() {
    let stage = Stage::solid();
    let rid = server().multimesh_create();
    server()
        .multimesh_allocate_data_ex(rid, 4, MultimeshTransformFormat::TRANSFORM_3D)
        .color_format(true)
        .custom_data_format(true)
        .use_indirect(true)
        .done();
    server().multimesh_set_mesh(rid, stage.multimesh.get_mesh().unwrap().get_rid());
    let mut uploader = Uploader::from_rid(rid, Bounds::Radius(1.));
    uploader.upload(&cubes(4..8)).unwrap();
    upload_rid(rid, &cubes(0..4)).unwrap();
    // Only the render thread may read the command, and drawing a wrong one would never end.
    if let (Some(mut device), false) = (server().get_rendering_device(), threaded()) {
        let command = device.buffer_get_data(server().multimesh_get_command_buffer_rd_rid(rid));
        assert_eq!(command.decode_u32(4), Ok(4));
    }
    let instance =
        server().instance_create2(rid, stage.camera.get_world_3d().unwrap().get_scenario());
    assert_eq!(stage.drawn().await, [0, 1, 2, 3]);
    server().free_rid(instance);
    // The engine leaves this to leak.
    if let Some(device) = server().get_rendering_device() {
        let command = server().multimesh_get_command_buffer_rd_rid(rid);
        server().call_on_render_thread(&device.callable("free_rid").bindv(&varray![command]));
    }
    server().free_rid(rid);
}

async fn custom_data_without_a_color_is_white() {
    #[derive(MultiMeshInstance)]
    struct Tagged(#[transform3d(position)] [i32; 3], #[custom] [f32; 4]);

    tree().set_physics_interpolation_enabled(true);
    let items = [1, 5].map(|x| Tagged([x, 0, 0], [0.25, 0., 0.125, 0.]));
    for way in 0..4 {
        let mut stage = Stage::solid().colored();
        let mut uploader = Uploader::new(stage.multimesh.clone()).with_capacity(9);
        match way {
            0 => upload(&mut stage.multimesh, &items),
            1 => uploader.upload_interpolated(&items, &items),
            _ => uploader.upload(&items),
        }
        .unwrap();
        let _kept = (way < 3).then_some(uploader);
        assert_eq!(stage.colors().await, [(1, Color::WHITE), (5, Color::WHITE)]);
        for multimesh in [&stage.multimesh, &saved(&stage.multimesh, "res://saved.res")] {
            assert_eq!(read::<Tagged>(multimesh), Ok(mmbuf::pack(&items)));
        }
    }
}

async fn a_rid_that_is_no_multimesh_is_refused() {
    let mesh = box_mesh(1., 1.);
    let freed = server().multimesh_create();
    server().free_rid(freed);
    // Asking about a RID would wait for a render thread.
    let rids = [Rid::Invalid, freed, mesh.get_rid()];
    for rid in rids.into_iter().take(if threaded() { 1 } else { 3 }) {
        let mut uploader = Uploader::from_rid(rid, Bounds::Fixed(span(0, 7).into()));
        let items = cubes([1]);
        let results = [
            uploader.upload(&items),
            uploader.upload_keyed((0..).zip(&items)),
            uploader.upload_batch(&mut Batch::new()),
            upload_rid(rid, &items),
        ];
        assert_eq!(results, [Err(Error::InvalidRid); 4]);
        frame().await;
    }
}

async fn an_instance_that_is_not_finite_shows_nothing_on_a_billboard() {
    const FACING: &str = "void vertex() { MODELVIEW_MATRIX = VIEW_MATRIX * mat4(INV_VIEW_MATRIX[0], INV_VIEW_MATRIX[1], INV_VIEW_MATRIX[2], MODEL_MATRIX[3]); }";
    tree().set_physics_interpolation_enabled(true);
    let at = |x: f32, color: Color| Cube {
        position: Vector3::new(x, 0., 0.),
        color: color.with_alpha(0.5),
        ..cubes([0]).remove(0)
    };
    let clean = |x| [at(1., Color::GREEN), at(x, Color::BLUE)];
    let broken = |x| {
        [0, 2, 1, 2].map(|index| clean(x).get(index).cloned().unwrap_or(at(f32::NAN, Color::RED)))
    };
    for alpha in ["", "ALPHA = COLOR.a;"] {
        let code = format!("{FACING} void fragment() {{ ALBEDO = COLOR.rgb; {alpha} }}");
        let billboard = material("spatial", &code);
        for way in ["uploader", "one shot", "RID", "RID with bounds", "interpolated"] {
            let mut stages = [(); 2].map(|()| Stage::solid());
            let mut kept = Vec::new();
            tick().await;
            let states =
                [[5., 3.].map(|x| broken(x).to_vec()), [5., 3.].map(|x| clean(x).to_vec())];
            for (stage, [now, before]) in stages.iter_mut().zip(states) {
                stage.multimesh.get_mesh().unwrap().surface_set_material(0, &billboard);
                let (bare, mut uploader) = (stage.add_rid(), stage.uploader());
                match way {
                    "uploader" => uploader.upload(&now),
                    "one shot" => upload(&mut stage.multimesh, &now),
                    "RID" => upload_rid(bare.rid, &now),
                    "RID with bounds" => {
                        Uploader::from_rid(bare.rid, Bounds::Radius(1.)).upload(&now)
                    }
                    _ => uploader.upload_interpolated(&now, &before),
                }
                .unwrap();
                kept.push((uploader, bare));
            }
            for _ in 0..2 {
                let (differing, colors) = differing_pixels(&stages).await;
                assert_eq!((differing, colors), (0, 3), "{way} {alpha}");
            }
            if !way.starts_with("RID") {
                assert_eq!(read::<Cube>(&stages[0].multimesh).unwrap()[2].color, [0., 0., 1., 0.5]);
            }
        }
    }
}

async fn godots_own_types_are_instances_and_fields() {
    #[derive(mmbuf::MultiMeshInstance)]
    struct Sprite(
        #[transform2d] Transform2D,
        #[color(rgb)] Color,
        #[color(a)] bool,
        #[custom] Rect2,
    );

    let (mut solid, mut flat) = (multimesh(), multimesh());
    let transform = Transform3D::IDENTITY.rotated(Vector3::UP, 1.).translated(Vector3::ONE);
    mmbuf::godot::upload(&mut solid, &[transform]).unwrap();
    assert_eq!(solid.get_instance_transform(0), transform);

    let (transform, uv) = (Transform2D::from_angle(1.), Rect2::from_components(1., 2., 3., 4.));
    mmbuf::godot::upload(&mut flat, &[Sprite(transform, Color::CYAN, false, uv)]).unwrap();
    assert_eq!(flat.get_instance_color(0), Color::CYAN.with_alpha(0.));
    assert_eq!(flat.get_instance_custom_data(0), Color::from_rgba(1., 2., 3., 4.));
    mmbuf::godot::upload(&mut flat, &[transform]).unwrap();
    assert_eq!(flat.get_instance_transform_2d(0), transform);
    assert_eq!(mmbuf::Aabb::from(uv), mmbuf::Aabb { min: [1., 2., 0.], max: [4., 6., 0.] });
}
