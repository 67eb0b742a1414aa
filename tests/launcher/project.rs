//! A throwaway Godot project, and running an engine on it.

use std::env::consts::OS;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use wait_timeout::ChildExt;

use crate::{godot, in_repository};

/// A script that fails never quits.
const TIMEOUT: Duration = Duration::from_secs(900);

/// A project in a temporary folder, which has room for other folders beside it.
pub struct Project {
    godot: u8,
    folder: TempDir,
}

impl Project {
    /// An empty project for Godot 3 or 4.
    pub fn new(godot: u8) -> Self {
        let project = Self { godot, folder: TempDir::new().unwrap() };
        project.write("project.godot", format!("config_version={}\n", godot + 1));
        project
    }

    /// Where a file of the project is.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("godot").join(name)
    }

    /// Adds or replaces a file.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Adds the files at the top of a folder of this repository.
    pub fn add_files(&self, folder: &str) {
        for entry in fs::read_dir(in_repository(folder)).unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                self.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
            }
        }
    }

    /// Makes `library` the project's one Godot 4 extension.
    pub fn add_extension(&self, name: &str, library: &Path) {
        let configuration =
            "entry_symbol = \"gdext_rust_init\"\ncompatibility_minimum = 4.4\nreloadable = true";
        let library = json!(library);
        self.write(
            name,
            format!("[configuration]\n{configuration}\n[libraries]\n{OS} = {library}\n"),
        );
        self.write(".godot/extension_list.cfg", format!("res://{name}\n"));
    }

    /// Makes `library` the `library.gdnlib` of a Godot 3 project.
    pub fn add_library(&self, library: &Path) {
        let entry = |platform| format!("{platform}={}\n", json!(library));
        let entries = ["X11.64", "OSX.64", "Windows.64"].map(entry).concat();
        self.write(
            "library.gdnlib",
            format!("[general]\nsymbol_prefix=\"godot_\"\n[entry]\n{entries}"),
        );
    }

    /// Runs a script that reads `input.json`, and returns the `output.json` that it writes.
    pub fn ask(&self, script: &str, arguments: &[&str], input: &Value) -> Value {
        self.write("input.json", input.to_string());
        self.run_script(script, arguments);
        serde_json::from_slice(&fs::read(self.path("output.json")).unwrap()).unwrap()
    }

    /// Runs a script from `tests/engine/scripts`, and returns the log.
    pub fn run_script(&self, script: &str, arguments: &[&str]) -> String {
        self.write(script, fs::read(in_repository("tests/engine/scripts").join(script)).unwrap());
        self.run(&[&["-s", script], arguments].concat())
    }

    /// Returns the engine's log, which must hold no error.
    pub fn run(&self, arguments: &[&str]) -> String {
        self.run_allowing(arguments, &[])
    }

    /// The same, but errors that hold one of the `allowed` phrases are expected.
    pub fn run_allowing(&self, arguments: &[&str], allowed: &[&str]) -> String {
        let log = File::create(self.path("log")).unwrap();
        let mut engine = godot(self.godot)
            .args(["--audio-driver", "Dummy", "--path"])
            .arg(self.path(""))
            .args(arguments)
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap();
        if engine.wait_timeout(TIMEOUT).unwrap().is_none() {
            engine.kill().unwrap();
        }
        let status = engine.wait().unwrap();
        let log = String::from_utf8_lossy(&fs::read(self.path("log")).unwrap()).into_owned();
        let is_error = |line: &str| {
            line.contains("ERROR") && !allowed.iter().any(|phrase| line.contains(phrase))
        };
        assert!(
            status.success() && !log.lines().any(is_error),
            "Godot {arguments:?}: {}\n{log}",
            status
        );
        log
    }
}
