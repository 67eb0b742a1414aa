//! Growing, shrinking, and what a steady frame costs.

use std::collections::HashSet;

use mmbuf::godot::{Batch, Uploader};
use mmbuf::{Error, MultiMeshInstance, Order};

use crate::stage::*;

tests![
    counts_swing_with_nothing_lost_and_memory_given_back,
    a_wavering_count_stops_reallocating,
    with_capacity_sets_a_floor,
    a_steady_frame_neither_allocates_nor_copies,
    steady_blended_sorted_and_batched_frames_allocate_nothing,
    an_endless_iterator_is_an_error_and_keeps_no_memory,
    // Filling 2 GiB takes too long unless the build is optimised.
    an_endless_iterator_with_no_size_hint_is_too if !cfg!(debug_assertions),
];

async fn counts_swing_with_nothing_lost_and_memory_given_back() {
    let multimesh = multimesh();
    let mut uploader = Uploader::new(multimesh.clone());
    let mut memory = Vec::new();
    for count in [0, 3, 100_000, 2, 0] {
        let items = cubes(0..count);
        for _ in 0..if count < 3 { 64 } else { 2 } {
            uploader.upload(&items).unwrap();
            assert_eq!(multimesh.get_visible_instance_count(), count);
            frame().await;
        }
        assert_holds(&multimesh, &items);
        assert_eq!(uploader.capacity() as i32, multimesh.get_instance_count());
        assert!(multimesh.get_instance_count() <= count + count / 8);
        memory.push(engine_memory());
    }
    assert!(memory[2] - memory[1] > 8_000_000 && memory[3] - memory[1] < 2_000_000, "{memory:?}");
}

async fn a_wavering_count_stops_reallocating() {
    let (multimesh, items) = (multimesh(), cubes(0..1100));
    let mut uploader = Uploader::new(multimesh.clone());
    let sizes: HashSet<i32> = (0..300)
        .map(|step| {
            uploader.upload(&items[..900 + step * 37 % 200]).unwrap();
            multimesh.get_instance_count()
        })
        .collect();
    assert!(sizes.len() <= 4, "{sizes:?}");
}

async fn with_capacity_sets_a_floor() {
    let stage = Stage::solid();
    let mut uploader = Uploader::new(stage.multimesh.clone()).with_capacity(100);
    assert_eq!(uploader.capacity(), 100);
    uploader.upload(&cubes(0..8)).unwrap();
    (0..70).for_each(|_| uploader.upload(&cubes([3])).unwrap());
    assert_eq!((stage.multimesh.get_instance_count(), stage.drawn().await), (100, vec![3]));
}

async fn a_steady_frame_neither_allocates_nor_copies() {
    /// With no color, so that the Compatibility renderer keeps the array too.
    #[derive(MultiMeshInstance)]
    struct Bare(#[transform3d(scale)] f32);

    const COUNT: usize = 10_000;
    for interpolated in [false, true] {
        tree().set_physics_interpolation_enabled(interpolated);
        let mut stage = Stage::solid();
        stage.look_from(100);
        let mut uploader = Uploader::<Bare>::new(stage.multimesh.clone());
        for step in 0..12 {
            tick().await;
            // While packing, a copy of the array would show as memory that was not there before.
            let (before, mut during) = (engine_memory(), None);
            let items = (0..COUNT).map(|_| {
                during.get_or_insert_with(engine_memory);
                Bare(1.)
            });
            let rust = allocation_counter::measure(|| uploader.upload_iter(items).unwrap());
            let grown = during.unwrap().max(engine_memory()) - before;
            assert!(
                step < 8
                    || (rust.count_total == 0 && grown < (COUNT * Bare::STRIDE_BYTES / 2) as i64),
                "{rust:?}, {grown}"
            );
            if step == 0 {
                // Makes the engine keep its own copy from now on.
                stage.multimesh.get_instance_transform(0);
            }
        }
    }
}

async fn steady_blended_sorted_and_batched_frames_allocate_nothing() {
    tree().set_physics_interpolation_enabled(true);
    let (mut items, mut batch) = (cubes(100..3500), Batch::new());
    for way in 0..12 {
        let _taa = (way >= 8).then(with_taa);
        let mut stage = Stage::solid();
        let mut uploader = stage.uploader();
        uploader.set_order([Order::AsGiven, Order::FarToNear([0.; 3])][way / 4 % 2]);
        let mut memory = 0;
        for step in 0..10 {
            tick().await;
            items.rotate_left(7);
            let keys = (step * 5..).zip(&items);
            let rust = allocation_counter::measure(|| {
                match way % 4 {
                    0 => uploader.upload(&items),
                    1 => uploader.upload_interpolated(&items, &items),
                    2 => uploader.upload_keyed(keys),
                    _ => {
                        batch.fill(&items);
                        uploader.upload_batch(&mut batch)
                    }
                }
                .unwrap();
                server().force_draw();
            });
            // A render thread makes copies of its own, at times of its own.
            let grown = engine_memory() - std::mem::replace(&mut memory, engine_memory());
            assert!(
                step < 8 || rust.count_total == 0 && (grown < 120_000 || threaded()),
                "{way}: {rust:?}, {grown}"
            );
        }
    }
}

async fn an_endless_iterator_is_an_error_and_keeps_no_memory() {
    refuses(std::iter::repeat(cubes([0])[0].pack())).await;
}

async fn an_endless_iterator_with_no_size_hint_is_too() {
    refuses(std::iter::repeat(cubes([0])[0].pack()).filter(|_| true)).await;
}

async fn refuses(endless: impl Iterator<Item = CubePacked>) {
    let stage = Stage::solid();
    let mut uploader = Uploader::<Cube>::new(stage.multimesh.clone());
    uploader.upload(&cubes([2])).unwrap();
    let before = engine_memory();
    assert!(matches!(uploader.upload_iter(endless), Err(Error::TooManyInstances { .. })));
    assert!(engine_memory() - before < 1 << 20);
    assert_eq!(stage.drawn().await, [2]);
}
