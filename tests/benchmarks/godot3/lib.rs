//! Uploads against a careful bulk upload, inside Godot 3: `cargo run -p mmbuf-launcher -- bench godot3`.

#![allow(missing_docs, unexpected_cfgs, reason = "in the binding's macros")]

#[path = "../cases/mod.rs"]
mod cases;

use std::time::Instant;

use gdnative::api::MultiMesh;
use gdnative::prelude::*;

use cases::judge::median;
use cases::rival::{self, Case};
use cases::{Angle2d, Parts3d, Whole3d};

#[derive(NativeClass)]
#[inherit(Reference)]
struct Bench;

#[methods]
impl Bench {
    fn new(_base: &Reference) -> Self {
        Self
    }

    #[method]
    fn run(&self) {
        println!(
            "Nanoseconds per instance in the call, and with the engine's later bounds and copy."
        );
        for count in [10_000, 100_000] {
            measure::<Parts3d>("Parts3d", count);
            measure::<Whole3d>("Whole3d", count);
            measure::<Angle2d>("Angle2d", count);
        }
    }
}

fn measure<T: Case>(name: &str, count: usize) {
    let (items, multimesh) = (rival::items::<T>(count), MultiMesh::new());
    let mut array = PoolArray::new();
    mmbuf::gdnative::upload(&multimesh, &items).unwrap();
    array.resize((count * T::STRIDE) as i32);
    let names = ["reused array", "upload"];
    let mut samples = names.map(|_| [Vec::new(), Vec::new()]);
    for step in 0..180 {
        let (contender, start) = (step / 4 % 2, Instant::now());
        match contender {
            0 => {
                rival::pack_into(&items, &mut array.write());
                multimesh.set_as_bulk_array(array.clone());
            }
            _ => mmbuf::gdnative::upload(&multimesh, &items).unwrap(),
        }
        let called = start.elapsed();
        multimesh.get_aabb();
        for (samples, time) in samples[contender].iter_mut().zip([called, start.elapsed()]) {
            samples.push(time.as_secs_f64() * 1e9 / count as f64);
        }
    }
    for (contender, samples) in names.into_iter().zip(samples) {
        let [call, all] = samples.map(median);
        println!("{name:10}{count:9}  {contender:18}{call:9.2}{all:9.2}");
    }
}

fn init(handle: InitHandle) {
    handle.add_class::<Bench>();
}

godot_init!(init);
