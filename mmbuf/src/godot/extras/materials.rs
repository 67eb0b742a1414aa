//! Gives materials a texture of extras.

use godot::builtin::StringName;
use godot::classes::{RenderingServer, ShaderMaterial, Texture2DArray};
use godot::init::is_editor_hint;
use godot::meta::ToGodot;
use godot::obj::{Gd, Singleton};

/// The names of one struct's uniforms.
#[derive(Clone)]
pub(super) struct Uniforms {
    pub(super) texture: StringName,
    pub(super) is_shared: StringName,
}

/// A texture, and the uniforms that shaders know it by.
#[derive(Clone, Copy)]
pub(super) struct Binding<'a> {
    pub(super) uniforms: &'a Uniforms,
    pub(super) texture: &'a Gd<Texture2DArray>,
    pub(super) is_shared: bool,
}

impl Binding<'_> {
    /// Whether the material has this texture. In the editor it never has, since only the server is
    /// given the texture there.
    pub(super) fn is_bound_to(self, material: &ShaderMaterial) -> bool {
        let bound = material.get_shader_parameter(&self.uniforms.texture);
        bound.object_id() == Some(self.texture.instance_id())
    }

    pub(super) fn bind(self, mut material: Gd<ShaderMaterial>) {
        let Uniforms { texture, is_shared } = self.uniforms;
        if is_editor_hint() {
            // A parameter that is set on the resource would be saved with it, texture and all.
            let mut server = RenderingServer::singleton();
            let rid = material.get_rid();
            server.material_set_param(rid, texture, &self.texture.get_rid().to_variant());
            server.material_set_param(rid, is_shared, &self.is_shared.to_variant());
        } else if !self.is_bound_to(&material) {
            material.set_shader_parameter(texture, &self.texture.to_variant());
            material.set_shader_parameter(is_shared, &self.is_shared.to_variant());
        }
    }
}
