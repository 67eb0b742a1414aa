//! Finds the materials that draw a node, and gives them a texture of extras.

use godot::builtin::{Rid, StringName};
use godot::classes::{
    CanvasItem, Material, MultiMesh, RenderingServer, ShaderMaterial, Texture2DArray,
};
use godot::init::is_editor_hint;
use godot::meta::ToGodot;
use godot::obj::{Gd, Singleton};

use crate::godot::engine::node::InstanceNode;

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
    /// Always false in the editor, where only the server has the texture.
    pub(super) fn is_in(self, material: &ShaderMaterial) -> bool {
        let bound = material.get_shader_parameter(&self.uniforms.texture);
        bound.object_id() == Some(self.texture.instance_id())
    }

    /// Binds the texture to a material and its next passes.
    pub(super) fn bind_passes(self, first: Option<Gd<Material>>) {
        let Uniforms { texture, is_shared } = self.uniforms;
        for pass in std::iter::successors(first, |pass| pass.get_next_pass()) {
            let Ok(mut material) = pass.try_cast::<ShaderMaterial>() else { continue };
            if is_editor_hint() {
                // The material itself would be saved with the texture in it.
                let mut server = RenderingServer::singleton();
                let rid = material.get_rid();
                server.material_set_param(rid, texture, &self.texture.get_rid().to_variant());
                server.material_set_param(rid, is_shared, &self.is_shared.to_variant());
            } else if !self.is_in(&material) {
                material.set_shader_parameter(texture, &self.texture.to_variant());
                material.set_shader_parameter(is_shared, &self.is_shared.to_variant());
            }
        }
    }

    /// Binds the texture to every material that a live node draws `multimesh` with. Returns the
    /// material of a 2D node.
    pub(super) fn bind_node(self, node: &InstanceNode, multimesh: &MultiMesh) -> Option<Rid> {
        match node {
            InstanceNode::Spatial(node) => {
                self.bind_passes(node.get_material_overlay());
                if let Some(material) = node.get_material_override() {
                    self.bind_passes(Some(material));
                } else if let Some(mesh) = multimesh.get_mesh() {
                    for surface in 0..mesh.get_surface_count() {
                        self.bind_passes(mesh.surface_get_material(surface));
                    }
                }
                None
            }
            InstanceNode::Canvas(node) => {
                let material = canvas_material(node.clone().upcast())?;
                let rid = material.get_rid();
                self.bind_passes(Some(material));
                Some(rid)
            }
            InstanceNode::Freed => None,
        }
    }
}

fn canvas_material(mut item: Gd<CanvasItem>) -> Option<Gd<Material>> {
    while item.get_use_parent_material() && !item.is_set_as_top_level() {
        let Some(Ok(parent)) = item.get_parent().map(Gd::try_cast) else { break };
        item = parent;
    }
    item.get_material()
}
