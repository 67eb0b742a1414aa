//! The values of a node's instance uniforms.

use godot::builtin::{GString, Rid, StringName, Variant};
use godot::classes::{
    Engine, MultiMesh, RenderingServer, ResourceLoader, Shader, ShaderInclude, ShaderMaterial,
};
use godot::obj::{Gd, Singleton};

use super::node::InstanceNode;
use super::renderer::Renderer;
use crate::plan::uniforms::{includes, instance_uniforms};
use crate::shader::EXTRAS_START;

pub(crate) type Parameters = Vec<(StringName, Variant)>;

/// Includes are followed no deeper than this, since they may form a loop.
const DEEPEST_INCLUDE: usize = 8;

/// Reads a node's instance uniforms.
///
/// With a render thread, asking the server for their names crashes: the thread writes the names to
/// a list that is already gone. The names then come from the code of the node's shaders.
#[derive(Default)]
pub(crate) struct ParameterReader {
    shaders: Vec<Rid>,
    parameters: Parameters,
}

impl ParameterReader {
    pub(crate) fn read(&mut self, node: &InstanceNode, multimesh: &MultiMesh) -> Parameters {
        if !Renderer::get().threaded {
            let named = |name: StringName| (name.clone(), value(node, &name));
            return listed_names(node).filter(is_user_uniform).map(named).collect();
        }
        let mut count = 0;
        let mut has_new_shaders = false;
        each_shader(node, multimesh, |shader| {
            has_new_shaders |= self.shaders.get(count) != Some(&shader.get_rid());
            count += 1;
        });
        has_new_shaders |= count != self.shaders.len();
        if has_new_shaders {
            *self = Self::default();
            each_shader(node, multimesh, |shader| {
                self.shaders.push(shader.get_rid());
                self.add_uniforms_of(&shader.get_code(), &shader.get_path(), 0);
            });
        }
        // Reading a value waits for the render thread, and the engine warns if every frame waits.
        // So every fourth frame reuses the old values.
        if has_new_shaders
            || !Engine::singleton().get_frames_drawn().cast_unsigned().is_multiple_of(4)
        {
            for (name, parameter) in &mut self.parameters {
                *parameter = value(node, name);
            }
        }
        self.parameters.clone()
    }

    fn add_uniforms_of(&mut self, code: &GString, path: &GString, depth: usize) {
        let code = code.to_string();
        let names = instance_uniforms(&code).into_iter().map(|name| StringName::from(&name));
        self.parameters.extend(names.filter(is_user_uniform).map(|name| (name, Variant::nil())));
        for file in includes(&code).filter(|_| depth < DEEPEST_INCLUDE).map(GString::from) {
            let file =
                if file.is_absolute_path() { file } else { path.get_base_dir().path_join(&file) };
            let cached = ResourceLoader::singleton().get_cached_ref(&file.simplify_path());
            if let Some(Ok(include)) = cached.map(Gd::try_cast::<ShaderInclude>) {
                self.add_uniforms_of(&include.get_code(), &file, depth + 1);
            }
        }
    }
}

/// Excludes mmbuf's own uniform, which must not be copied from the node. Each drawing has its own
/// start in the texture of extras.
fn is_user_uniform(name: &StringName) -> bool {
    *name != EXTRAS_START
}

fn each_shader(node: &InstanceNode, multimesh: &MultiMesh, mut visit: impl FnMut(Gd<Shader>)) {
    node.each_pass(multimesh, |material: Gd<ShaderMaterial>| {
        if let Some(shader) = material.get_shader() {
            visit(shader);
        }
    });
}

fn listed_names(node: &InstanceNode) -> impl Iterator<Item = StringName> {
    let server = RenderingServer::singleton();
    let list = match node {
        InstanceNode::Canvas(_) => {
            server.canvas_item_get_instance_shader_parameter_list(node.drawing())
        }
        _ => server.instance_geometry_get_shader_parameter_list(node.drawing()),
    };
    (0..list.len()).map(move |index| StringName::from(&list.at(index).at("name").stringify()))
}

fn value(node: &InstanceNode, name: &StringName) -> Variant {
    match node {
        InstanceNode::Spatial(node) => node.get_instance_shader_parameter(name),
        InstanceNode::Canvas(node) => node.get_instance_shader_parameter(name),
        InstanceNode::Freed => Variant::nil(),
    }
}
