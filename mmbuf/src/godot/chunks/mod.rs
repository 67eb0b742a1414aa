//! [`Chunks`], for large worlds that are spread over many MultiMeshes by position.

mod allowance;
mod level;
mod world;

use std::fmt;
use std::ops::{Index, IndexMut};

use godot::builtin::{Rect2, Vector2, Vector3};
use godot::obj::Gd;

use super::engine::frames::{Watched, request_frame};
use super::engine::node::MultiMeshNode;
use super::engine::renderer::check_main_thread;
use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::layout::Aabb;
use crate::plan::bounds::Bounds;
use crate::plan::limit::{godot4_layout, refuse_extras};
use crate::ray::Ray;
use crate::spatial::arena::{Handle, Id};
use crate::spatial::policy::Grid;
use crate::spatial::store::Store;
use world::World;

/// Keeps instances, draws them in chunks that the engine culls one by one, and sends what changed.
///
/// The node is the template. Chunks take their mesh, material, shadows, layers and visibility range
/// from the node, follow its transform and visibility, and disappear when it is freed. Nothing is
/// saved into the scene, and dropping the `Chunks` removes everything that it draws. Every call is
/// safe in the node's own methods.
///
/// A `Chunks` belongs to the main thread. Another thread can make it and edit its instances, but
/// there `upload` returns [`Error::NotMainThread`] and `raycast` panics. After the first upload,
/// `add_node`, `set_viewpoint`, `within`, `remove_within`, `pick` and `pick_rect` panic there too.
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
    chunk_size: Option<f32>,
    bounds: Bounds,
    world: Watched<World>,
}

impl<T: MultiMeshInstance> Chunks<T> {
    /// An empty world that is drawn as this `MultiMeshInstance3D` or `MultiMeshInstance2D` would be.
    pub fn new<N: MultiMeshNode<Base>, Base>(node: Gd<N>) -> Self {
        const { refuse_extras::<T>() };
        let world = Watched::new(World::new(const { godot4_layout::<T>() }));
        let mut chunks =
            Self { store: Store::new(), chunk_size: None, bounds: Bounds::Auto, world };
        chunks.add_node(node);
        chunks
    }

    /// Draws the same instances again with another node's mesh and settings, from the next upload
    /// on. With visibility ranges that meet, the nodes are levels of detail.
    pub fn add_node<N: MultiMeshNode<Base>, Base>(&mut self, node: Gd<N>) {
        self.world.state().add_node(N::__upcast(node));
    }

    /// Cuts the world into cubes of this size, rather than adapting chunks to the density. A
    /// crowded cube is still cut further.
    #[must_use]
    pub fn with_chunk_size(mut self, size: f32) -> Self {
        self.chunk_size = Some(size);
        self
    }

    /// Sets how each chunk's AABB is found, from the next upload on. [`Bounds::Fixed`] gives every
    /// chunk the same one.
    pub fn set_bounds(&mut self, bounds: Bounds) {
        self.bounds = bounds;
    }

    /// Measures the distance for levels from this point of the world, rather than from the nearest
    /// camera. `None`, or a point that is not finite, returns to the cameras.
    pub fn set_viewpoint(&mut self, viewpoint: Option<Vector3>) {
        self.world.state().set_viewpoint(viewpoint);
    }

    /// Sends what has changed since the last call. Under physics interpolation the instances snap
    /// into place.
    ///
    /// An instance whose transform is not finite is kept, but is neither drawn nor found.
    ///
    /// # Errors
    ///
    /// [`Error::NodeFreed`], [`Error::WrongDimension`], [`Error::NoMesh`],
    /// [`Error::InvalidChunkSize`], [`Error::InvalidBounds`], [`Error::TooManyChunks`] or
    /// [`Error::NotMainThread`]. The changes then wait for the next call. Freeing a node other than
    /// the first is not an error, and only removes what that node drew.
    pub fn upload(&mut self) -> Result<(), Error> {
        let mut world = self.world.enter()?;
        if let Some(size) = self.chunk_size.filter(|size| !size.is_finite() || *size <= 0.) {
            return Err(Error::InvalidChunkSize(size));
        }
        world.prepare(self.bounds)?;
        let grid = Grid::new(T::LAYOUT.transform, self.chunk_size);
        let has_changed = self.store.end_upload(&mut world.partition, grid);
        if has_changed {
            // Levels are chosen just before a frame, so this upload may make no server call that
            // would cause one.
            request_frame();
        }
        world.send()
    }

    /// The nearest instance that the ray meets, and its distance in lengths of `direction`. The
    /// distance is zero if the ray starts inside the instance. The ray is in the first node's
    /// space.
    ///
    /// The ray is tested against the AABB of that node's mesh under each transform, as in
    /// [`raycast`](crate::raycast). Edits count even if they are not uploaded yet.
    pub fn raycast(&self, from: [f32; 3], direction: [f32; 3]) -> Option<(Handle, f32)> {
        check_main_thread().unwrap_or_else(|error| panic!("{error}"));
        let mut world = self.world.state();
        let ray = Ray::new(world.mesh_for_rays()?, from, direction)?;
        self.store.sync_partition(&mut world.partition);
        let (id, distance) = world.partition.raycast(ray)?;
        Some((self.store.items().handle(id), distance as f32))
    }

    /// The instances whose origins are in an AABB, which is in the first node's space. In 2D an
    /// origin's Z is zero. Edits count even if they are not uploaded yet.
    pub fn within(&self, aabb: Aabb) -> Vec<Handle> {
        let mut world = self.world.state();
        self.store.sync_partition(&mut world.partition);
        self.handles(world.partition.within(aabb))
    }

    /// Removes the instances that [`within`](Self::within) would find, whole chunks at a time, and
    /// returns how many. With [`extend`](Self::extend), it streams regions in and out.
    pub fn remove_within(&mut self, aabb: Aabb) -> usize {
        self.store.remove_within(&mut self.world.state().partition, aabb)
    }

    /// The instance under a point of the node's viewport and its distance in the world, as
    /// [`Crowd::pick`](super::Crowd::pick) gives them.
    ///
    /// Picking uses the camera and the levels of the last frame, and the instances of the last
    /// upload or query. An instance that has been removed since then is never returned.
    pub fn pick(&self, point: Vector2) -> Option<(Handle, f32)> {
        let (id, distance) =
            self.world.state().pick(point, |id| self.store.items().get(id).is_some())?;
        Some((self.store.items().handle(id), distance))
    }

    /// The instances that are drawn with their origins in a rectangle of the viewport, whose size
    /// may be negative.
    pub fn pick_rect(&self, rect: Rect2) -> Vec<Handle> {
        let mut handles = self.handles(self.world.state().pick_rect(rect));
        handles.retain(|&handle| self.contains(handle));
        handles
    }

    fn handles(&self, ids: Vec<Id>) -> Vec<Handle> {
        ids.into_iter().map(|id| self.store.items().handle(id)).collect()
    }
}

impl<T> Chunks<T> {
    /// Adds an instance.
    #[inline]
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
        self.store.items().get(self.store.items().id(handle))
    }

    /// Whether the handle names one of the instances.
    pub fn contains(&self, handle: Handle) -> bool {
        self.get(handle).is_some()
    }

    /// Borrows an instance mutably. The next upload packs it again, and sends it if its record
    /// differs.
    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        self.store.get_mut(handle)
    }

    /// How many instances there are.
    pub fn len(&self) -> usize {
        self.store.items().len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every instance with its handle, in no particular order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Handle, &T)> {
        self.store.items().iter()
    }

    /// Iterates mutably over the instances. The next upload packs all of them again, and sends
    /// those that differ.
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

const NO_INSTANCE: &str = "the handle's instance has been removed, or is in another `Chunks`";

/// Panics where [`Chunks::get`] gives `None`.
impl<T> Index<Handle> for Chunks<T> {
    type Output = T;

    #[track_caller]
    fn index(&self, handle: Handle) -> &T {
        self.get(handle).expect(NO_INSTANCE)
    }
}

impl<T> IndexMut<Handle> for Chunks<T> {
    #[track_caller]
    fn index_mut(&mut self, handle: Handle) -> &mut T {
        self.get_mut(handle).expect(NO_INSTANCE)
    }
}

impl<T> fmt::Debug for Chunks<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunks").field("len", &self.len()).finish_non_exhaustive()
    }
}
