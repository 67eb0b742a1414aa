//! The project of the manual's first chapter.

use std::fs;

use mmbuf_launcher::build;
use serde_json::json;

use crate::project::Project;

const COLORS: [[u8; 3]; 3] = [[255, 160, 30], [60, 200, 120], [80, 140, 255]];

/// The project's own files, with the library where its `.gdextension` file looks for it.
fn fireflies() -> Project {
    let project = Project::new(4);
    project.add_files("examples/fireflies/godot");
    let library = build(&["-p", "fireflies"]);
    let name = library.file_name().unwrap().display();
    project.write(&format!("../rust/target/debug/{name}"), fs::read(&library).unwrap());
    project
}

#[test]
fn the_fireflies_have_their_colors_and_move() {
    let project = fireflies();
    project.run(&["--import"]);
    for renderer in ["forward_plus", "mobile", "gl_compatibility"] {
        let arguments =
            ["--fixed-fps", "10", "--resolution", "640x360", "--rendering-method", renderer];
        let frames = project.ask("two_frames.gd", &arguments, &json!(null));
        let [first, second]: [Vec<u8>; 2] = serde_json::from_value(frames).unwrap();
        let share = |color: [u8; 3]| {
            let is_near = |pixel: &&[u8]| pixel.iter().zip(color).all(|(a, b)| a.abs_diff(b) <= 3);
            second.chunks(3).filter(is_near).count() as f32 / (640. * 360.)
        };
        let shares = COLORS.map(share);
        assert!(shares.iter().all(|&share| share > 0.005), "{renderer}: {shares:?}");
        let known = shares.iter().sum::<f32>() + share([0; 3]);
        assert!(known > 0.9999, "{renderer} draws other colors too: {known}");
        let moved = first.chunks(3).zip(second.chunks(3)).filter(|(a, b)| a != b).count();
        assert!(moved > 640 * 360 / 50, "{renderer}: {moved}");
    }
}
