//! Builds extensions and starts Godot, for the engine tests, the demo and the benchmark.

mod engine;
mod project;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use engine::{godot, template};
pub use project::Project;
use serde_json::Value;

/// A path in this repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Cargo, in this repository.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(in_repository(""));
    cargo
}

/// Builds a dynamic library with these arguments to Cargo, and returns its path.
pub fn build(arguments: &[&str]) -> PathBuf {
    let output = cargo()
        .args(["build", "-q", "--message-format=json-render-diagnostics"])
        .args(arguments)
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    assert!(output.status.success(), "{arguments:?} does not build");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let library = messages.flatten().find(|message| message["target"]["kind"][0] == "cdylib");
    library.unwrap()["filenames"][0].as_str().unwrap().into()
}
