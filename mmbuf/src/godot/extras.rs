//! The texture that carries `#[extra]` fields, and binding it to materials.

use godot::builtin::{PackedByteArray, StringName, Variant};
use godot::classes::image::Format;
use godot::classes::rendering_device::Limit;
use godot::classes::{
    Image, ImageTexture, Material, MultiMesh, Os, RenderingServer, ShaderMaterial,
};
use godot::meta::ToGodot;
use godot::obj::{Gd, InstanceId, NewGd, Singleton};

use super::node::InstanceNode;
use super::renderer::Renderer;
use crate::error::Error;
use crate::upload::texture::texture_size;

/// The metadata of a texture that names the MultiMesh it belongs to.
const OWNER: &str = "mmbuf_multimesh";

pub(super) struct Extras {
    uniform: StringName,
    /// For each instance.
    words: usize,
    largest_side: usize,
    texture: Gd<ImageTexture>,
    size: [usize; 2],
    /// A render thread still reads the one of the last upload.
    texels: [PackedByteArray; 2],
}

impl Extras {
    pub(super) fn new(uniform: &str, words: usize) -> Self {
        let largest_side = match RenderingServer::singleton().get_rendering_device() {
            // An `Image` holds no more than this squared.
            Some(device) => device.limit_get(Limit::MAX_TEXTURE_SIZE_2D).min(16_384) as usize,
            // The Compatibility renderer does not tell, so these are sizes that any such GPU has.
            None if Os::singleton().has_feature("pc") => 8192,
            None => 4096,
        };
        let texture = ImageTexture::new_gd();
        Self {
            uniform: uniform.into(),
            words,
            largest_side,
            texture,
            size: [0; 2],
            texels: Default::default(),
        }
    }

    /// The most instances whose extras fit.
    pub(super) fn limit(&self) -> usize {
        self.largest_side * self.largest_side / self.words
    }

    /// Sends the front of `words` as the extras of `count` instances in so many slots.
    pub(super) fn send(&mut self, words: &[u32], count: usize, slots: usize) -> Result<(), Error> {
        let size @ [width, height] = texture_size(slots * self.words, self.largest_side);
        if Renderer::get().threaded {
            self.texels.reverse();
        }
        let (texels, bytes) = (&mut self.texels[0], width * height * size_of::<u32>());
        texels.resize(bytes);
        if texels.len() != bytes {
            return Err(Error::OutOfMemory { bytes });
        }
        let live = bytemuck::cast_slice(&words[..count * self.words]);
        texels.as_mut_slice()[..live.len()].copy_from_slice(live);
        // A new image lets go of the array once it has been sent, so the next write copies nothing.
        let image =
            Image::create_from_data(width as i32, height as i32, false, Format::RGBA8, texels);
        let image = image.ok_or(Error::OutOfMemory { bytes })?;
        if std::mem::replace(&mut self.size, size) == size {
            RenderingServer::singleton().texture_2d_update(self.texture.get_rid(), &image, 0);
        } else {
            self.texture.set_image(&image);
        }
        Ok(())
    }

    pub(super) fn bind(&self, material: &mut Gd<ShaderMaterial>) {
        if godot::init::is_editor_hint() {
            // The material itself would be saved with the texture in it.
            let texture = self.texture.get_rid().to_variant();
            RenderingServer::singleton().material_set_param(
                material.get_rid(),
                &self.uniform,
                &texture,
            );
        } else {
            material.set_shader_parameter(&self.uniform, &self.texture.to_variant());
        }
    }

    /// Binds the texture to the materials that a live node draws `multimesh` with.
    pub(super) fn bind_to_node(&mut self, node: &mut InstanceNode, multimesh: &mut Gd<MultiMesh>) {
        let owner = multimesh.instance_id();
        let node = match node {
            InstanceNode::Spatial(node) => node,
            InstanceNode::Canvas(node) => {
                return self
                    .claim(node.get_material(), owner)
                    .iter()
                    .for_each(|copy| node.set_material(copy));
            }
            InstanceNode::Freed => return,
        };
        let (material, Some(mut mesh)) = (node.get_material_override(), multimesh.get_mesh())
        else {
            return;
        };
        if material.is_some() || mesh.get_surface_count() == 1 {
            let copy = self.claim(material.or_else(|| mesh.surface_get_material(0)), owner);
            return copy.iter().for_each(|copy| node.set_material_override(copy));
        }
        let mut is_shared = true;
        for surface in 0..mesh.get_surface_count() {
            if let Some(copy) = self.claim(mesh.surface_get_material(surface), owner) {
                // Only a mesh of its own can give a MultiMesh other materials for several surfaces.
                if std::mem::take(&mut is_shared) {
                    mesh = mesh.duplicate_resource();
                    multimesh.set_mesh(&mesh);
                }
                mesh.surface_set_material(surface, &copy);
            }
        }
    }

    /// Binds the texture to a material, or returns a copy with it if another MultiMesh needs that.
    fn claim(
        &mut self,
        material: Option<Gd<Material>>,
        owner: InstanceId,
    ) -> Option<Gd<ShaderMaterial>> {
        let mut material = material?.try_cast::<ShaderMaterial>().ok()?;
        let bound = material.get_shader_parameter(&self.uniform).try_to::<Gd<ImageTexture>>().ok();
        if bound.as_ref() == Some(&self.texture) {
            return None;
        }
        let is_taken = bound.is_some_and(|texture| {
            let other =
                texture.get_meta_ex(OWNER).default(&Variant::from(0)).done().try_to::<InstanceId>();
            other.ok().is_none_or(|other| other != owner && other.lookup_validity())
        });
        if is_taken {
            material = material.duplicate_resource();
        }
        self.texture.set_meta(OWNER, &owner.to_variant());
        self.bind(&mut material);
        is_taken.then_some(material)
    }
}
