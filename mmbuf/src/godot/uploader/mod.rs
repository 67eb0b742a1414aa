//! [`Uploader`], for instances that are all uploaded and drawn together.

mod display;
mod feed;
mod own_copy;
mod release;

use std::fmt;
use std::marker::PhantomData;

use godot::builtin::Rid;
use godot::classes::multi_mesh::PhysicsInterpolationQuality;
use godot::classes::{MultiMesh, ShaderMaterial};
use godot::obj::{Gd, NewGd};

use super::batch::Batch;
use super::engine::frames::Watched;
use super::engine::node::MultiMeshNode;
use super::extras::Extras;
use super::output::target::Target;
use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::order::Order;
use crate::pack::Items;
use crate::plan::bounds::Bounds;
use crate::plan::interpolation::lanes_of;
use crate::plan::limit::{check_extras, godot4_layout};
use feed::{Feed, Settings};
use own_copy::OwnCopy;

/// Feeds one MultiMesh every frame, and looks after its formats, capacity, bounds and
/// interpolation.
///
/// An upload packs straight into the engine's array, and allocates nothing while the count is
/// steady. After an error, or a panic in your code, the MultiMesh shows what it showed before and
/// the uploader is still usable.
///
/// Dropping an uploader changes nothing that is drawn. A resource gets the exact count and the
/// engine's own bounds back, and a RID is left as it is.
///
/// An uploader belongs to the main thread. Another thread can make it, set it up and drop it, as
/// when a scene is loaded in the background, but an upload there returns [`Error::NotMainThread`].
/// Once the main thread has made the uploader or uploaded with it, its other methods panic on any
/// other thread, except `set_bounds` and `set_order`.
///
/// An uploader is not `Send`, so in Bevy it goes in a non-send resource, which systems take as
/// `NonSendMut`.
///
/// ```no_run
/// use godot::classes::MultiMeshInstance3D;
/// use godot::prelude::*;
/// use mmbuf::godot::Uploader;
///
/// #[derive(mmbuf::MultiMeshInstance)]
/// struct Fish {
///     #[transform3d(position)] position: Vector3,
///     #[transform3d(direction)] velocity: Vector3,
///     alive: bool,
/// }
///
/// # let (node, fish, before) = (MultiMeshInstance3D::new_alloc(), Vec::<Fish>::new(), Vec::new());
/// let mut uploader = Uploader::<Fish>::for_node(node).with_capacity(1000);
///
/// // Then one of these in each frame:
/// uploader.upload(&fish)?;
/// uploader.upload_iter(fish.iter().filter(|fish| fish.alive))?;
/// uploader.upload_interpolated(&fish, &before)?;
/// # Ok::<(), mmbuf::Error>(())
/// ```
///
/// Godot 4 has no `u8` format, so an uploader for one does not build:
///
/// ```compile_fail,E0080
/// #[derive(mmbuf::MultiMeshInstance)]
/// struct Old(#[transform3d] mmbuf::Rows3d, #[color(u8)] [u8; 4]);
///
/// mmbuf::godot::Uploader::<Old>::from_rid(godot::builtin::Rid::Invalid, Default::default());
/// ```
pub struct Uploader<T> {
    feed: Watched<Feed>,
    settings: Settings,
    instance: PhantomData<fn(&T)>,
}

/// Each public function calls this check itself, since only then does the compiler's error name the
/// user's line.
const fn check_instances<T: MultiMeshInstance>() {
    check_extras::<T, T>();
    godot4_layout::<T>();
}

impl<T: MultiMeshInstance> Uploader<T> {
    /// An uploader for a `MultiMeshInstance3D` or a `MultiMeshInstance2D`, which follows the node's
    /// interpolation mode. It may be made in the node's own `ready`.
    ///
    /// In a game the node gets its own copy of its MultiMesh, so a scene can be instanced twice. In
    /// the editor the node is left alone, and shows a preview that is not saved.
    pub fn for_node<N: MultiMeshNode<Base>, Base>(node: Gd<N>) -> Self {
        const { check_instances::<T>() };
        let target = Target::resource(MultiMesh::new_gd());
        Self::for_target(target, Some(OwnCopy::new(N::__upcast(node))), Bounds::Auto)
    }

    /// An uploader for a resource, whatever its formats and contents are. Every node that has the
    /// resource shows the same instances.
    pub fn new(multimesh: Gd<MultiMesh>) -> Self {
        const { check_instances::<T>() };
        Self::for_target(Target::resource(multimesh), None, Bounds::Auto)
    }

    /// An uploader for a RID from `RenderingServer::multimesh_create`, which stays yours to free.
    ///
    /// The uploader cannot read the mesh's AABB from a RID, so give the AABB as [`Bounds::Mesh`].
    ///
    /// ```no_run
    /// # #[derive(mmbuf::MultiMeshInstance)]
    /// # struct Fish { #[transform3d(yaw)] yaw: f32, alive: bool }
    /// # use godot::{classes::RenderingServer, prelude::*};
    /// use mmbuf::godot::{Bounds, Uploader};
    ///
    /// # let mesh = godot::classes::BoxMesh::new_gd();
    /// let rid = RenderingServer::singleton().multimesh_create();
    /// let uploader = Uploader::<Fish>::from_rid(rid, Bounds::Mesh(mesh.get_aabb().into()));
    /// ```
    pub fn from_rid(rid: Rid, bounds: Bounds) -> Self {
        const { check_instances::<T>() };
        Self::for_target(Target::Rid(rid), None, bounds)
    }

    fn for_target(target: Target, own_copy: Option<OwnCopy>, bounds: Bounds) -> Self {
        let mut feed = Watched::new(Feed::new(target, T::LAYOUT, own_copy, Extras::of::<T>()));
        // On another thread, as when a scene is loaded in the background, this setup is left to the
        // first upload.
        if let Ok(mut feed) = feed.enter() {
            feed.attach(bounds);
        }
        Self { feed, settings: Settings { bounds, order: Order::AsGiven }, instance: PhantomData }
    }

    /// Keeps at least this many slots outside the editor, so that counts up to it never
    /// reallocate. Every upload sends all slots, used or not.
    #[must_use]
    pub fn with_capacity(self, slots: usize) -> Self {
        self.feed.state().set_least_capacity(slots);
        self
    }

    /// How many instances fit without reallocating.
    pub fn capacity(&self) -> usize {
        self.feed.state().capacity()
    }

    /// Sets how the bounds are found, from the next upload on.
    ///
    /// ```no_run
    /// # #[derive(mmbuf::MultiMeshInstance)]
    /// # struct Fish { #[transform3d(yaw)] yaw: f32, alive: bool }
    /// # fn frame(uploader: &mut mmbuf::godot::Uploader<Fish>, fish: Vec<Fish>) -> Result<(), mmbuf::Error> {
    /// uploader.set_bounds(mmbuf::godot::Bounds::Radius(0.5));
    /// # Ok(()) }
    /// ```
    pub fn set_bounds(&mut self, bounds: Bounds) {
        self.settings.bounds = bounds;
    }

    /// Sets the order in which every kind of upload draws its instances, from the next one on.
    ///
    /// ```no_run
    /// # #[derive(mmbuf::MultiMeshInstance)]
    /// # struct Fish { #[transform3d(yaw)] yaw: f32, id: u64 }
    /// # fn frame(uploader: &mut mmbuf::godot::Uploader<Fish>, fish: Vec<Fish>) -> Result<(), mmbuf::Error> {
    /// # let eye = godot::builtin::Vector3::ZERO;
    /// uploader.set_order(mmbuf::Order::FarToNear([eye.x, eye.y, eye.z]));
    /// # Ok(()) }
    /// ```
    pub fn set_order(&mut self, order: Order) {
        self.settings.order = order;
    }

    /// Interpolates with this quality in place of the resource's `physics_interpolation_quality`. A
    /// bare RID needs this call for high quality, since the server has no getter for the quality.
    pub fn set_physics_interpolation_quality(&mut self, quality: PhysicsInterpolationQuality) {
        self.feed.state().set_quality(quality);
    }

    /// Gives a material and its next passes a texture of the `#[extra]` fields. The material then
    /// serves this uploader alone. The materials of a [`for_node`](Self::for_node) uploader's node
    /// need no such call, and can be shared.
    pub fn set_material(&mut self, material: impl std::borrow::Borrow<Gd<ShaderMaterial>>) {
        self.feed.state().add_material(material.borrow());
    }

    /// Shows these instances at once. Under physics interpolation they snap into place.
    ///
    /// # Errors
    ///
    /// [`Error::TooManyInstances`], [`Error::InvalidBounds`], [`Error::OutOfMemory`] or
    /// [`Error::NotMainThread`]. For a node, also [`Error::NodeFreed`] or [`Error::WrongDimension`],
    /// and for a RID [`Error::InvalidRid`]. With extras, also [`Error::TooManyExtras`] or
    /// [`Error::TooManyNodesWithExtras`].
    ///
    /// ```no_run
    /// # #[derive(mmbuf::MultiMeshInstance)]
    /// # struct Fish { #[transform3d(yaw)] yaw: f32, alive: bool }
    /// # fn frame(uploader: &mut mmbuf::godot::Uploader<Fish>, fish: Vec<Fish>) -> Result<(), mmbuf::Error> {
    /// uploader.upload(&fish)?;
    /// # Ok(()) }
    /// ```
    pub fn upload(&mut self, items: &[T]) -> Result<(), Error> {
        self.feed.enter()?.upload(items, self.settings)
    }

    /// Like [`upload`](Self::upload), packing on rayon's threads if there are enough instances. In
    /// the editor it uses no threads, since they would not survive a hot reload.
    ///
    /// # Errors
    ///
    /// Those of [`upload`](Self::upload).
    ///
    /// ```no_run
    /// # #[derive(mmbuf::MultiMeshInstance)]
    /// # struct Fish { #[transform3d(yaw)] yaw: f32, alive: bool }
    /// # fn frame(uploader: &mut mmbuf::godot::Uploader<Fish>, fish: Vec<Fish>) -> Result<(), mmbuf::Error> {
    /// uploader.par_upload(&fish)?;
    /// # Ok(()) }
    /// ```
    #[cfg(feature = "rayon")]
    pub fn par_upload(&mut self, items: &[T]) -> Result<(), Error>
    where
        T: Sync,
    {
        self.feed.enter()?.upload(crate::pack::parallel::Threads(items), self.settings)
    }

    /// Interpolates each instance from its state at the same index of `previous`, under physics
    /// interpolation. Call it once in each physics tick.
    ///
    /// With interpolation off, the MultiMesh shows `current`. The bounds cover both states. Integer
    /// and `bool` lanes do not interpolate, and a mirror flip snaps.
    ///
    /// # Errors
    ///
    /// [`Error::UnequalStates`], or those of [`upload`](Self::upload).
    ///
    /// ```no_run
    /// # #[derive(mmbuf::MultiMeshInstance)]
    /// # struct Fish { #[transform3d(yaw)] yaw: f32, alive: bool }
    /// # fn frame(uploader: &mut mmbuf::godot::Uploader<Fish>, fish: Vec<Fish>) -> Result<(), mmbuf::Error> {
    /// # let last_tick = &fish;
    /// uploader.upload_interpolated(&fish, last_tick)?;
    /// # Ok(()) }
    /// ```
    pub fn upload_interpolated(&mut self, current: &[T], previous: &[T]) -> Result<(), Error> {
        if current.len() != previous.len() {
            return Err(Error::UnequalStates { current: current.len(), previous: previous.len() });
        }
        self.feed.enter()?.upload_pair(
            [current, previous],
            self.settings,
            const { lanes_of::<T>() },
        )
    }

    /// Under physics interpolation, interpolates each instance from the state that its key last had
    /// in an earlier tick. Call it in each physics tick, with every instance that is drawn, in any
    /// order.
    ///
    /// A new key snaps, and a tick with no upload holds still. With interpolation off, or after an
    /// upload of another kind, every instance snaps.
    ///
    /// # Errors
    ///
    /// [`Error::RepeatedKey`], or those of [`upload`](Self::upload).
    ///
    /// ```no_run
    /// # #[derive(mmbuf::MultiMeshInstance)]
    /// # struct Fish { #[transform3d(yaw)] yaw: f32, id: u64 }
    /// # fn frame(uploader: &mut mmbuf::godot::Uploader<Fish>, fish: Vec<Fish>) -> Result<(), mmbuf::Error> {
    /// uploader.upload_keyed(fish.iter().map(|fish| (fish.id, fish)))?;
    /// # Ok(()) }
    /// ```
    pub fn upload_keyed<I>(
        &mut self,
        items: impl IntoIterator<Item = (u64, I)>,
    ) -> Result<(), Error>
    where
        I: MultiMeshInstance<Packed = T::Packed>,
    {
        const { check_extras::<T, I>() };
        self.feed.enter()?.upload_keyed(items.into_iter(), self.settings, const { lanes_of::<T>() })
    }

    /// Makes the next [`upload_keyed`](Self::upload_keyed) show this key in place with no
    /// interpolation, as after a teleport.
    ///
    /// ```no_run
    /// # #[derive(mmbuf::MultiMeshInstance)]
    /// # struct Fish { #[transform3d(yaw)] yaw: f32, id: u64 }
    /// # fn frame(uploader: &mut mmbuf::godot::Uploader<Fish>, fish: Vec<Fish>) -> Result<(), mmbuf::Error> {
    /// uploader.snap(fish[0].id);
    /// # Ok(()) }
    /// ```
    pub fn snap(&mut self, key: u64) {
        self.feed.state().snap(key);
    }

    /// Makes the next [`upload_keyed`](Self::upload_keyed) show every instance in place, as after
    /// a shift of the world's origin.
    pub fn snap_all(&mut self) {
        self.feed.state().snap_all();
    }

    /// Interpolates by the game's own clock, as lockstep, a server's ticks or Bevy's fixed step need.
    ///
    /// With `Some`, each keyed or interpolated upload is one tick, so upload once in every tick.
    /// Frames are drawn at this fraction of the way from the tick before, whatever the engine's
    /// setting is. The fraction is clamped to 0 to 1, NaN is 1, and an unchanged one sends nothing.
    /// `None`, the default, is the engine's clock.
    ///
    /// ```no_run
    /// # #[derive(mmbuf::MultiMeshInstance)]
    /// # struct Fish { #[transform3d(yaw)] yaw: f32, id: u64 }
    /// # fn frame(uploader: &mut mmbuf::godot::Uploader<Fish>, fish: Vec<Fish>) -> Result<(), mmbuf::Error> {
    /// # let (has_ticked, seconds_since_tick, seconds_per_tick) = (true, 0.01, 0.05);
    /// uploader.set_interpolation_fraction(Some(seconds_since_tick / seconds_per_tick));
    /// if has_ticked {
    ///     uploader.upload_keyed(fish.iter().map(|fish| (fish.id, fish)))?;
    /// }
    /// # Ok(()) }
    /// ```
    pub fn set_interpolation_fraction(&mut self, fraction: Option<f32>) {
        self.feed.state().set_interpolation_fraction(fraction);
    }

    /// Like [`upload`](Self::upload), from a [`Batch`], which is left empty to be filled again.
    ///
    /// # Errors
    ///
    /// Those of [`upload`](Self::upload).
    pub fn upload_batch(&mut self, batch: &mut Batch<T>) -> Result<(), Error> {
        self.feed.enter()?.upload_batch(batch, self.settings)
    }

    /// Like [`upload`](Self::upload), from instances, references or records of any type that
    /// packs as `T` does.
    ///
    /// Another struct is refused with a "type mismatch" even if its layout is the same, since its
    /// lanes may mean other things. Map both to one view struct, or to an enum that derives. Map an
    /// ECS guard such as `Mut<T>` to a reference by its `into_inner()`.
    ///
    /// # Errors
    ///
    /// Those of [`upload`](Self::upload).
    ///
    /// ```no_run
    /// # #[derive(mmbuf::MultiMeshInstance)]
    /// # struct Fish { #[transform3d(yaw)] yaw: f32, alive: bool }
    /// # fn frame(uploader: &mut mmbuf::godot::Uploader<Fish>, fish: Vec<Fish>) -> Result<(), mmbuf::Error> {
    /// uploader.upload_iter(fish.iter().filter(|fish| fish.alive))?;
    /// # Ok(()) }
    /// ```
    pub fn upload_iter<I>(&mut self, items: impl IntoIterator<Item = I>) -> Result<(), Error>
    where
        I: MultiMeshInstance<Packed = T::Packed>,
    {
        const { check_extras::<T, I>() };
        self.feed.enter()?.upload(Items::new(items), self.settings)
    }
}

impl<T> fmt::Debug for Uploader<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut uploader = f.debug_struct("Uploader");
        if let Some(feed) = self.feed.try_state() {
            uploader.field("capacity", &feed.capacity());
        }
        uploader
            .field("bounds", &self.settings.bounds)
            .field("order", &self.settings.order)
            .finish_non_exhaustive()
    }
}
