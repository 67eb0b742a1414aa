//! Every layout and every way of giving a transform, against the engines' own setters.

use mmbuf_tests::{Verdict, assert_agrees, cases, samples};
use serde_json::json;

use crate::project::{Project, here};

fn verdict(godot: u8, count: usize) -> Verdict {
    let samples = samples(count);
    // As `f64`, whose shortest decimal is close enough to survive the engine's parser.
    let input = json!({
        "samples": serde_json::to_value(&samples).unwrap(),
        "strides": cases(godot).iter().map(|case| (case.name.clone(), json!(case.layout.stride()))).collect::<serde_json::Map<_, _>>(),
    });
    let buffers = Project::new(godot).ask(&format!("setters{godot}.gd"), &[], &input);
    Verdict { samples, buffers: serde_json::from_value(buffers).unwrap() }
}

#[test]
fn godot_4_agrees() {
    assert_agrees(4, &verdict(4, 203));
}

#[test]
fn godot_3_agrees() {
    assert_agrees(3, &verdict(3, 203));
}

#[test]
#[ignore = "rewrites the recorded answers: cargo test -p mmbuf-engine-tests -- --ignored record"]
fn record() {
    for godot in [3, 4] {
        let Verdict { samples, buffers } = verdict(godot, 3);
        let (samples, buffers) = (
            serde_json::to_string(&samples).unwrap(),
            serde_json::to_string_pretty(&buffers).unwrap(),
        );
        let text = format!("{{\"samples\": {samples},\n\"buffers\": {buffers}}}\n");
        std::fs::write(here(&format!("recorded/godot{godot}.json")), text).unwrap();
    }
}
