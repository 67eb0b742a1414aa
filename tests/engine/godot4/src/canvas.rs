//! The traps of drawing in 2D.

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::object::ConnectFlags;
use godot::classes::{INode2D, MultiMesh, QuadMesh};
use godot::prelude::*;
use mmbuf::godot::{Bounds, Uploader, upload, upload_rid};

use crate::stage::*;

tests![
    far_2d_instances_stay_drawn,
    far_2d_instances_on_a_rid_stay_drawn,
    draw_multimesh_is_never_culled,
    bounds_follow_the_mesh_in_2d,
    a_changed_handler_may_use_or_drop_the_uploader,
    every_2d_upload_is_drawn_beside_motion_vectors,
];

async fn far_2d_instances_stay_drawn() {
    for way in ["uploader", "one shot", "by hand"] {
        let mut stage = Stage::flat();
        let mut uploader = Uploader::new(stage.multimesh.clone());
        for x in [1, 5000, -70_000] {
            stage.look_from(x - 1);
            match way {
                "uploader" => uploader.upload(&square(x)).unwrap(),
                "one shot" => upload(&mut stage.multimesh, &square(x)).unwrap(),
                _ => upload_by_hand(&mut stage.multimesh, &square(x)),
            }
            let vanishes = way == "by hand" && x != 1;
            assert_eq!(stage.drawn().await, if vanishes { vec![] } else { vec![x] }, "{way}");
        }
    }
}

async fn far_2d_instances_on_a_rid_stay_drawn() {
    for bounds in [Bounds::Auto, Bounds::Radius(1.)] {
        let mut stage = Stage::flat();
        let bare = stage.add_rid();
        let mut uploader = Uploader::from_rid(bare.rid, bounds);
        // The item takes its rectangle now, before any upload.
        frame().await;
        for x in [1, 5000, -70_000] {
            stage.look_from(x - 1);
            uploader.upload(&square(x)).unwrap();
            assert_eq!(stage.drawn().await, [x]);
        }
    }
}

#[derive(GodotClass)]
#[class(no_init, base = Node2D)]
struct Painter {
    multimesh: Gd<MultiMesh>,
    base: Base<Node2D>,
}

#[godot_api]
impl INode2D for Painter {
    fn draw(&mut self) {
        let multimesh = self.multimesh.clone();
        self.base_mut().call("draw_multimesh", &[multimesh.to_variant(), Variant::nil()]);
    }
}

async fn draw_multimesh_is_never_culled() {
    for way in ["uploader", "drawn first", "one shot", "one shot on the RID"] {
        let mut stage = Stage::flat();
        let mut multimesh = stage.multimesh.duplicate_resource();
        let mut uploader =
            (way == "uploader" || way == "drawn first").then(|| Uploader::new(multimesh.clone()));
        stage
            .node
            .add_child(&Gd::from_init_fn(|base| Painter { multimesh: multimesh.clone(), base }));
        if way == "drawn first" {
            frame().await;
        }
        for (x, expected) in [(900, vec![]), (3, vec![3])] {
            match &mut uploader {
                Some(uploader) => uploader.upload(&square(x)),
                None if way == "one shot" => upload(&mut multimesh, &square(x)),
                None => upload_rid(multimesh.get_rid(), &square(x)),
            }
            .unwrap();
            assert_eq!(stage.drawn().await, expected, "{way}");
        }
    }
}

async fn bounds_follow_the_mesh_in_2d() {
    let mut stage = Stage::flat();
    let mut uploader = stage.uploader();
    uploader.upload(&square(-3)).unwrap();
    assert_eq!((stage.drawn().await, stage.multimesh.get_aabb().size.x), (vec![], 1.));
    stage.multimesh.get_mesh().unwrap().cast::<QuadMesh>().set_size(Vector2::new(9., 1.));
    frame().await;
    assert_eq!(stage.drawn().await, [0, 1]);
}

async fn a_changed_handler_may_use_or_drop_the_uploader() {
    tree().set_physics_interpolation_enabled(true);
    for (cause, drops) in [("mesh", true), ("mesh", false), ("end of a tick", true)] {
        let mut stage = Stage::flat();
        let mut uploader = stage.uploader().with_capacity(9);
        tick().await;
        if cause == "mesh" {
            uploader.upload(&square(3)).unwrap();
            stage.multimesh.get_mesh().unwrap().cast::<QuadMesh>().set_size(Vector2::new(1., 2.));
        } else {
            uploader.upload_interpolated(&square(3), &square(1)).unwrap();
        }
        let kept = Rc::new(Cell::new(None));
        let (mut uploader, keeper) = (Some(uploader), kept.clone());
        // It is called once, since the uploader emits the signal again from inside the handler.
        let handler = Callable::from_fn("handler", move |_| {
            let mut uploader = uploader.take().unwrap();
            if !drops {
                uploader.upload(&square(5)).unwrap();
                keeper.set(Some(uploader));
            }
        });
        stage.multimesh.connect_flags("changed", &handler, ConnectFlags::ONE_SHOT);
        tick().await;
        frame().await;
        let expected = if drops { (vec![3], 1) } else { (vec![5], 9) };
        assert_eq!(
            (stage.drawn().await, stage.multimesh.get_instance_count()),
            expected,
            "{cause}"
        );
    }
}

async fn every_2d_upload_is_drawn_beside_motion_vectors() {
    tree().set_physics_interpolation_enabled(true);
    for way in ["uploader", "blended", "one shot", "RID"] {
        let (mut stage, mut other) = (Stage::flat(), Stage::solid());
        let bare = stage.add_rid();
        let mut uploader = match way {
            "RID" => Uploader::from_rid(bare.rid, Bounds::Auto),
            _ => stage.uploader(),
        };
        for x in 0..8 {
            other.viewport.set_use_taa((2..6).contains(&x));
            match way {
                "one shot" => upload(&mut stage.multimesh, &square(x)),
                "blended" => uploader.upload_interpolated(&square(x), &square(x)),
                _ => uploader.upload(&square(x)),
            }
            .unwrap();
            assert_eq!(stage.drawn().await, [x], "{way}");
        }
    }
}
