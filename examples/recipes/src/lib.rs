//! Three small uses of mmbuf. Each is a node that needs no setting up: add it to a scene.

mod grass;
mod particles;
mod units;

use godot::classes::{Shader, ShaderMaterial};
use godot::prelude::*;
use mmbuf::MultiMeshInstance;

struct Recipes;

// SAFETY: this is the library's only entry point, and the rest of it is safe code.
#[gdextension]
unsafe impl ExtensionLibrary for Recipes {}

/// A material whose shader can call the accessors of `T`.
fn material<T: MultiMeshInstance>(header: &str, body: &str) -> Gd<ShaderMaterial> {
    let mut shader = Shader::new_gd();
    shader.set_code(&format!("{header}\n{}\n{body}", mmbuf::shader::include::<T>()));
    let mut material = ShaderMaterial::new_gd();
    material.set_shader(&shader);
    material
}
