//! Draw order, judged by which of several instances in one cell ends up on top.

use godot::prelude::*;
use mmbuf::godot::Batch;
use mmbuf::{MultiMeshInstance, Order};

use crate::stage::*;

tests![every_kind_of_upload_is_drawn_in_order, sprites_are_sorted_by_y];

async fn every_kind_of_upload_is_drawn_in_order() {
    tree().set_physics_interpolation_enabled(true);
    let mut stage = Stage::solid();
    let glass =
        "render_mode depth_test_disabled; void fragment() { ALBEDO = COLOR.rgb; ALPHA = 1.0; }";
    stage.solid_node().set_material_override(&material("spatial", glass));
    let (mut uploader, mut batch) = (stage.uploader(), Batch::new());
    let items: Vec<Cube> =
        [(Color::RED, 0.), (Color::WHITE, f32::NAN), (Color::GREEN, -4.), (Color::BLUE, -2.)]
            .map(|(color, z)| Cube {
                position: Vector3::new(3., 0., z),
                color,
                ..cubes([3]).remove(0)
            })
            .into();
    let eye = [3., 0., 2.];
    for (order, top) in [
        (Order::FarToNear(eye), Color::RED),
        (Order::NearToFar(eye), Color::GREEN),
        (Order::Along([0., 0., 1.]), Color::RED),
        (Order::Y, Color::BLUE),
        (Order::AsGiven, Color::BLUE),
    ] {
        for way in 0..7 {
            uploader.set_order(if way == 6 { Order::AsGiven } else { order });
            batch.set_order(if way == 6 { order } else { Order::AsGiven });
            batch.fill(&items);
            match way {
                0 => uploader.upload(&items),
                1 => uploader.par_upload(&items),
                2 => uploader.upload_iter(items.iter().filter(|_| true)),
                3 => uploader.upload_interpolated(&items, &items),
                4 => uploader.upload_keyed((0..).zip(&items)),
                _ => uploader.upload_batch(&mut batch),
            }
            .unwrap();
            assert_eq!(stage.colors().await, [(3, top)], "{order:?}, way {way}");
        }
    }
}

async fn sprites_are_sorted_by_y() {
    #[derive(MultiMeshInstance)]
    struct Sprite(#[transform2d(position)] [f32; 2], #[color] Color);

    let mut stage = Stage::flat();
    let mut uploader = stage.uploader();
    uploader.set_order(Order::Y);
    for (y, top) in [(0.2, Color::RED), (-0.2, Color::GREEN)] {
        uploader.upload(&[Sprite([1., y], Color::RED), Sprite([1., 0.], Color::GREEN)]).unwrap();
        assert_eq!(stage.colors().await, [(1, top)]);
    }
}
