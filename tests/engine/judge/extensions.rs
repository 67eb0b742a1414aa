//! Uploads, from real extensions in the real engines.

use std::io::Write;

use mmbuf_launcher::{build, cargo};
use serde_json::json;

use crate::project::{Project, here};

fn godot4_project(profile: &str) -> Project {
    project_for(&["-p", "mmbuf-godot4-tests", "--profile", profile])
}

fn project_for(cargo_arguments: &[&str]) -> Project {
    let project = Project::new(4);
    project.add_extension("tests.gdextension", &build(cargo_arguments));
    project.write("runner.tscn", "[gd_scene format=3]\n[node name=\"Runner\" type=\"Runner\"]\n");
    project.write("project.godot", "config_version=5\n[physics]\ncommon/physics_ticks_per_second=10\ncommon/physics_jitter_fix=0.0\n");
    project
}

/// Godot 4.6 logs this at every exit with a render thread, even from an empty project, and leaks
/// the device.
const THREADED_EXIT: &str = "(finalize) can only be called from the render thread";

/// With `--verbose`, Compatibility logs this as it writes to a second buffer that it has yet to make.
const NO_SECOND_BUFFER: &str = "(no buffer bound)";

const RUN: [&str; 5] = ["runner.tscn", "--fixed-fps", "60", "--resolution", "64x64"];

#[track_caller]
fn assert_passed(log: &str) {
    assert!(
        log.contains(" passed, 0 failed") && !log.lines().any(|line| line.starts_with("0 passed")),
        "{log}"
    );
    // The test runner would capture `println!`, and hide which tests did not apply.
    let (run, mut output) = (std::thread::current(), std::io::stderr());
    for line in
        log.lines().filter(|line| line.starts_with("skipped ") || line.contains(" passed, "))
    {
        writeln!(output, "{}: {line}", run.name().unwrap_or_default()).unwrap();
    }
}

/// The engine's warnings of leaks, and the class of each leaked object if it runs with `--verbose`.
fn leaks(log: &str) -> Vec<&str> {
    let leaks = log.lines().filter_map(|line| match line.strip_prefix("Leaked instance: ") {
        Some(instance) => instance.split(':').next(),
        None => line.contains("leaked").then_some(line),
    });
    let mut leaks = Vec::from_iter(leaks);
    leaks.sort_unstable();
    leaks
}

macro_rules! renderers {
    ($($test:ident: $profile:literal, $renderer:literal, $thread:literal;)*) => {$(
        #[test]
        fn $test() {
            let arguments = [&RUN[..], &["--rendering-method", $renderer, "--render-thread", $thread, "--verbose"]].concat();
            let project = godot4_project($profile);
            let log = project.run_allowing(&arguments, &[THREADED_EXIT, NO_SECOND_BUFFER]);
            assert!(log.contains(if $renderer == "gl_compatibility" { "OpenGL" } else { "Vulkan" }), "{log}");
            assert_passed(&log);
            let turns = log.split("turns begin").nth(1).unwrap().split("turns end").next().unwrap();
            assert_eq!(turns.matches("`Uploader::for_node`").count(), 1, "{turns}");
            assert!(!log.contains("outside physics process"), "{log}");
            // With a render thread the engine leaks its device, as a run of no test shows.
            let idle = match $thread {
                "separate" => project.run_allowing(&[&arguments[..], &["--", "none.."]].concat(), &[THREADED_EXIT]),
                _ => String::new(),
            };
            assert_eq!(leaks(&log), leaks(&idle));
        }
    )*};
}

renderers! {
    forward_plus: "dev", "forward_plus", "safe";
    mobile: "dev", "mobile", "safe";
    compatibility: "dev", "gl_compatibility", "safe";
    forward_plus_with_a_render_thread: "dev", "forward_plus", "separate";
    compatibility_with_a_render_thread: "dev", "gl_compatibility", "separate";
    forward_plus_optimised: "release", "forward_plus", "safe";
}

/// `MMBUF_TESTS="mobile safe a_drop.. long"` names a renderer, a thread model and the tests.
#[test]
#[ignore = "runs what MMBUF_TESTS names, by default the model-based tests at length"]
fn chosen() {
    let choice =
        std::env::var("MMBUF_TESTS").unwrap_or("forward_plus safe random_steps.. long".into());
    let words: Vec<&str> = choice.split(' ').collect();
    let options = ["--rendering-method", words[0], "--render-thread", words[1], "--"];
    let arguments = [&RUN[..], &options, &words[2..]].concat();
    assert_passed(&godot4_project("dev").run_allowing(&arguments, &[THREADED_EXIT]));
}

#[test]
fn other_threads_work_or_are_told_at_once() {
    let project = project_for(&["-p", "mmbuf-thread-tests", "--features", "threads"]);
    for (renderer, thread) in [("mobile", "safe"), ("gl_compatibility", "separate")] {
        let arguments =
            [&RUN[..], &["--rendering-method", renderer, "--render-thread", thread]].concat();
        let log = project.run(&arguments);
        assert_passed(&log);
        assert_eq!(leaks(&log), [""; 0]);
    }
}

#[test]
fn headless_reads_and_saves() {
    assert_passed(&godot4_project("dev").run(&["runner.tscn", "--headless", "--", "no_pictures"]));
}

const EDITOR: [&str; 5] =
    ["--editor", "--quit-after", "2000", "--rendering-method", "gl_compatibility"];

#[test]
fn the_editor_gets_exact_counts_and_previews() {
    assert_passed(&godot4_project("dev").run(&[&EDITOR[..], &["--", "editor"]].concat()));
}

#[test]
fn an_extension_reloads_with_live_uploaders() {
    let project = godot4_project("dev");
    project.write("addons/reload/reload.gd", std::fs::read(here("scripts/reload.gd")).unwrap());
    project.write(
        "addons/reload/plugin.cfg",
        "[plugin]\nname=\"reload\"\ndescription=\"\"\nauthor=\"\"\nversion=\"\"\nscript=\"reload.gd\"\n",
    );
    project.write(
        "project.godot",
        "config_version=5\n[editor_plugins]\nenabled=PackedStringArray(\"res://addons/reload/plugin.cfg\")\n",
    );
    let log = project.run(&EDITOR);
    assert!(log.contains("reloaded: [[0,[1,2]],[0,[3,4]],[0,[6,7]]]"), "{log}");
    assert!(!log.contains("leaked") && !log.contains("godot-rust:"), "{log}");
}

#[test]
fn an_uploader_may_drop_after_the_engine_has_gone() {
    let arguments = [
        &RUN[..],
        &["--rendering-method", "gl_compatibility", "--", "leak", "uploaders_outlive.."],
    ]
    .concat();
    let log = godot4_project("dev")
        .run_allowing(&arguments, &["leaked", "Pages in use exist at exit", "never freed"]);
    assert_passed(&log);
}

#[test]
fn a_crowd_shows_in_a_reflection() {
    let arguments = [&RUN[..], &["--", "leak", "a_crowd_shows_in_a_reflection.."]].concat();
    assert_passed(&godot4_project("dev").run_allowing(&arguments, &["leaked"]));
}

#[test]
fn uploads_that_would_lose_data_do_not_build() {
    // As an rlib, so that the library that other tests are running is left alone.
    let output = cargo()
        .args([
            "rustc",
            "-p",
            "mmbuf-godot4-tests",
            "--features",
            "refused",
            "--crate-type",
            "rlib",
        ])
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    let counts = [
        "Godot 4 has no `u8` format: write `f32`",
        "this upload cannot carry `#[extra]` fields",
        "ready records cannot carry `#[extra]` fields",
        "a batch with `#[extra]` fields gives no mutable slice",
        "the record of a generic struct does not know",
    ]
    .map(|message| {
        errors.matches(&format!("error[E0080]: evaluation panicked: {message}")).count()
    });
    assert_eq!(counts, [3, 4, 2, 2, 1], "{errors}");
    // Each is followed by a note that names the user's line.
    assert!(
        errors.split("error[E0080]").skip(1).all(|error| error.contains("refused.rs:")),
        "{errors}"
    );
}

#[test]
fn an_uploader_in_a_send_resource_is_one_error_with_the_fix() {
    let check = ["check", "-p", "mmbuf-godot4-tests", "--features", "sent"];
    let output = cargo().args(check).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    let counts = ["error[", "UseANonSendResource` is not implemented", "take as `NonSendMut`"];
    assert_eq!(counts.map(|phrase| errors.matches(phrase).count()), [3, 3, 1], "{errors}");
}

#[test]
fn godot_3_reads_an_upload_back_equal() {
    let project = Project::new(3);
    project.add_library(&build(&["-p", "mmbuf-godot3-tests"]));
    let results = project.ask("upload3.gd", &[], &json!(null));
    assert_eq!(results, json!([[100, -1, 100], [3, -1, 3], [0, -1, 0], [40, -1, 40]]));
}

/// A project with physics interpolation, and six frames to a tick.
fn godot3_project() -> Project {
    let project = Project::new(3);
    project.add_library(&build(&["-p", "mmbuf-godot3-tests"]));
    project.write(
        "project.godot",
        "config_version=4\n[physics]\ncommon/physics_fps=10\ncommon/physics_interpolation=true\n",
    );
    project.write("stage3.gd", std::fs::read(here("scripts/stage3.gd")).unwrap());
    project
}

#[test]
fn godot_3_shows_an_upload_over_a_setter_and_a_setter_over_an_upload() {
    let results = godot3_project().ask("setter3.gd", &["--fixed-fps", "60"], &json!(null));
    assert_eq!(results, json!([["[3]"], ["[5]"], ["[1]"], ["[6]"]]));
}

#[test]
fn godot_3_draws_still_instances_under_interpolation_and_beside_a_nan() {
    let results = godot3_project().ask("still3.gd", &["--fixed-fps", "60"], &json!(null));
    assert_eq!(results, json!({ "frames": ["[1, 3]"], "refused": true }));
}

fn example(folder: &str, package: &str) -> Project {
    let project = Project::new(4);
    project.add_files(&format!("examples/{folder}"));
    project.add_extension("demo.gdextension", &build(&["-p", package, "--release"]));
    project
}

/// Runs each scene, which must log no error. Each of its named nodes must draw at least the given
/// share of the window.
fn assert_draws(project: &Project, scenes: &[(&str, &[(&str, f64)])]) {
    for &(scene, nodes) in scenes {
        let input =
            json!({ "scene": scene, "nodes": Vec::from_iter(nodes.iter().map(|node| node.0)) });
        let shares =
            project.ask("coverage.gd", &["--fixed-fps", "10", "--resolution", "480x270"], &input);
        assert_eq!(shares["none"], 0., "the picture of {scene} changes by itself");
        for (node, least) in nodes {
            assert!(shares[node].as_f64().unwrap() > *least, "{scene}: {shares}");
        }
    }
}

#[test]
fn the_demo_draws() {
    let forest = [
        ("Forest/Pines/Trunks", 0.002),
        ("Forest/Oaks/Middle", 0.005),
        ("Forest/Birches", 0.01),
        ("Forest/Oaks", 0.01),
        ("Forest/Pines/Far", 0.0005),
        ("Grass", 0.05),
    ];
    let army =
        [("Army/HealthBars", 0.003), ("Army/Far", 0.02), ("Army/Middle", 0.05), ("Army", 0.03)];
    let scenes = [
        ("swarm.tscn", &[("Swarm", 0.05)][..]),
        ("bullets.tscn", &[("Bullets", 0.01)]),
        ("forest.tscn", &forest),
        ("army.tscn", &army),
    ];
    assert_draws(&example("demo", "mmbuf-demo"), &scenes);
}

#[test]
fn the_demo_selects_soldiers_by_click_and_by_box() {
    let arguments = ["--fixed-fps", "20", "--resolution", "480x270"];
    let lit = example("demo", "mmbuf-demo").ask("select.gd", &arguments, &json!(null));
    let [before, clicked, dragged] = [0, 1, 2].map(|step| lit[step].as_u64().unwrap());
    assert!(before == 0 && clicked > 3 && dragged > 20 * clicked, "{lit}");
}

#[test]
fn the_recipes_draw() {
    let nodes = [("Units", 0.02), ("Fountain", 0.0005), ("Grass", 0.05)];
    assert_draws(&example("recipes", "mmbuf-recipes"), &[("recipes.tscn", &nodes)]);
}
