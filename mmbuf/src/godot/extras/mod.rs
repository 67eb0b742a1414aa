//! Carries `#[extra]` fields to materials.
//!
//! All nodes that draw one struct share a texture, so that they can share materials. A material
//! that is passed to `set_material` has no node to say where its extras start, so it gets a texture
//! of its own.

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
    /// The shared textures, by the name of their uniform.
    shared: HashMap<String, Rc<RefCell<Contents>>>,
    /// How many objects take an instance uniform but have no region: a crowd's templates, and at
    /// least one object for each uploader that has no node.
    other_objects: usize,
}

thread_local! {
    /// A node goes on drawing its extras after its uploader is dropped, so the textures' contents
    /// are kept here.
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
    /// Whether mmbuf draws in the node's place, with an instance or a canvas item that is freed
    /// together with these extras.
    has_own_drawing: bool,
    /// The material that a 2D node was last drawn with.
    canvas_material: Option<Rid>,
    /// The texture for `materials`, and for extras that have no node.
    own: Option<ExtrasTexture>,
    /// These extras' share of `Textures::other_objects`.
    other_objects: usize,
    /// The materials that were passed to `set_material`, and whether each has been bound.
    materials: Vec<(InstanceId, bool)>,
    /// A copy of the words for `own`, made only while `shared` needs them too.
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

    /// Extras of the same struct, for an instance or a canvas item that mmbuf has made.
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
            other_objects: 0,
            materials: Vec::new(),
            own_words: Vec::new(),
        }
    }

    pub(super) fn words(&self) -> usize {
        self.words
    }

    /// Counts so many objects that take an instance uniform for these extras, but have no region.
    pub(super) fn set_other_objects(&mut self, count: usize) {
        if count != self.other_objects {
            with_textures(|all| all.other_objects = all.other_objects + count - self.other_objects);
            self.other_objects = count;
        }
    }

    pub(super) fn add_material(&mut self, material: &Gd<ShaderMaterial>) {
        self.materials.retain(|&(id, _)| id != material.instance_id());
        self.materials.push((material.instance_id(), false));
    }

    /// The most instances whose extras fit in a texture. Fails if these extras are new, and the
    /// renderer has no room for another object with instance uniforms.
    pub(super) fn limit(&self) -> Result<usize, Error> {
        let readers = Limits::get().readers;
        let is_new = self.shared.is_none() && self.own.is_none();
        if is_new && !has_room(readers) {
            return Err(Error::TooManyNodesWithExtras { limit: readers });
        }
        Ok(self.most_instances())
    }

    /// The most instances whose extras fit in a texture.
    pub(super) fn most_instances(&self) -> usize {
        Limits::get().largest_side.pow(2) / self.words
    }

    /// Takes the extras of `count` instances from the start of `words`, and makes room for `slots`
    /// instances. Afterwards `words` holds stale words, to be written over.
    pub(super) fn set(
        &mut self,
        drawing: Option<NodeDrawing<'_>>,
        words: &mut Vec<u32>,
        count: usize,
        slots: usize,
    ) {
        let live = count * self.words;
        let size = slots * self.words;
        let Some(reader) = drawing.and_then(reader_of) else {
            if self.shared.is_none() {
                self.set_other_objects(1);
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
        let own = self.own.get_or_insert_with(new);
        own.contents.borrow_mut().atlas.set(None, words, live, size);
    }

    /// Sends what has changed, and binds the textures to the materials that the coming frame draws
    /// with.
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
                let Ok(material) = Gd::<ShaderMaterial>::try_from_instance_id(*id) else {
                    return false;
                };
                // A material that has been given another texture since then serves someone else.
                if *was_bound && !is_editor_hint() && !binding.is_bound_to(&material) {
                    return false;
                }
                *was_bound = true;
                for pass in passes(Some(material.upcast())) {
                    binding.bind(pass);
                }
                true
            });
        }
        let Some((shared, _)) = &mut self.shared else { return };
        shared.send();
        let Some((node, rid)) = drawing else { return };
        let Some(multimesh) = multimesh else { return };
        let binding =
            Binding { uniforms: &self.uniforms, texture: &shared.texture, is_shared: true };
        node.each_pass(multimesh, |pass| binding.bind(pass));
        let InstanceNode::Canvas(node) = node else { return };
        let material = canvas_material(node.clone().upcast()).map(|material| material.get_rid());
        if material != self.canvas_material {
            self.canvas_material = material;
            // A canvas item does not notice the instance uniforms of a material that its parent
            // gets, until this setter is called again.
            let inherits = self.has_own_drawing || node.get_use_parent_material();
            RenderingServer::singleton().canvas_item_set_use_parent_material(rid, inherits);
        }
    }
}

impl Drop for Extras {
    fn drop(&mut self) {
        self.set_other_objects(0);
        let Some((texture, reader)) = self.shared.take() else { return };
        if self.has_own_drawing || !reader.node.lookup_validity() {
            texture.contents.borrow_mut().atlas.remove(Some(reader));
        }
        drop(texture);
        with_textures(|Textures { shared, .. }| {
            shared.retain(|_, contents| {
                Rc::strong_count(contents) > 1 || has_live_readers(&mut contents.borrow_mut())
            });
            // Hot reloading runs no destructor of a thread local.
            shared.shrink_to_fit();
        });
    }
}

fn reader_of((node, rid): NodeDrawing<'_>) -> Option<Reader> {
    Some(Reader { rid, node: node.id()?, is_2d: matches!(node, InstanceNode::Canvas(_)) })
}

fn has_live_readers(contents: &mut Contents) -> bool {
    contents.forget_freed_nodes();
    contents.atlas.len() > 0
}

/// Whether fewer than `limit` objects draw extras.
fn has_room(limit: usize) -> bool {
    with_textures(|Textures { shared, other_objects }| {
        let regions = |contents: &Rc<RefCell<Contents>>| contents.borrow().atlas.len();
        let readers = || *other_objects + shared.values().map(regions).sum::<usize>();
        if readers() >= limit {
            for contents in shared.values() {
                contents.borrow_mut().forget_freed_nodes();
            }
        }
        readers() < limit
    })
}
