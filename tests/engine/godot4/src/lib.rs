//! An extension that tests uploads from inside Godot 4. `../../judge/extensions.rs` runs it.

#[macro_use]
mod runner;

mod batches;
mod bounds;
mod canvas;
mod capacity;
mod chunk_levels;
mod chunks;
mod contents;
mod crowd;
mod dropping;
mod editor;
mod extras;
mod headless;
mod interpolation;
mod keys;
mod lifetime;
mod model;
mod motion;
mod nodes;
mod order;
mod own_clock;
#[cfg(feature = "refused")]
mod refused;
#[cfg(feature = "sent")]
mod sent;
mod stage;

use godot::prelude::*;

use runner::Test;

struct Extension;

// SAFETY: this is the library's only entry point, and the rest of it is safe code.
#[gdextension]
unsafe impl ExtensionLibrary for Extension {
    fn on_stage_deinit(stage: InitStage) {
        lifetime::on_deinit(stage);
    }
}

/// The tests of this run. An argument that ends in `..` picks those whose names start with it.
fn tests() -> Vec<Test> {
    if stage::argument("no_pictures") {
        return headless::TESTS.to_vec();
    }
    let mut tests = [
        contents::TESTS,
        capacity::TESTS,
        bounds::TESTS,
        canvas::TESTS,
        interpolation::TESTS,
        dropping::TESTS,
        nodes::TESTS,
        order::TESTS,
        keys::TESTS,
        own_clock::TESTS,
        motion::TESTS,
        batches::TESTS,
        chunks::TESTS,
        chunk_levels::TESTS,
        crowd::basics::TESTS,
        crowd::levels::TESTS,
        crowd::views::TESTS,
        crowd::picking::TESTS,
        crowd::model_2d::TESTS,
        crowd::model_3d::TESTS,
        extras::TESTS,
        model::TESTS,
        lifetime::TESTS,
    ]
    .concat();
    let arguments = godot::classes::Os::singleton().get_cmdline_user_args();
    let starts: Vec<String> = arguments
        .as_slice()
        .iter()
        .filter_map(|word| Some(word.to_string().strip_suffix("..")?.to_owned()))
        .collect();
    tests.retain(|test| {
        starts.is_empty() || starts.iter().any(|start| test.name.starts_with(start))
    });
    tests
}
