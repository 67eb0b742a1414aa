//! Keeps a project's copy of the include current.

use std::path::Path;
use std::{fs, io};

use super::include;
use crate::instance::MultiMeshInstance;

/// Writes [`include()`] to `path`, unless the file holds that text already, and returns whether it
/// wrote. A current file is not touched, so the editor has nothing to reload.
///
/// ```no_run
/// # #[derive(mmbuf::MultiMeshInstance)]
/// # struct Fish(#[transform3d(position)] [f32; 3], #[custom(x)] f32);
/// mmbuf::shader::write_include::<Fish>("godot/fish.gdshaderinc")?;
/// # std::io::Result::Ok(())
/// ```
///
/// # Errors
///
/// If the file is missing or stale, and cannot be written.
pub fn write_include<T: MultiMeshInstance>(path: impl AsRef<Path>) -> io::Result<bool> {
    let text = include::<T>();
    // By lines, since Git may have changed their endings.
    if fs::read_to_string(&path).is_ok_and(|old| old.lines().eq(text.lines())) {
        return Ok(false);
    }
    fs::write(path, text).map(|()| true)
}

/// [`write_include`] for a `res://` path in the running Godot project.
///
/// It does nothing in an exported game, and logs an error if the file cannot be written. Call it
/// when the extension starts, which is before any shader is loaded:
///
/// ```no_run
/// # use godot::prelude::*;
/// # #[derive(mmbuf::MultiMeshInstance)]
/// # struct Fish(#[transform3d(position)] [f32; 3], #[custom(x)] f32);
/// struct Game;
///
/// #[gdextension]
/// unsafe impl ExtensionLibrary for Game {
///     fn on_stage_init(stage: InitStage) {
///         if stage == InitStage::Scene {
///             mmbuf::shader::update_include::<Fish>("res://fish.gdshaderinc");
///         }
///     }
/// }
/// ```
#[cfg(feature = "godot")]
pub fn update_include<T: MultiMeshInstance>(path: &str) {
    use godot::classes::{Os, ProjectSettings};
    use godot::global::godot_error;
    use godot::obj::Singleton;

    // The editor's binary has this feature, also while it runs the game. Export templates do not.
    if !Os::singleton().has_feature("editor") {
        return;
    }
    let file = ProjectSettings::singleton().globalize_path(path).to_string();
    if let Err(error) = write_include::<T>(file) {
        godot_error!("mmbuf cannot write the shader include {path}: {error}");
    }
}
