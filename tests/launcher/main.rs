//! `cargo run -p mmbuf-launcher -- COMMAND ARGUMENTS..`

use std::env::consts::EXE_SUFFIX;
use std::process::{Command, ExitCode};
use std::{env, fs};

use mmbuf_launcher::{Project, build, cargo, godot, in_repository, template};

const USAGE: &str = "usage:
  demo [ARGUMENTS..]               the demo; arguments go to Godot, as in `forest.tscn` or `--editor`
  bench RENDERER [CHOICES..]       the benchmark, in the release template; `godot3` is a renderer too
  godot [ARGUMENTS..]              Godot 4 itself";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let succeeded = match arguments[..] {
        ["demo", ref rest @ ..] => demo(rest),
        ["bench", "godot3", ..] => bench_godot3(),
        ["bench", renderer, ref choices @ ..] => bench(renderer, choices),
        ["godot", ref rest @ ..] => run(godot(4).args(rest)),
        _ => {
            eprintln!("{USAGE}");
            false
        }
    };
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(command: &mut Command) -> bool {
    command.status().unwrap_or_else(|error| panic!("{command:?}: {error}")).success()
}

fn demo(arguments: &[&str]) -> bool {
    let folder = in_repository("examples/demo");
    // The editor would write this when it first opens the project.
    fs::create_dir_all(folder.join(".godot")).unwrap();
    fs::write(folder.join(".godot/extension_list.cfg"), "res://demo.gdextension\n").unwrap();
    run(cargo().args(["build", "--release", "-p", "mmbuf-demo", "--target-dir", "target"]))
        && run(godot(4).arg("--path").arg(folder).args(arguments))
}

fn bench(renderer: &str, choices: &[&str]) -> bool {
    let project = Project::new(4);
    project.add_extension("bench.gdextension", &build(&["-p", "mmbuf-upload-bench", "--release"]));
    project.write("main.tscn", "[gd_scene format=3]\n[node name=\"Bench\" type=\"Bench\"]\n");
    project.write(".godot/global_script_class_cache.cfg", "list=[]\n");
    project.write(
        "project.godot",
        "config_version=5
        [application]\nrun/main_scene=\"res://main.tscn\"
        [display]\nwindow/size/viewport_width=64\nwindow/size/viewport_height=64\nwindow/vsync/vsync_mode=0\n",
    );
    // The template runs only a pack that lies beside it.
    project.run_script("pack.gd", &["--headless"]);
    run(template(&project.path(&format!("game{EXE_SUFFIX}")))
        .args([
            "--audio-driver",
            "Dummy",
            "--fixed-fps",
            "60",
            "--rendering-method",
            renderer,
            "--",
        ])
        .args(choices))
}

fn bench_godot3() -> bool {
    let project = Project::new(3);
    project.add_library(&build(&["-p", "mmbuf-godot3-bench", "--release"]));
    print!("{}", project.run_script("bench3.gd", &[]));
    true
}
