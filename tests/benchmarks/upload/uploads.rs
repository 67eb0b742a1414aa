//! Times whole uploads in turn, so that the machine's noise falls on all of them alike.

use std::hint::black_box;
use std::time::{Duration, Instant};

use godot::classes::{Engine, RenderingServer};
use godot::prelude::*;

use crate::cases::judge::{assert_agree, median};
use crate::cases::rival::{self, Case};
use crate::{contenders, frame, time_before_draw, tree};

pub(crate) async fn measure<T: Case + Copy + 'static>(name: &str, count: usize, ways: &[&String]) {
    let items = rival::items::<T>(count + count / 10);
    let chosen = |name: &str| ways.is_empty() || ways.iter().any(|way| name.contains(*way));
    let mut contenders = contenders::all(&items[..count], &chosen);
    let server = RenderingServer::singleton();
    let (about_to_draw, connection) = time_before_draw();

    let tick = || Engine::singleton().get_physics_frames();
    let frames_per_tick = 60 / Engine::singleton().get_physics_ticks_per_second() as usize;
    let mut rng = fastrand::Rng::with_seed(0);
    let mut samples = vec![Vec::new(); contenders.len()];
    for _round in 0..if count > 100_000 { 3 } else { 20 } {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            let (blends, wavers) =
                (contender.name.starts_with("blend"), contender.name.contains("wavering"));
            let calls = if blends { 1 } else { (2000 / count).clamp(1, 50) };
            tree().set_physics_interpolation_enabled(blends);
            let mut last_tick = u64::MAX;
            let mut times = Vec::new();
            for _frame in 0..if blends { 3 + 4 * frames_per_tick } else { 7 } {
                let count =
                    if wavers { rng.usize(count - count / 10..=items.len()) } else { count };
                let (start, mut untimed) = (Instant::now(), Duration::ZERO);
                let is_due = !blends || std::mem::replace(&mut last_tick, tick()) != tick();
                for _ in (0..calls).filter(|_| is_due) {
                    untimed += (contender.upload)(black_box(&items[..count]));
                    // So that work which the engine defers counts too.
                    black_box(server.multimesh_get_aabb(contender.rid));
                }
                let called = Instant::now();
                frame().await;
                let time = if blends { about_to_draw.get() } else { called } - start - untimed;
                times.push(time.as_secs_f64() * 1e9 / (calls * count) as f64);
            }
            // The first frames find the caches as another contender left them.
            let ticks = times[3..].chunks(if blends { frames_per_tick } else { 1 });
            samples.extend(ticks.map(|frames| frames.iter().sum::<f64>() / frames.len() as f64));
            // A blend that is under way would count against the next contender.
            for _ in 0..if blends { 2 * frames_per_tick } else { 0 } {
                frame().await;
            }
        }
    }
    connection.disconnect();
    tree().set_physics_interpolation_enabled(false);

    let expected = mmbuf::pack(&items[..count]);
    let expected = mmbuf::as_floats(&expected);
    for (contender, samples) in contenders.iter_mut().zip(samples) {
        if !["sorted", "filtered", "the engine", "keys", "HashMap"]
            .iter()
            .any(|word| contender.name.contains(word))
        {
            (contender.upload)(&items[..count]);
            // The Compatibility renderer keeps 11 bits of a color.
            assert_agree(
                &server.multimesh_get_buffer(contender.rid).as_slice()[..expected.len()],
                expected,
                2e-3,
            );
        }
        println!("{name:10}{count:9}  {:36}{:9.2}", contender.name, median(samples));
    }
}
