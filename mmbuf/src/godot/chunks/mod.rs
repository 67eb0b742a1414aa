//! Large worlds, spread over many MultiMeshes by place.

mod level;
mod world;

use std::fmt;

use godot::obj::Gd;

use super::engine::frames::Watched;
use super::engine::node::MultiMeshNode;
use super::engine::renderer::check_main_thread;
use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::layout::Aabb;
use crate::plan::bounds::Bounds;
use crate::plan::limit::{godot4_layout, refuse_extras};
use crate::spatial::dense::Handle;
use crate::spatial::ray::Ray;
use crate::spatial::store::Store;
use world::{Settings, World};

/// Keeps instances, draws them in chunks that the engine culls one by one, and sends what changed.
///
/// The node is the template. Chunks take their mesh, material, shadows, layers and visibility range
/// from it, and follow its transform, visibility and life. Nothing is saved into the scene, and
/// dropping this removes them. Every call is safe in the node's own methods.
///
/// It can be made and edited on any thread. `upload` returns an error off the main thread.
/// `raycast` panics there, as `add_node` and `within` do after the first upload.
///
/// ```no_run
/// # use godot::{classes::MultiMeshInstance3D, prelude::*};
/// #[derive(mmbuf::MultiMeshInstance)]
/// struct Tree {
///     #[transform3d(position)] position: Vector3,
///     #[color] tint: Color,
/// }
///
/// # let node = MultiMeshInstance3D::new_alloc();
/// let mut forest = mmbuf::godot::Chunks::<Tree>::new(node);
/// let oak = forest.insert(Tree { position: Vector3::ZERO, tint: Color::GREEN });
/// forest.get_mut(oak).unwrap().tint = Color::RED;
/// if let Some((hit, _distance)) = forest.raycast([0.0, 9.0, 0.0], [0.0, -1.0, 0.0]) {
///     forest.remove(hit);
/// }
/// forest.upload()?;
/// # Ok::<(), mmbuf::Error>(())
/// ```
pub struct Chunks<T> {
    store: Store<T>,
    settings: Settings,
    world: Watched<World>,
}

impl<T: MultiMeshInstance> Chunks<T> {
    /// An empty world that is drawn as this `MultiMeshInstance3D` or `MultiMeshInstance2D` would be.
    pub fn new<N: MultiMeshNode<Base>, Base>(node: Gd<N>) -> Self {
        const { refuse_extras::<T>() };
        let world = Watched::new(World::new(const { godot4_layout::<T>() }));
        let mut chunks = Self { store: Store::new(), settings: Settings::default(), world };
        chunks.add_node(node);
        chunks
    }

    /// Draws the same instances again with another node's mesh and settings, from the next upload
    /// on. With visibility ranges that meet, the nodes are levels of detail.
    pub fn add_node<N: MultiMeshNode<Base>, Base>(&mut self, node: Gd<N>) {
        self.world.state().add_node(N::__upcast(node));
    }

    /// Cuts the world into cubes of this size, and crowded ones further, rather than adapting
    /// chunks to the density and the visibility ranges.
    #[must_use]
    pub fn with_chunk_size(mut self, size: f32) -> Self {
        self.settings.chunk_size = Some(size);
        self
    }

    /// Sets how each chunk's AABB is found, from the next upload on. [`Bounds::Fixed`] gives every
    /// chunk the same one.
    pub fn set_bounds(&mut self, bounds: Bounds) {
        self.settings.bounds = bounds;
    }

    /// Sends what has changed since the last call. Under physics interpolation it snaps.
    ///
    /// An instance whose transform is not finite is kept, but is neither drawn nor found.
    ///
    /// # Errors
    ///
    /// [`Error::NodeFreed`], [`Error::WrongDimension`], [`Error::NoMesh`],
    /// [`Error::InvalidChunkSize`], [`Error::InvalidBounds`] or [`Error::NotMainThread`]. The changes
    /// then wait for the next call. A node other than the first may be freed, which takes its drawing away.
    pub fn upload(&mut self) -> Result<(), Error> {
        let mut world = self.world.enter()?;
        world.prepare(self.settings)?;
        self.store.end_round(world.partition());
        world.send()
    }

    /// The nearest instance that the ray meets, and the distance in lengths of `direction`, which
    /// is zero from inside. The ray is in the first node's space.
    ///
    /// It tests the box of that node's mesh under each transform, as [`raycast`](crate::raycast)
    /// does, and sees edits that are not uploaded yet.
    pub fn raycast(&self, from: [f32; 3], direction: [f32; 3]) -> Option<(Handle, f32)> {
        check_main_thread().unwrap_or_else(|error| panic!("{error}"));
        let mut world = self.world.state();
        let ray = Ray::new(world.mesh_for_rays()?, from, direction)?;
        self.store.settle(world.partition());
        world.partition().raycast(ray)
    }

    /// The instances whose origins are in a box, which is in the first node's space. In 2D their Z
    /// is zero. It sees edits that are not uploaded yet.
    pub fn within(&self, aabb: Aabb) -> Vec<Handle> {
        let mut world = self.world.state();
        self.store.settle(world.partition());
        world.partition().within(aabb)
    }
}

impl<T> Chunks<T> {
    /// Adds an instance.
    pub fn insert(&mut self, item: T) -> Handle {
        self.store.insert(item)
    }

    /// Adds instances, and returns their handles in the same order.
    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) -> Vec<Handle> {
        let items = items.into_iter();
        self.store.reserve(items.size_hint().0);
        items.map(|item| self.insert(item)).collect()
    }

    /// Takes an instance out, unless it has been removed already.
    pub fn remove(&mut self, handle: Handle) -> Option<T> {
        self.store.remove(handle)
    }

    /// An instance, unless it has been removed.
    pub fn get(&self, handle: Handle) -> Option<&T> {
        self.store.items().get(handle)
    }

    /// An instance to change. The next upload packs it again, and sends it if its record differs.
    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        self.store.get_mut(handle)
    }

    /// How many instances there are.
    pub fn len(&self) -> usize {
        self.store.items().values().len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every instance with its handle, in no particular order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Handle, &T)> {
        self.store.items().handles().iter().copied().zip(self.store.items().values())
    }

    /// Every instance to change. The next upload packs all again, and sends those that differ.
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (Handle, &mut T)> {
        self.store.iter_mut()
    }

    /// Keeps the instances for which `keep` is true. It costs what [`iter_mut`](Self::iter_mut) does.
    pub fn retain(&mut self, keep: impl FnMut(Handle, &mut T) -> bool) {
        self.store.retain(keep);
    }

    /// Removes every instance.
    pub fn clear(&mut self) {
        self.store.clear();
    }
}

impl<T> fmt::Debug for Chunks<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunks").field("len", &self.len()).finish_non_exhaustive()
    }
}
