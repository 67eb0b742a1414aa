//! Carries `#[extra]` fields to materials.
//!
//! All nodes that draw one struct share a texture, so that they can share materials. A material
//! that is given by hand has no node to say where its extras start, and gets a texture of its own.

mod limits;
mod materials;
mod texture;

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::rc::Rc;

use foldhash::HashMap;
use godot::builtin::Rid;
use godot::classes::{MultiMesh, RenderingServer, ShaderMaterial};
use godot::init::is_editor_hint;
use godot::obj::{Gd, InstanceId, Singleton};

use super::engine::node::{InstanceNode, canvas_material, passes};
use crate::error::Error;
use crate::instance::{MultiMeshInstance, extra_words};
use crate::shader::{extras_uniform, is_shared_uniform};
use limits::Limits;
use materials::{Binding, Uniforms};
use texture::{Contents, ExtrasTexture, Reader};

#[derive(Default)]
struct Textures {
    /// By the name of their uniform.
    shared: HashMap<String, Rc<RefCell<Contents>>>,
    /// How many uploaders with no node have a texture. At least one object draws each.
    nodeless: usize,
}

thread_local! {
    /// A node goes on drawing its extras after its uploader is dropped, so they are kept here.
    static TEXTURES: ManuallyDrop<RefCell<Textures>> = ManuallyDrop::default();
}

fn with_textures<R>(action: impl FnOnce(&mut Textures) -> R) -> R {
    TEXTURES.with(|textures| action(&mut textures.borrow_mut()))
}

/// A live node, and the instance or canvas item that draws its MultiMesh.
type NodeDrawing<'a> = (&'a InstanceNode, Rid);

pub(super) struct Extras {
    name: String,
    uniforms: Uniforms,
    /// How many words each instance has.
    words: usize,
    /// The texture for the node's materials, and the node's region of it.
    shared: Option<(ExtrasTexture, Reader)>,
    /// Whether mmbuf draws in the node's place, with an instance or an item that goes with this.
    has_own_drawing: bool,
    /// The material that a 2D node was last drawn with.
    canvas_material: Option<Rid>,
    own: Option<ExtrasTexture>,
    /// Whether this is counted among `Textures::nodeless`.
    is_nodeless: bool,
    /// The materials that were given by hand, and whether each has been bound.
    materials: Vec<(InstanceId, bool)>,
    /// A copy of the words, where both textures need them.
    own_words: Vec<u32>,
}

impl Extras {
    /// `None` if `T` has no extras.
    pub(super) fn of<T: MultiMeshInstance>() -> Option<Self> {
        let name = (extra_words::<T>() > 0).then(extras_uniform::<T>)?;
        let uniforms = Uniforms {
            texture: name.as_str().into(),
            is_shared: is_shared_uniform::<T>().as_str().into(),
        };
        // In the editor an uploader shows a preview.
        Some(Self::new(name, uniforms, extra_words::<T>(), is_editor_hint()))
    }

    /// Extras of the same struct, for an instance or an item of mmbuf's.
    pub(super) fn for_own_drawing(&self) -> Self {
        Self::new(self.name.clone(), self.uniforms.clone(), self.words, true)
    }

    fn new(name: String, uniforms: Uniforms, words: usize, has_own_drawing: bool) -> Self {
        Self {
            uniforms,
            name,
            words,
            has_own_drawing,
            shared: None,
            canvas_material: None,
            own: None,
            is_nodeless: false,
            materials: Vec::new(),
            own_words: Vec::new(),
        }
    }

    pub(super) fn words(&self) -> usize {
        self.words
    }

    pub(super) fn add_material(&mut self, material: &Gd<ShaderMaterial>) {
        self.materials.retain(|&(id, _)| id != material.instance_id());
        self.materials.push((material.instance_id(), false));
    }

    /// The most instances whose extras fit. It is an error if a new drawing has no room.
    pub(super) fn limit(&self) -> Result<usize, Error> {
        let Limits { largest_side, readers } = Limits::get();
        let is_new = self.shared.is_none() && self.own.is_none();
        if is_new && !has_room(readers) {
            return Err(Error::TooManyNodesWithExtras { limit: readers });
        }
        Ok(largest_side * largest_side / self.words)
    }

    /// Takes the front of `words` as the extras of `count` instances in so many slots. Other words
    /// take their place.
    pub(super) fn set(
        &mut self,
        drawing: Option<NodeDrawing<'_>>,
        words: &mut Vec<u32>,
        count: usize,
        slots: usize,
    ) {
        let (live, size) = (count * self.words, slots * self.words);
        let Some(reader) = drawing.and_then(reader_of) else {
            if self.shared.is_none() && !self.is_nodeless {
                self.is_nodeless = true;
                with_textures(|textures| textures.nodeless += 1);
            }
            return self.set_own(words, live, size);
        };
        if self.materials.is_empty() {
            self.own = None;
        } else {
            let mut copy = std::mem::take(&mut self.own_words);
            words[..live].clone_into(&mut copy);
            self.set_own(&mut copy, live, size);
            self.own_words = copy;
        }
        let (texture, _) = self.shared.get_or_insert_with(|| {
            let new = || Contents::new(Limits::get().largest_side);
            let name = self.name.clone();
            let contents = with_textures(|all| all.shared.entry(name).or_insert_with(new).clone());
            (ExtrasTexture::new(contents), reader)
        });
        texture.contents.borrow_mut().atlas.set(Some(reader), words, live, size);
    }

    fn set_own(&mut self, words: &mut Vec<u32>, live: usize, size: usize) {
        let new = || ExtrasTexture::new(Contents::new(Limits::get().largest_side));
        self.own.get_or_insert_with(new).contents.borrow_mut().atlas.set(None, words, live, size);
    }

    /// Sends what has changed, and binds it to the materials that the coming frame draws with.
    pub(super) fn send(
        &mut self,
        drawing: Option<NodeDrawing<'_>>,
        multimesh: Option<&Gd<MultiMesh>>,
    ) {
        if let Some(own) = &mut self.own {
            own.send();
            let binding =
                Binding { uniforms: &self.uniforms, texture: &own.texture, is_shared: false };
            self.materials.retain_mut(|(id, was_bound)| {
                // A material that has been given another texture since serves someone else now.
                let material = Gd::<ShaderMaterial>::try_from_instance_id(*id).ok();
                let material =
                    material.filter(|it| !*was_bound || is_editor_hint() || binding.is_in(it));
                *was_bound = true;
                for pass in passes(material.clone().map(Gd::upcast)) {
                    binding.bind(pass);
                }
                material.is_some()
            });
        }
        let Some((shared, _)) = &mut self.shared else { return };
        shared.send();
        let Some(((node, rid), multimesh)) = drawing.zip(multimesh) else { return };
        let binding =
            Binding { uniforms: &self.uniforms, texture: &shared.texture, is_shared: true };
        node.each_pass(multimesh, |pass| binding.bind(pass));
        let InstanceNode::Canvas(node) = node else { return };
        let material = canvas_material(node.clone().upcast()).map(|material| material.get_rid());
        if material != self.canvas_material {
            self.canvas_material = material;
            // An item does not notice the instance uniforms of a material that its parent gets.
            let inherits = self.has_own_drawing || node.get_use_parent_material();
            RenderingServer::singleton().canvas_item_set_use_parent_material(rid, inherits);
        }
    }
}

impl Drop for Extras {
    fn drop(&mut self) {
        if self.is_nodeless {
            with_textures(|textures| textures.nodeless -= 1);
        }
        let Some((texture, reader)) = self.shared.take() else { return };
        if self.has_own_drawing || !reader.node.lookup_validity() {
            texture.contents.borrow_mut().atlas.remove(Some(reader));
        }
        drop(texture);
        with_textures(|Textures { shared, .. }| {
            shared.retain(|_, contents| {
                Rc::strong_count(contents) > 1 || is_read(&mut contents.borrow_mut())
            });
            // Hot reloading runs no destructor of a thread local.
            shared.shrink_to_fit();
        });
    }
}

fn reader_of((node, rid): NodeDrawing<'_>) -> Option<Reader> {
    Some(Reader { rid, node: node.id()?, is_2d: matches!(node, InstanceNode::Canvas(_)) })
}

fn is_read(contents: &mut Contents) -> bool {
    contents.forget_freed_nodes();
    contents.atlas.len() > 0
}

/// Whether fewer than `limit` objects draw extras.
fn has_room(limit: usize) -> bool {
    with_textures(|Textures { shared, nodeless }| {
        let regions = |contents: &Rc<RefCell<Contents>>| contents.borrow().atlas.len();
        let readers = || *nodeless + shared.values().map(regions).sum::<usize>();
        if readers() >= limit {
            for contents in shared.values() {
                contents.borrow_mut().forget_freed_nodes();
            }
        }
        readers() < limit
    })
}
