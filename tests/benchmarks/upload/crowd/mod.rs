//! `Crowd` against a culler by hand, an `Uploader`, and an instance of the server for each soldier.

mod army;
mod culler;
mod drawing;

use std::hint::black_box;
use std::time::{Duration, Instant};

use godot::classes::RenderingServer;
use godot::prelude::*;
use mmbuf::godot::Uploader;

use crate::cases::judge::median;
use crate::{frame, time_before_draw, tree};
use army::{Army, Scene};
use culler::Culler;

const FRAMES_PER_TICK: usize = 3;

/// Each name says what is in view, how often the army is uploaded, and by what.
const WAYS: [&str; 10] = [
    "an eighth, 20 Hz, by hand",
    "an eighth, 20 Hz, Crowd",
    "an eighth, each frame, by hand",
    "an eighth, each frame, Crowd",
    "an eighth, each frame, packing alone",
    "all, 20 Hz, Uploader",
    "all, 20 Hz, Crowd",
    "all, each frame, Uploader",
    "all, each frame, Crowd",
    "an eighth, still, Crowd",
];

pub(crate) async fn run(counts: &[usize], words: &[&String]) {
    let is_chosen = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(*word));
    // The server draws nothing, so that its software driver leaves the CPU and its caches alone.
    let viewport = tree().get_root().unwrap().get_viewport_rid();
    RenderingServer::singleton().viewport_set_disable_3d(viewport, true);
    println!("Microseconds of the main thread in the mean frame.");
    for &count in counts {
        let mut samples = WAYS.map(|_| Vec::new());
        for _round in 0..if count > 100_000 { 2 } else { 5 } {
            for (way, samples) in WAYS.iter().zip(&mut samples).filter(|(way, _)| is_chosen(way)) {
                samples.extend(time_ticks(way, count).await);
            }
        }
        for (way, samples) in WAYS.iter().zip(samples).filter(|(way, _)| is_chosen(way)) {
            println!("{count:9}  {way:36}{:9.1}", median(samples));
        }
        if is_chosen("pick") {
            time_picks(count).await;
        }
    }
    RenderingServer::singleton().viewport_set_disable_3d(viewport, false);
    for &count in counts.iter().filter(|&&count| count <= 100_000 && is_chosen("drawn")) {
        drawing::report(count).await;
    }
}

/// Calls the method of that name on whichever of the two there is.
macro_rules! either {
    ($crowd:ident, $uploader:ident, $($call:tt)*) => {{
        if let Some(crowd) = &mut $crowd { crowd.$($call)*; }
        if let Some(uploader) = &mut $uploader { uploader.$($call)*; }
    }};
}

/// The mean frame of each of several ticks, in microseconds.
async fn time_ticks(way: &str, count: usize) -> Vec<f64> {
    let mut army = Army::new(count);
    let mut scene = Scene::new(&army);
    if way.starts_with("all") {
        scene.look_from_above(&army);
    }
    let (work_begins, first) = time_before_draw();
    let mut crowd = way.ends_with("Crowd").then(|| scene.crowd());
    let mut uploader =
        way.ends_with("Uploader").then(|| Uploader::for_node(scene.at_any_distance(2)));
    let mut culler = way.ends_with("hand").then(|| Culler::new(&scene));
    either!(crowd, uploader, upload(&army.soldiers).unwrap());
    let (work_ends, last) = time_before_draw();

    let (is_still, interpolates) = (way.contains("still"), way.contains("Hz"));
    let (mut times, mut records) = (Vec::new(), vec![0.; count * 20]);
    for step in 0..14 * FRAMES_PER_TICK {
        let mut time = Duration::ZERO;
        let mut timed = |work: &mut dyn FnMut()| {
            let start = Instant::now();
            work();
            time += start.elapsed();
        };
        let fraction = ((step % FRAMES_PER_TICK) as f32 + 0.5) / FRAMES_PER_TICK as f32;
        if !is_still {
            scene.camera.rotate_y(0.02);
        }
        if interpolates {
            if step % FRAMES_PER_TICK == 0 {
                timed(&mut || culler.iter_mut().for_each(|it| it.before_tick(&army)));
                army.tick();
                timed(&mut || culler.iter_mut().for_each(|it| it.after_tick(&army)));
                timed(&mut || either!(crowd, uploader, upload_keyed(army.keyed()).unwrap()));
            }
            timed(&mut || either!(crowd, uploader, set_interpolation_fraction(Some(fraction))));
            timed(&mut || {
                culler.iter_mut().for_each(|it| it.draw_between(&army, &scene.camera, fraction))
            });
        } else if !is_still {
            army.tick();
            timed(&mut || either!(crowd, uploader, upload(&army.soldiers).unwrap()));
            if way.ends_with("alone") {
                timed(&mut || mmbuf::pack_into(&army.soldiers, &mut records).unwrap());
            }
            timed(&mut || culler.iter_mut().for_each(|it| it.draw_now(&army, &scene.camera)));
        }
        frame().await;
        times.push((time + (work_ends.get() - work_begins.get())).as_secs_f64() * 1e6);
    }
    first.disconnect();
    last.disconnect();
    let ticks = times.chunks(FRAMES_PER_TICK).skip(5);
    ticks.map(|frames| frames.iter().sum::<f64>() / frames.len() as f64).collect()
}

async fn time_picks(count: usize) {
    let army = Army::new(count);
    let mut scene = Scene::new(&army);
    let mut crowd = scene.crowd();
    crowd.upload_keyed(army.keyed()).unwrap();
    for name in ["an eighth, one pick", "all, one pick"] {
        let (rng, mut times) = (&mut fastrand::Rng::with_seed(2), Vec::new());
        for _ in 0..40 {
            frame().await;
            let point = Vector2::new(rng.f32() * 64., 32. + rng.f32().powi(3) * 32.);
            let start = Instant::now();
            black_box(crowd.pick(point));
            times.push(start.elapsed().as_secs_f64() * 1e6);
        }
        println!("{count:9}  {name:36}{:9.1}", median(times));
        scene.look_from_above(&army);
    }
}
