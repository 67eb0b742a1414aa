//! An extension that tests uploads from inside Godot 4. `../../judge/extensions.rs` runs it.

/// Lists async test functions for the runner.
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub(crate) const TESTS: &[crate::Test] = &[$((stringify!($test), || Box::pin($test()))),*];
    };
}

mod batches;
mod bounds;
mod canvas;
mod capacity;
mod chunks;
mod contents;
mod dropping;
mod editor;
mod extras;
mod interpolation;
mod keys;
mod lifetime;
mod model;
mod nodes;
mod order;
#[cfg(feature = "refused")]
mod refused;
mod stage;

use std::cell::Cell;
use std::pin::Pin;
use std::rc::Rc;

use godot::prelude::*;
use godot::task::TaskHandle;

type Test = (&'static str, fn() -> Pin<Box<dyn Future<Output = ()>>>);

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
        return contents::WITHOUT_PICTURES.to_vec();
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
        batches::TESTS,
        chunks::TESTS,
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
    tests.retain(|(name, _)| {
        starts.is_empty() || starts.iter().any(|start| name.starts_with(start))
    });
    tests
}

/// Runs the tests in turn, and quits.
#[derive(GodotClass)]
#[class(init, base = Node)]
struct Runner {
    #[init(val = tests())]
    tests: Vec<Test>,
    started: usize,
    passed: Rc<Cell<usize>>,
    running: Option<TaskHandle>,
    base: Base<Node>,
}

#[godot_api]
impl INode for Runner {
    fn ready(&mut self) {
        self.base_mut().set_process_mode(godot::classes::node::ProcessMode::ALWAYS);
    }

    fn process(&mut self, _delta: f64) {
        if self.running.as_ref().is_some_and(TaskHandle::is_pending) {
            return;
        }
        let tests = &self.tests;
        let Some(&(name, test)) = tests.get(self.started) else {
            godot_print!(
                "{} passed, {} failed",
                self.passed.get(),
                tests.len() - self.passed.get()
            );
            return stage::tree().quit();
        };
        self.started += 1;
        let passed = self.passed.clone();
        stage::tree().set_physics_interpolation_enabled(false);
        stage::tree().set_pause(false);
        godot_print!("running {name}");
        self.running = Some(godot::task::spawn(async move {
            test().await;
            passed.set(passed.get() + 1);
        }));
    }
}
