//! What the running compiler says about the cases, which trybuild only compares and never tells.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

/// Builds each case as a binary of a scratch package, and returns its diagnostics.
pub(crate) fn diagnostics(cases: &[PathBuf]) -> HashMap<PathBuf, String> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR"));
    let package = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ui");
    fs::create_dir_all(&package).unwrap();
    fs::write(package.join("Cargo.toml"), manifest(tests, cases)).unwrap();
    fs::copy(tests.join("../Cargo.lock"), package.join("Cargo.lock")).unwrap();

    let output = Command::new(env!("CARGO"))
        .args([
            "build",
            "--offline",
            "--keep-going",
            "--message-format=json",
            "--target-dir=target",
        ])
        .current_dir(package)
        .output()
        .unwrap();
    assert!(!output.stdout.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let messages = Vec::from_iter(messages.map(Result::unwrap));
    let text_of = |case: &Path| {
        let own = messages.iter().filter(|message| message["target"]["name"] == name(case));
        let texts = own.filter_map(|message| message["message"]["rendered"].as_str());
        // Cargo shows people each text once, but repeats it in JSON.
        let mut shown = HashSet::new();
        texts.filter(|text| shown.insert(*text)).collect()
    };
    cases.iter().map(|case| (case.clone(), text_of(case))).collect()
}

fn name(case: &Path) -> &str {
    case.file_stem().unwrap().to_str().unwrap()
}

fn manifest(tests: &Path, cases: &[PathBuf]) -> String {
    // A JSON string is a TOML string too.
    let quoted = |path: &Path| json!(tests.join(path));
    let binaries = cases
        .iter()
        .map(|case| format!("[[bin]]\nname = \"{}\"\npath = {}\n", name(case), quoted(case)));
    format!(
        r#"
        [workspace]

        [package]
        name = "cases"
        edition = "2024"

        [dependencies]
        mmbuf.path = {}
        bytemuck = "*"
        glam = "0.34"

        [lints.rust]
        dead_code = "allow"

        {}"#,
        quoted(Path::new("../mmbuf")),
        String::from_iter(binaries)
    )
}
