//! Batches on other threads, where the binding panics at any engine call.

use std::thread;

use mmbuf::godot::{Batch, Uploader};

use crate::stage::*;

tests![
    a_worker_fills_grows_and_edits_a_batch,
    a_worker_that_fills_during_the_frame_does_not_change_it,
    batches_lost_on_workers_are_freed,
];

fn on_a_worker<R: Send>(work: impl FnOnce() -> R + Send) -> thread::Result<R> {
    thread::scope(|scope| scope.spawn(work).join())
}

async fn a_worker_fills_grows_and_edits_a_batch() {
    let mut stage = Stage::solid();
    let (mut uploader, mut batch) = (stage.uploader(), Batch::<Cube>::new());
    for (step, count) in [3, 3, 3, 900, 900, 2, 0, 5].into_iter().enumerate() {
        let mut items = cubes(100..100 + count);
        on_a_worker(|| {
            match step % 3 {
                0 => batch.fill(&items),
                1 => batch.fill_iter(items.iter().filter(|_| true)),
                _ => {
                    batch.resize(items.len());
                    batch.copy_from_slice(&mmbuf::pack(&items));
                }
            }
            if let Some(second) = items.get_mut(1) {
                second.position.x = step as f32;
                batch[1].transform.set_origin([step as f32, 0., 0.]);
            }
        })
        .unwrap();
        uploader.upload_batch(&mut batch).unwrap();
        assert!(batch.is_empty());
        assert_holds(&stage.multimesh, &items);
        assert_eq!(stage.drawn().await, if count > 1 { vec![step as i32] } else { vec![] });
        assert!(count < 3 || stage.multimesh.get_aabb() == span(step as i32, 99 + count));
    }
}

async fn a_worker_that_fills_during_the_frame_does_not_change_it() {
    let mut stage = Stage::solid();
    let (mut uploader, mut batch) = (stage.uploader(), Batch::<Cube>::new());
    let row = |x: i32| cubes((0..3000).map(|index| if index == 2999 { x % 8 } else { 99 }));
    batch.fill(&row(0));
    for x in 0..20 {
        uploader.upload_batch(&mut batch).unwrap();
        let next = row(x + 1);
        let worker = thread::spawn(move || {
            batch.fill(&next);
            batch
        });
        assert_eq!(stage.drawn().await, [x % 8]);
        batch = worker.join().unwrap();
    }
}

async fn batches_lost_on_workers_are_freed() {
    let (items, larger) = (cubes(0..10_000), cubes(0..12_000));
    let mut before = 0;
    for step in 0..12 {
        let (mut uploader, mut batch) = (Uploader::new(multimesh()), Batch::new());
        batch.fill(&items);
        uploader.upload_batch(&mut batch).unwrap();
        let _kept = (step % 2 == 0).then_some(uploader);
        let outcome = on_a_worker(|| {
            let mut batch = batch;
            match step % 3 {
                0 => batch.fill(&items),
                1 => batch.fill(&larger),
                // Unlike `panic!`, this does not log an error.
                _ => batch
                    .fill_iter(items.iter().filter(|_| std::panic::resume_unwind(Box::new(())))),
            }
        });
        assert_eq!(outcome.is_err(), step % 3 == 2);
        frame().await;
        if step == 2 {
            before = engine_memory();
        }
    }
    drop(Uploader::<Cube>::new(multimesh()));
    frame().await;
    assert!(engine_memory() - before < 800_000, "{} bytes more", engine_memory() - before);
}
