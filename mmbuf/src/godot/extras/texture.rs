//! A texture of extras in the engine, and the drawings that read it.

use std::cell::RefCell;
use std::rc::Rc;

use godot::builtin::{Array, PackedByteArray, Rid, StringName};
use godot::classes::image::Format;
use godot::classes::{Image, RenderingServer, Texture2DArray};
use godot::meta::ToGodot;
use godot::obj::{Gd, InstanceId, NewGd, Singleton};

use crate::godot::engine::renderer::Renderer;
use crate::plan::atlas::Atlas;
use crate::shader::EXTRAS_START;

/// The instance or canvas item that draws a node's MultiMesh.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Reader {
    pub(super) rid: Rid,
    pub(super) node: InstanceId,
    pub(super) is_2d: bool,
}

/// What a texture holds. It has no reference to the engine's objects, so it can outlive both its
/// uploaders and the engine.
pub(super) struct Contents {
    /// A texture that is not shared has a single region, whose key is `None`.
    pub(super) atlas: Atlas<Option<Reader>>,
    texture: Option<InstanceId>,
}

impl Contents {
    pub(super) fn new(largest_side: usize) -> Rc<RefCell<Self>> {
        Rc::new(RefCell::new(Self { atlas: Atlas::new(largest_side), texture: None }))
    }

    pub(super) fn forget_freed_nodes(&mut self) {
        self.atlas.retain(|reader| reader.is_none_or(|reader| reader.node.lookup_validity()));
    }
}

/// Keeps a texture alive, and sends it what has changed.
pub(super) struct ExtrasTexture {
    pub(super) contents: Rc<RefCell<Contents>>,
    pub(super) texture: Gd<Texture2DArray>,
    start_uniform: StringName,
    /// The arrays of the layers sent in this frame, and those of the last frame, which a render
    /// thread may still be reading.
    texels: [Vec<PackedByteArray>; 2],
}

impl ExtrasTexture {
    pub(super) fn new(contents: Rc<RefCell<Contents>>) -> Self {
        let alive = contents.borrow().texture.and_then(|id| Gd::try_from_instance_id(id).ok());
        let texture = alive.unwrap_or_else(|| {
            let texture = Texture2DArray::new_gd();
            let contents = &mut *contents.borrow_mut();
            contents.texture = Some(texture.instance_id());
            contents.atlas.forget_texture();
            texture
        });
        Self { contents, texture, start_uniform: EXTRAS_START.into(), texels: Default::default() }
    }

    /// Sends the layers that any uploader has changed, and tells each drawing where its region
    /// starts.
    pub(super) fn send(&mut self) {
        let contents = &mut *self.contents.borrow_mut();
        if !contents.atlas.is_changed() {
            return;
        }
        if contents.atlas.is_resized() {
            contents.forget_freed_nodes();
        }
        let server = &mut *RenderingServer::singleton();
        let is_new = contents.atlas.arrange(|reader, start| {
            let Some(reader) = reader.filter(|reader| reader.node.lookup_validity()) else {
                return;
            };
            let uniform = &self.start_uniform;
            let start = &(start as i32).to_variant();
            if reader.is_2d {
                server.canvas_item_set_instance_shader_parameter(reader.rid, uniform, start);
            } else {
                server.instance_geometry_set_shader_parameter(reader.rid, uniform, start);
            }
        });
        let atlas = &contents.atlas;
        if is_new {
            self.texels = Default::default();
            let image = |layer| layer_image(atlas, layer, &mut PackedByteArray::new());
            if let Some(images) = atlas.changed_layers().map(image).collect::<Option<Array<_>>>() {
                self.texture.create_from_images(&images);
            }
            return;
        }
        let threaded = Renderer::get().threaded;
        if threaded {
            self.texels.reverse();
        }
        for (sent, layer) in atlas.changed_layers().enumerate() {
            // With no render thread, the engine has let go of the array when the call returns.
            let index = if threaded { sent } else { 0 };
            let arrays = &mut self.texels[0];
            arrays.resize_with(arrays.len().max(index + 1), PackedByteArray::new);
            if let Some(image) = layer_image(atlas, layer, &mut arrays[index]) {
                server.texture_2d_update(self.texture.get_rid(), &image, layer as i32);
            }
        }
    }
}

/// `None` if there is no memory for the image, which the engine has then logged.
fn layer_image(
    atlas: &Atlas<Option<Reader>>,
    layer: usize,
    texels: &mut PackedByteArray,
) -> Option<Gd<Image>> {
    let shape = atlas.shape();
    let bytes = shape.layer_texels() * size_of::<u32>();
    texels.resize(bytes);
    atlas.write_layer(layer, bytemuck::cast_slice_mut(texels.as_mut_slice().get_mut(..bytes)?));
    Image::create_from_data(shape.width as i32, shape.height as i32, false, Format::RGBA8, &*texels)
}
