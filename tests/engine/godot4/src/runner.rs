//! Runs tests in turn, counts them, and quits.

use std::cell::Cell;
use std::pin::Pin;
use std::rc::Rc;
use std::time::Instant;

use godot::prelude::*;
use godot::task::TaskHandle;

use crate::stage::tree;

/// Lists async test functions for the runner. One with an `if` is skipped where that is false.
macro_rules! tests {
    ($($test:ident $(if $applies:expr)?),* $(,)?) => {
        pub(crate) const TESTS: &[crate::runner::Test] = &[$(crate::runner::Test {
            name: stringify!($test),
            applies: || true $(&& $applies)?,
            run: || Box::pin($test()),
        }),*];
    };
}

#[derive(Clone, Copy)]
pub(crate) struct Test {
    pub(crate) name: &'static str,
    /// Whether the test can judge anything on this renderer and thread model.
    pub(crate) applies: fn() -> bool,
    pub(crate) run: fn() -> Pin<Box<dyn Future<Output = ()>>>,
}

pub(crate) struct Run {
    waiting: std::vec::IntoIter<Test>,
    running: Option<TaskHandle>,
    started: usize,
    skipped: usize,
    passed: Rc<Cell<usize>>,
}

impl Run {
    pub(crate) fn new(tests: Vec<Test>) -> Self {
        let waiting = tests.into_iter();
        Self { waiting, running: None, started: 0, skipped: 0, passed: Rc::default() }
    }

    /// Starts the next test, once the last has passed or panicked.
    pub(crate) fn step(&mut self) {
        if self.running.as_ref().is_some_and(TaskHandle::is_pending) {
            return;
        }
        let Some(Test { name, applies, run }) = self.waiting.next() else {
            let (passed, skipped) = (self.passed.get(), self.skipped);
            godot_print!("{passed} passed, {} failed, {skipped} skipped", self.started - passed);
            return tree().quit();
        };
        if !applies() {
            self.skipped += 1;
            return godot_print!("skipped {name}");
        }
        self.started += 1;
        tree().set_physics_interpolation_enabled(false);
        tree().set_pause(false);
        godot::classes::Os::singleton().set_low_processor_usage_mode(false);
        godot_print!("running {name}");
        let (passed, start) = (self.passed.clone(), Instant::now());
        self.running = Some(godot::task::spawn(async move {
            run().await;
            godot_print!("passed {name} in {:.1?}", start.elapsed());
            passed.set(passed.get() + 1);
        }));
    }
}

/// The main scene, which runs the crate's tests.
#[derive(GodotClass)]
#[class(init, base = Node)]
struct Runner {
    #[init(val = Run::new(crate::tests()))]
    run: Run,
    base: Base<Node>,
}

#[godot_api]
impl INode for Runner {
    fn ready(&mut self) {
        self.base_mut().set_process_mode(godot::classes::node::ProcessMode::ALWAYS);
    }

    fn process(&mut self, _delta: f64) {
        self.run.step();
    }
}
