//! Random steps, after each of which the pixels and `read` must match a plain model.
//!
//! The argument `long` makes it forty times as long.

use std::collections::HashMap;

use fastrand::Rng;
use godot::classes::{Engine, MultiMesh};
use godot::prelude::*;
use mmbuf::godot::{Batch, Uploader, read, upload};
use mmbuf::{MultiMeshInstance, Order};

use crate::stage::*;

tests![random_steps_in_3d, random_steps_in_2d, random_steps_beside_taa];

#[derive(MultiMeshInstance)]
struct Solid(#[transform3d(position)] [f32; 3], #[custom(x)] u8);

#[derive(MultiMeshInstance)]
struct Flat(#[transform2d(position)] [f32; 2], #[custom(x)] u8);

async fn random_steps_in_3d() {
    run(Stage::solid, |(key, x)| Solid([x, 0., 0.], key)).await;
}

async fn random_steps_in_2d() {
    run(Stage::flat, |(key, x)| Flat([x, 0.], key)).await;
}

async fn random_steps_beside_taa() {
    let _taa = with_taa();
    random_steps_in_3d().await;
    random_steps_in_2d().await;
}

/// An instance's key, and its X.
type Item = (u8, f32);

#[derive(Default)]
struct Model {
    items: Vec<Item>,
    /// The tick of a blend, and each instance's previous X.
    blend: Option<(u64, Vec<f32>)>,
    /// The uploader that wrote last. The first is the node's, and the second the resource's.
    owner: Option<usize>,
    /// The tick of the owner's last keyed upload, and the keys of its last one before that tick.
    keyed: Option<(u64, HashMap<u8, f32>)>,
    width: f32,
}

fn now() -> u64 {
    Engine::singleton().get_physics_frames()
}

impl Model {
    fn interpolates(&self, stage: &Stage) -> bool {
        tree().is_physics_interpolation_enabled()
            && (self.owner == Some(1) || stage.node.is_physics_interpolated())
    }

    /// What the coming frame shows.
    fn frame(&mut self, stage: &Stage) -> Vec<Item> {
        let goes_on = self.interpolates(stage);
        self.blend.take_if(|(tick, _)| *tick != now() || !goes_on);
        let fraction = Engine::singleton().get_physics_interpolation_fraction() as f32;
        let previous =
            |slot: usize, x| self.blend.as_ref().map_or(x, |(_, previous)| previous[slot]);
        let blended = |(slot, &(key, x)): (usize, &Item)| {
            (key, x + (previous(slot, x) - x) * (1. - fraction))
        };
        self.items.iter().enumerate().map(blended).collect()
    }
}

#[track_caller]
fn assert_reads<T: MultiMeshInstance>(multimesh: &Gd<MultiMesh>, items: &[Item], story: &str) {
    let records = if items.is_empty() && multimesh.get_instance_count() == 0 {
        Vec::new()
    } else {
        read::<T>(multimesh).unwrap()
    };
    let found = mmbuf::as_floats(&records)
        .chunks(T::STRIDE)
        .map(|record| (record[T::STRIDE - 4] as u8, record[3]));
    let found: Vec<Item> = found.collect();
    let agree = found.len() == items.len()
        && found.iter().zip(items).all(|(a, b)| a.0 == b.0 && (a.1 - b.1).abs() < 1e-3);
    assert!(agree, "{found:?} is not {items:?} after {story}");
}

async fn run<T: MultiMeshInstance + Sync>(new_stage: fn() -> Stage, instance: fn(Item) -> T) {
    for seed in 0..if argument("long") { 40 } else { 1 } {
        let (rng, mut stage) = (&mut Rng::with_seed(seed), new_stage());
        let (mut uploaders, mut batch) = ([None, None], Batch::new());
        let (mut model, mut story) =
            (Model { width: 1., ..Model::default() }, format!("seed {seed}:"));
        tree().set_physics_interpolation_enabled(true);
        for _step in 0..120 {
            let (action, which) = (rng.u8(..18), usize::from(rng.u8(..4) == 0));
            story += &format!(" {action}/{which}");
            if rng.u8(..3) == 0 {
                tick().await;
            }
            let mut settles = false;
            match action {
                0..=10 => {
                    let mut keys: Vec<u8> =
                        (0..[4, 4, 4, 60][rng.usize(..4)]).filter(|_| rng.u8(..4) > 0).collect();
                    rng.shuffle(&mut keys);
                    let mut place =
                        |key: u8| (key, if key < 4 { rng.i8(-4..12).into() } else { 500. });
                    let given: Vec<Item> = keys.iter().map(|&key| place(key)).collect();
                    let before: Vec<Item> = keys.iter().map(|&key| place(key)).collect();
                    let [items, previous] = [&given, &before]
                        .map(|all| all.iter().copied().map(instance).collect::<Vec<T>>());
                    if uploaders[which].is_none() && which == 0 {
                        // The node is about to get a new copy, which the other uploader does not have.
                        uploaders[1] = None;
                        model.owner = None;
                    }
                    let uploader = uploaders[which].get_or_insert_with(|| match which {
                        0 => stage.uploader(),
                        _ => Uploader::new(stage.multimesh.clone()),
                    });
                    let sorted = action != 4 && rng.bool();
                    uploader.set_order(if sorted {
                        Order::Along([1., 0., 0.])
                    } else {
                        Order::AsGiven
                    });
                    batch.fill(&items);
                    match action {
                        0 => uploader.upload(&items),
                        1 => uploader.par_upload(&items),
                        2 => uploader.upload_iter(items.iter().filter(|_| true)),
                        3 => uploader.upload_batch(&mut batch),
                        4 => upload(&mut stage.multimesh, &items),
                        5 | 6 => uploader.upload_interpolated(&items, &previous),
                        _ => uploader
                            .upload_keyed(keys.iter().map(|&key| u64::from(key)).zip(&items)),
                    }
                    .unwrap();

                    let owner = (action != 4).then_some(which);
                    let earlier: HashMap<u8, f32> =
                        match model.keyed.take().filter(|_| model.owner == owner) {
                            _ if action < 7 => before.into_iter().collect(),
                            Some((tick, earlier)) if tick == now() => earlier,
                            Some(_) => model.items.iter().copied().collect(),
                            None => HashMap::new(),
                        };
                    (model.items, model.owner) = (given, owner);
                    if sorted {
                        model.items.sort_by(|a, b| a.1.total_cmp(&b.1));
                    }
                    let previous =
                        model.items.iter().map(|(key, x)| *earlier.get(key).unwrap_or(x)).collect();
                    model.blend =
                        (action >= 5 && model.interpolates(&stage)).then_some((now(), previous));
                    model.keyed = (action >= 7).then_some((now(), earlier));
                    assert_reads::<T>(&stage.multimesh, &model.items, &story);
                    let copy = if rng.bool() {
                        stage.multimesh.duplicate_resource()
                    } else {
                        saved(&stage.multimesh, "res://model.res")
                    };
                    assert_reads::<T>(&copy, &model.items, &story);
                    let xs = || model.items.iter().map(|item| item.1);
                    let span =
                        xs().fold(f32::MIN, f32::max) - xs().fold(f32::MAX, f32::min) + model.width;
                    assert!(model.items.is_empty() || copy.get_aabb().size.x == span, "{story}");
                }
                11 => {
                    uploaders[which] = None;
                    if model.owner.take_if(|owner| *owner == which).is_some() {
                        model.blend = None;
                    }
                }
                12 | 13 => {
                    model.width = [1., 3., 7.][rng.usize(..3)];
                    stage.multimesh.set_mesh(&box_mesh(model.width, 1.));
                    // A canvas item takes its new rectangle a frame later.
                    if stage.node.is_class("CanvasItem") {
                        settles = true;
                    }
                }
                14 => tree().set_pause(rng.bool()),
                15 => tree().set_physics_interpolation_enabled(rng.u8(..3) > 0),
                16 => stage.node.set(
                    "physics_interpolation_mode",
                    &[0, 1, MODE_OFF][rng.usize(..3)].to_variant(),
                ),
                _ => {}
            }
            for idle in 0..[0, 1, 1, 2, 8][rng.usize(..5)] + 2 * usize::from(settles) {
                let (expected, drawn) = (model.frame(&stage), stage.drawn().await);
                for cell in (0..8).filter(|_| idle > 0 || !settles) {
                    let gaps =
                        expected.iter().map(|item| (item.1 - cell as f32).abs() - model.width / 2.);
                    let gap = gaps.fold(f32::MAX, f32::min);
                    assert!(
                        gap.abs() < 0.1 || (gap < 0.) == drawn.contains(&cell),
                        "{drawn:?} is not {expected:?} after {story}"
                    );
                }
                assert_reads::<T>(&stage.multimesh, &expected, &story);
            }
        }
        tree().set_pause(false);
    }
}
