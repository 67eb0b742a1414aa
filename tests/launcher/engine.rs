//! Finding an engine: your own, or Debian's in the folder that `install-engines` filled.

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Godot 3 or 4, from `GODOT3_BIN` or `GODOT4_BIN` if that is set.
pub fn godot(version: u8) -> Command {
    let variable = format!("GODOT{version}_BIN");
    match env::var_os(&variable) {
        Some(binary) => Command::new(binary),
        None => in_debian(if version == 3 { "godot3" } else { "godot" }, &variable),
    }
}

/// A copy at `binary` of Godot 4's release template, from `GODOT4_TEMPLATE` if that is set.
pub fn template(binary: &Path) -> Command {
    const VARIABLE: &str = "GODOT4_TEMPLATE";
    let (template, command) = match env::var_os(VARIABLE) {
        Some(template) => (template.into(), Command::new(binary)),
        None => (debian().join("usr/bin/godot-template-release"), in_debian(binary, VARIABLE)),
    };
    fs::copy::<PathBuf, _>(template, binary).unwrap();
    command
}

fn debian() -> PathBuf {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cache"));
    env::var_os("MMBUF_ENGINE_ROOT").map_or(cache.join("mmbuf/debian-forky"), PathBuf::from)
}

/// Mounts the folder's system directories over the host's, so that paths to projects stay valid.
fn in_debian(program: impl AsRef<OsStr>, variable: &str) -> Command {
    let root = debian();
    assert!(
        root.join(".complete").exists(),
        "there is no Godot: set {variable} to yours, or on Linux run tests/launcher/install-engines"
    );
    let mut command = Command::new("bwrap");
    command.args(["--die-with-parent", "--unshare-pid", "--dev-bind", "/", "/", "--proc", "/proc"]);
    for folder in ["usr", "etc"] {
        command.arg("--ro-bind").arg(root.join(folder)).arg(format!("/{folder}"));
    }
    command.args(["--setenv", "PATH", "/usr/bin:/usr/games"]);
    if env::var_os("DISPLAY").is_none() || env::var_os("CI").is_some() {
        // Engines that start together would race for the first free display number.
        let display = fastrand::u16(100..30_000).to_string();
        command.args(["xvfb-run", "-n", &display, "-a", "-s", "-screen 0 1280x720x24"]);
    }
    command.arg(program);
    command
}
