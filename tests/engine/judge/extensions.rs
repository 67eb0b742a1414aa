//! Uploads, from real extensions in the real engines.

use std::env::consts::{DLL_EXTENSION, DLL_PREFIX, OS};
use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::project::{Project, here};

fn cargo(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO")).args(arguments).output().unwrap()
}

/// Builds a library, and returns its path as a quoted string.
fn build(package: &str, profile: &str) -> Value {
    let output = cargo(&["build", "-p", package, "--profile", profile]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name(profile.replace("dev", "debug"));
    json!(folder.join(format!("{DLL_PREFIX}{}.{DLL_EXTENSION}", package.replace('-', "_"))))
}

fn add_extension(project: &Project, name: &str, package: &str, profile: &str) {
    let configuration =
        "[configuration]\nentry_symbol = \"gdext_rust_init\"\ncompatibility_minimum = 4.4";
    project
        .write(name, format!("{configuration}\n[libraries]\n{OS} = {}\n", build(package, profile)));
    project.write(".godot/extension_list.cfg", format!("res://{name}\n"));
}

fn godot4_project(profile: &str) -> Project {
    let project = Project::new(4);
    add_extension(&project, "tests.gdextension", "mmbuf-godot4-tests", profile);
    project.write("runner.tscn", "[gd_scene format=3]\n[node name=\"Runner\" type=\"Runner\"]\n");
    project.write("project.godot", "config_version=5\n[physics]\ncommon/physics_ticks_per_second=10\ncommon/physics_jitter_fix=0.0\n");
    project
}

/// Godot 4.6 logs this at every exit with a render thread, even from an empty project.
const THREADED_EXIT: &str = "(finalize) can only be called from the render thread";

const RUN: [&str; 5] = ["runner.tscn", "--fixed-fps", "60", "--resolution", "64x64"];

#[track_caller]
fn assert_passed(log: &str) {
    assert!(
        log.contains(" passed, 0 failed") && !log.lines().any(|line| line.starts_with("0 passed")),
        "{log}"
    );
}

macro_rules! renderers {
    ($($test:ident: $profile:literal, $renderer:literal, $thread:literal;)*) => {$(
        #[test]
        fn $test() {
            let arguments = [&RUN[..], &["--rendering-method", $renderer, "--render-thread", $thread]].concat();
            let log = godot4_project($profile).run_allowing(&arguments, &[THREADED_EXIT]);
            assert!(log.contains(if $renderer == "gl_compatibility" { "OpenGL" } else { "Vulkan" }), "{log}");
            assert_passed(&log);
        }
    )*};
}

renderers! {
    forward_plus: "dev", "forward_plus", "safe";
    mobile: "dev", "mobile", "safe";
    compatibility: "dev", "gl_compatibility", "safe";
    forward_plus_with_a_render_thread: "dev", "forward_plus", "separate";
    forward_plus_optimised: "release", "forward_plus", "safe";
}

#[test]
fn counts_are_exact_in_the_editor() {
    assert_passed(&godot4_project("dev").run(&[
        "--editor",
        "--quit-after",
        "30",
        "--rendering-method",
        "gl_compatibility",
    ]));
}

#[test]
fn an_uploader_may_drop_after_the_engine_has_gone() {
    let arguments = [&RUN[..], &["--rendering-method", "gl_compatibility", "--", "leak"]].concat();
    let log = godot4_project("dev")
        .run_allowing(&arguments, &["leaked", "Pages in use exist at exit", "never freed"]);
    assert_passed(&log);
}

#[test]
fn a_u8_layout_does_not_build_for_godot_4() {
    // As an rlib, so that the library that other tests are running is left alone.
    let output = cargo(&[
        "rustc",
        "-p",
        "mmbuf-godot4-tests",
        "--features",
        "refused",
        "--crate-type",
        "rlib",
    ]);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(
        errors
            .matches("error[E0080]: evaluation panicked: Godot 4 has no `u8` format: write `f32`")
            .count(),
        3,
        "{errors}"
    );
}

#[test]
fn godot_3_reads_an_upload_back_equal() {
    let (project, library) = (Project::new(3), build("mmbuf-godot3-tests", "dev"));
    let entries = ["X11.64", "OSX.64", "Windows.64"]
        .map(|platform| format!("{platform}={library}\n"))
        .concat();
    project.write(
        "library.gdnlib",
        format!("[general]\nsymbol_prefix=\"godot_\"\n[entry]\n{entries}"),
    );
    let results = project.ask("upload3.gd", &[], &json!(null));
    assert_eq!(results, json!([[100, -1, 100], [3, -1, 3], [0, -1, 0], [40, -1, 40]]));
}

/// Runs each scene of an example, which must draw something and log no error.
fn example(folder: &str, package: &str, scenes: &[&str]) {
    let project = Project::new(4);
    for entry in std::fs::read_dir(here("../../examples").join(folder)).unwrap().map(Result::unwrap)
    {
        if entry.path().is_file() {
            project
                .write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
        }
    }
    add_extension(&project, "demo.gdextension", package, "release");
    for scene in scenes {
        let coverage = project.ask("coverage.gd", &["--fixed-fps", "2"], &json!(scene));
        assert!(coverage.as_f64().unwrap() > 0.02, "{scene} covers {coverage} of the window");
    }
}

#[test]
fn the_demo_draws() {
    example("demo", "mmbuf-demo", &["swarm.tscn", "bullets.tscn"]);
}

#[test]
fn the_recipes_draw() {
    example("recipes", "mmbuf-recipes", &["recipes.tscn"]);
}
