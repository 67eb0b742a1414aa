//! A throwaway Godot project, and running an engine on it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub(crate) fn here(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub(crate) struct Project {
    godot: u8,
    folder: TempDir,
}

impl Project {
    pub(crate) fn new(godot: u8) -> Self {
        let project = Self { godot, folder: TempDir::new().unwrap() };
        project.write("project.godot", format!("config_version={}\n", godot + 1));
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Runs a script that reads `input.json`, and returns the `output.json` that it writes.
    pub(crate) fn ask(&self, script: &str, arguments: &[&str], input: &Value) -> Value {
        self.write("input.json", input.to_string());
        self.write(script, fs::read(here("scripts").join(script)).unwrap());
        self.run(&[&["-s", script], arguments].concat());
        serde_json::from_slice(&fs::read(self.path("output.json")).unwrap()).unwrap()
    }

    /// Returns the engine's log, which must hold no error.
    pub(crate) fn run(&self, arguments: &[&str]) -> String {
        self.run_allowing(arguments, &[])
    }

    /// The same, but errors that hold one of the `allowed` phrases are expected.
    pub(crate) fn run_allowing(&self, arguments: &[&str], allowed: &[&str]) -> String {
        let output = Command::new(here("godot"))
            .args([&self.godot.to_string(), "--audio-driver", "Dummy", "--path"])
            .arg(self.folder.path())
            .args(arguments)
            // A script that fails never quits.
            .env("MMBUF_ENGINE_TIMEOUT", "300")
            .output()
            .unwrap();
        let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let is_error = |line: &str| {
            line.contains("ERROR") && !allowed.iter().any(|phrase| line.contains(phrase))
        };
        assert!(
            output.status.success() && !log.lines().any(is_error),
            "Godot {arguments:?}: {}\n{log}",
            output.status
        );
        log
    }
}
