//! Times contenders in turn, so that the machine's noise falls on all of them alike.

use std::time::{Duration, Instant};

use crate::cases::judge::median;

/// The median nanoseconds per call of each of `contenders` numbered runs.
pub(crate) fn race(contenders: usize, instances: usize, mut run: impl FnMut(usize)) -> Vec<f64> {
    let calls = (50_000 / (instances + 10)).max(1);
    let mut samples = vec![Vec::new(); contenders];
    let start = Instant::now();
    while samples[0].len() < 5 || start.elapsed() < Duration::from_millis(30) * contenders as u32 {
        for (contender, samples) in samples.iter_mut().enumerate() {
            // Untimed, so that each finds the caches as its own last frame left them.
            run(contender);
            let start = Instant::now();
            (0..calls).for_each(|_| run(contender));
            samples.push(start.elapsed().as_secs_f64() * 1e9 / calls as f64);
        }
    }
    samples.into_iter().map(median).collect()
}
