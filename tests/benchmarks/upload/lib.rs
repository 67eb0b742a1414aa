//! Uploads and chunks against their rivals, inside the engine.
//!
//! `cargo run -p mmbuf-launcher -- bench forward_plus` starts it. Further arguments pick cases
//! (`Parts3d`), counts, and contenders by a word of their names. `chunks`, `forest` and `crowd` time those
//! instead.

#[path = "../cases/mod.rs"]
mod cases;
mod chunks;
mod contenders;
mod crowd;
mod extras;
mod forest;
mod grid;
mod native;
mod uploads;

use std::cell::Cell;
use std::rc::Rc;
use std::time::Instant;

use godot::classes::{Engine, Os, RenderingServer};
use godot::prelude::*;
use godot::signal::ConnectHandle;
use godot::task::TaskHandle;

use cases::{Angle2d, Parts3d, Whole3d};
use native::Native3d;

struct Extension;

// SAFETY: this is the library's only entry point, and the rest of it is safe code.
#[gdextension]
unsafe impl ExtensionLibrary for Extension {}

#[derive(GodotClass)]
#[class(init, base = Node)]
struct Bench {
    task: Option<TaskHandle>,
}

#[godot_api]
impl INode for Bench {
    fn process(&mut self, _delta: f64) {
        if !self.task.get_or_insert_with(|| godot::task::spawn(run())).is_pending() {
            tree().quit();
        }
    }
}

fn tree() -> Gd<SceneTree> {
    Engine::singleton().get_main_loop().unwrap().cast()
}

async fn frame() {
    tree().signals().process_frame().to_future().await;
}

/// When the last frame was about to be drawn. Connected last, this comes after the engine's
/// interpolation and after mmbuf's work.
fn time_before_draw() -> (Rc<Cell<Instant>>, ConnectHandle) {
    let time = Rc::new(Cell::new(Instant::now()));
    let (server, clock) = (RenderingServer::singleton(), time.clone());
    (time, server.signals().frame_pre_draw().connect(move || clock.set(Instant::now())))
}

async fn run() {
    let arguments: Vec<String> =
        Os::singleton().get_cmdline_user_args().as_slice().iter().map(String::from).collect();
    let mut counts: Vec<usize> = arguments.iter().flat_map(|count| count.parse()).collect();
    if arguments.iter().any(|word| word == "chunks") {
        return chunks::run(*counts.first().unwrap_or(&1_000_000), &arguments).await;
    }
    let ways: Vec<&String> =
        arguments.iter().filter(|word| word.starts_with(char::is_lowercase)).collect();
    if ways.first().is_some_and(|word| *word == "forest") {
        return forest::run(&ways[1..]).await;
    }
    if ways.first().is_some_and(|word| *word == "crowd") {
        let counts = if counts.is_empty() { vec![10_000, 100_000, 1_000_000] } else { counts };
        return crowd::run(&counts, &ways[1..]).await;
    }
    if arguments.iter().any(|word| word == "at-20-hz") {
        // Interpolating contenders then upload in one frame of three, and are given the mean.
        Engine::singleton().set_physics_ticks_per_second(20);
    }
    if counts.is_empty() {
        counts = vec![1, 100, 10_000, 100_000, 1_000_000];
    }
    let cases = arguments.iter().filter(|word| word.starts_with(char::is_uppercase));
    println!("Nanoseconds per instance.");
    macro_rules! run {
        ($($case:ident),*) => {$(
            if cases.clone().count() == 0 || cases.clone().any(|name| name == stringify!($case)) {
                for &count in &counts {
                    uploads::measure::<$case>(stringify!($case), count, &ways).await;
                }
            }
        )*};
    }
    run!(Parts3d, Native3d, Whole3d, Angle2d);
    if cases.clone().count() == 0 || cases.clone().any(|name| name == "Extras") {
        for count in counts {
            extras::measure(count).await;
        }
    }
}
