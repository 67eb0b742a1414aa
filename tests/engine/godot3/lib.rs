//! A library that uploads from inside Godot 3, for `../scripts/upload3.gd` to read back.

#![allow(missing_docs, unexpected_cfgs, reason = "in the binding's macros")]

use gdnative::api::MultiMesh;
use gdnative::prelude::*;
use mmbuf::{MultiMeshInstance, Rows2d, Rows3d};

#[derive(MultiMeshInstance)]
struct Boid(#[transform3d] Transform, #[color(u8)] Color, #[custom(f32)] Color);

#[derive(MultiMeshInstance)]
struct Sprite(#[transform2d] Transform2D, #[color] Vector3, #[custom(u8)] Color);

const _: () = assert!(Boid::STRIDE == 17);

#[derive(NativeClass)]
#[inherit(Reference)]
struct Uploads;

#[methods]
impl Uploads {
    fn new(_base: &Reference) -> Self {
        Self
    }

    /// The transforms go through the rows and back, to test both conversions.
    #[method]
    fn solid(&self, multimesh: Ref<MultiMesh>, items: Vec<(Transform, Color, Color)>) {
        let boids: Vec<Boid> = items
            .into_iter()
            .map(|(t, color, custom)| Boid(Rows3d::from(t).into(), color, custom))
            .collect();
        // SAFETY: the script that owns it is single-threaded.
        let multimesh = unsafe { multimesh.assume_safe() };
        mmbuf::gdnative::upload(&multimesh, &boids).unwrap();
    }

    #[method]
    fn refuses_over_2_gib(&self, multimesh: Ref<MultiMesh>) -> bool {
        #[derive(MultiMeshInstance, Clone, Copy)]
        struct Weightless(#[transform3d(scale, with = one)] ());

        fn one((): &()) -> f32 {
            1.
        }
        // SAFETY: the script that owns it is single-threaded.
        let multimesh = unsafe { multimesh.assume_safe() };
        let result = mmbuf::gdnative::upload(&multimesh, &[Weightless(()); (1 << 31) / 48 + 1]);
        matches!(result, Err(mmbuf::Error::TooManyInstances { .. }))
    }

    #[method]
    fn flat(&self, multimesh: Ref<MultiMesh>, items: Vec<(Transform2D, Color, Color)>) {
        let sprite = |(t, c, custom): (Transform2D, Color, Color)| {
            Sprite(Rows2d::from(t).into(), Vector3::new(c.r, c.g, c.b), custom)
        };
        let sprites: Vec<Sprite> = items.into_iter().map(sprite).collect();
        // SAFETY: the script that owns it is single-threaded.
        let multimesh = unsafe { multimesh.assume_safe() };
        mmbuf::gdnative::upload(&multimesh, &sprites).unwrap();
    }
}

fn init(handle: InitHandle) {
    handle.add_class::<Uploads>();
}

godot_init!(init);
