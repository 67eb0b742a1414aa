use std::fmt;
use std::marker::PhantomData;

use godot::builtin::Rid;
use godot::classes::multi_mesh::PhysicsInterpolationQuality;
use godot::classes::{MultiMesh, ShaderMaterial};
use godot::obj::{Gd, NewGd};

use super::batch::Batch;
use super::extras::Extras;
use super::frames::Watched;
use super::godot4_layout;
use super::node::MultiMeshNode;
use super::own_copy::OwnCopy;
use super::renderer::tick;
use super::target::Target;
use super::writer::{Begun, Previous, Records, Writer, hand_back};
use crate::error::Error;
use crate::instance::{MultiMeshInstance, extra_words};
use crate::pack::{Items, Source, drive};
use crate::shader::extras_uniform;
use crate::upload::blend::discrete_lanes;
use crate::upload::bounds::Bounds;
use crate::upload::keys::Keys;
use crate::upload::order::Order;
use crate::upload::packer::Packer;
use crate::upload::storage::Limited;

/// Feeds one MultiMesh every frame, and looks after its formats, capacity, bounds and blending.
///
/// A steady frame packs straight into the engine's array, and allocates nothing. After an error,
/// or a panic in your code, the MultiMesh shows what it did and the uploader is still usable.
///
/// Dropping it changes nothing that is drawn. A resource gets the exact count and the engine's own
/// bounds back, and a RID is left as it is.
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
    writer: Watched<Writer>,
    bounds: Bounds,
    packer: Packer,
    keys: Option<Box<Keys>>,
    instance: PhantomData<fn(&T)>,
}

impl<T: MultiMeshInstance> Uploader<T> {
    /// An uploader for a `MultiMeshInstance3D` or a `MultiMeshInstance2D`, which follows the node's
    /// interpolation mode. It may be made in the node's own `ready`.
    ///
    /// In a game the node gets its own copy of its MultiMesh, so a scene can be instanced twice. In
    /// the editor the node is left alone, and shows a preview that is not saved.
    pub fn for_node<N: MultiMeshNode<Base>, Base>(node: Gd<N>) -> Self {
        let target = Target::resource(MultiMesh::new_gd(), const { godot4_layout::<T>() });
        Self::with(target, Some(OwnCopy::new(N::__upcast(node))), Bounds::Auto)
    }

    /// An uploader for a resource in any state. Every node that has the resource shows the same.
    pub fn new(multimesh: Gd<MultiMesh>) -> Self {
        Self::with(Target::resource(multimesh, const { godot4_layout::<T>() }), None, Bounds::Auto)
    }

    /// An uploader for a RID from `RenderingServer::multimesh_create`, which stays yours to free.
    ///
    /// It cannot read the mesh's box: give that as [`Bounds::Mesh`].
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
        Self::with(Target::rid(rid, const { godot4_layout::<T>() }), None, bounds)
    }

    fn with(target: Target, own_copy: Option<OwnCopy>, bounds: Bounds) -> Self {
        const { check_extras::<T, T>() };
        let mut writer = Writer::new(target, own_copy, bounds);
        writer.extras = (extra_words::<T>() > 0)
            .then(|| Extras::new(&extras_uniform::<T>(), extra_words::<T>()));
        let writer = Watched::new(writer);
        Self { writer, bounds, packer: Packer::default(), keys: None, instance: PhantomData }
    }

    /// Keeps at least this many slots outside the editor, so that counts up to it never
    /// reallocate. Every upload sends all slots, used or not.
    #[must_use]
    pub fn with_capacity(self, slots: usize) -> Self {
        let mut writer = self.writer.state.borrow_mut();
        writer.capacity = writer.capacity.with_floor(slots);
        drop(writer);
        self
    }

    /// How many instances fit without reallocating.
    pub fn capacity(&self) -> usize {
        self.writer.state.borrow().capacity.slots()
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
        self.bounds = bounds;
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
        self.packer.order = order;
    }

    /// Blends with this quality in place of the resource's `physics_interpolation_quality`. A bare
    /// RID needs it for high quality, since the server has no getter for that.
    pub fn set_physics_interpolation_quality(&mut self, quality: PhysicsInterpolationQuality) {
        self.writer.state.borrow_mut().quality = Some(quality);
    }

    /// Binds the texture of the `#[extra]` fields to a material, which then serves this uploader
    /// alone. [`for_node`](Self::for_node) does that for the node's own materials.
    pub fn set_material(&mut self, material: impl std::borrow::Borrow<Gd<ShaderMaterial>>) {
        if let Some(extras) = &self.writer.state.borrow().extras {
            extras.bind(&mut material.borrow().clone());
        }
    }

    /// Shows these instances at once. Under physics interpolation they snap into place.
    ///
    /// # Errors
    ///
    /// [`Error::TooManyInstances`], [`Error::InvalidBounds`] or [`Error::OutOfMemory`]. For a node,
    /// also [`Error::NodeFreed`] or [`Error::WrongDimension`], and with extras
    /// [`Error::TooManyExtras`].
    ///
    /// ```no_run
    /// # #[derive(mmbuf::MultiMeshInstance)]
    /// # struct Fish { #[transform3d(yaw)] yaw: f32, alive: bool }
    /// # fn frame(uploader: &mut mmbuf::godot::Uploader<Fish>, fish: Vec<Fish>) -> Result<(), mmbuf::Error> {
    /// uploader.upload(&fish)?;
    /// # Ok(()) }
    /// ```
    pub fn upload(&mut self, items: &[T]) -> Result<(), Error> {
        self.upload_from(items)
    }

    /// Like [`upload`](Self::upload), packing on rayon's threads if there are enough instances. In the
    /// editor it uses none, since they would not survive a hot reload.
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
        self.upload_from(crate::pack::parallel::Threads(items))
    }

    /// Blends each instance from its state at the same index of `previous`, under physics
    /// interpolation. Call it once in each physics tick.
    ///
    /// With interpolation off it shows `current`. The bounds cover both states. Integer and `bool`
    /// lanes do not blend, and a mirror flip snaps.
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
        if !self.writer.state.borrow().interpolates() {
            return self.upload(current);
        }
        let (begun, records) = self.pack(current)?;
        let mut before = self.writer.state.borrow_mut().blank(begun);
        let sink = &mut Limited { storage: &mut before.array, limit: begun.limit };
        before.count = drive(previous, sink, &mut before.bounds, None)?;
        let previous = Previous::Given(before);
        self.show(begun, records, previous, Some(discrete_lanes::<T>()))
    }

    /// Blends each instance from its key's last upload in an earlier tick, in any order, under
    /// physics interpolation. Call it in each physics tick, with every instance that is drawn.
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
        let (begun, mut records) = self.begin()?;
        if self.writer.state.borrow().keyed_tick.is_none() {
            self.keys = None;
        }
        let keys = self.keys.get_or_insert_default();
        let list = keys.begin(tick());
        let items = Items::new(items.into_iter().map(|(key, item)| {
            list.push(key);
            item
        }));
        let packed = self.packer.pack(items, &mut records.array, &mut records.bounds, begun.limit);
        records.count = packed.inspect_err(|_| *list = Vec::new())?;
        keys.link()?;
        let blends = self.writer.state.borrow().interpolates();
        self.show(begun, records, Previous::EarlierTick, blends.then(discrete_lanes::<T>))
    }

    /// Makes the next [`upload_keyed`](Self::upload_keyed) show this key in place with no blend, as
    /// after a teleport.
    ///
    /// ```no_run
    /// # #[derive(mmbuf::MultiMeshInstance)]
    /// # struct Fish { #[transform3d(yaw)] yaw: f32, id: u64 }
    /// # fn frame(uploader: &mut mmbuf::godot::Uploader<Fish>, fish: Vec<Fish>) -> Result<(), mmbuf::Error> {
    /// uploader.snap(fish[0].id);
    /// # Ok(()) }
    /// ```
    pub fn snap(&mut self, key: u64) {
        if let Some(keys) = &mut self.keys {
            keys.snap(key);
        }
    }

    /// Like [`upload`](Self::upload), from a [`Batch`], which is left empty to be filled again.
    ///
    /// # Errors
    ///
    /// Those of [`upload`](Self::upload).
    pub fn upload_batch(&mut self, batch: &mut Batch<T>) -> Result<(), Error> {
        let mut writer = self.writer.state.borrow_mut();
        let begun = writer.begin(self.bounds)?;
        let records = batch.take(&mut writer, begun, &mut self.packer)?;
        drop(writer);
        self.show(begun, records, Previous::Nothing, None)?;
        batch.renew(&mut self.writer.state.borrow_mut());
        Ok(())
    }

    /// Like [`upload`](Self::upload), from instances, references or records of any type that
    /// packs as `T` does.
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
        self.upload_from(Items::new(items))
    }

    fn upload_from<I: MultiMeshInstance>(
        &mut self,
        source: impl Source<Item = I>,
    ) -> Result<(), Error> {
        let (begun, records) = self.pack(source)?;
        self.show(begun, records, Previous::Nothing, None)
    }

    /// The writer is not borrowed meanwhile, since the user's iterator may do anything.
    fn pack<I: MultiMeshInstance>(
        &mut self,
        source: impl Source<Item = I>,
    ) -> Result<(Begun, Records), Error> {
        let (begun, mut records) = self.begin()?;
        records.count =
            self.packer.pack(source, &mut records.array, &mut records.bounds, begun.limit)?;
        Ok((begun, records))
    }

    fn begin(&mut self) -> Result<(Begun, Records), Error> {
        let mut writer = self.writer.state.borrow_mut();
        let begun = writer.begin(self.bounds)?;
        Ok((begun, writer.blank(begun)))
    }

    fn show(
        &mut self,
        begun: Begun,
        mut records: Records,
        previous: Previous,
        discrete: Option<[bool; 4]>,
    ) -> Result<(), Error> {
        let writer = &mut *self.writer.state.borrow_mut();
        let capacity = writer.pad(begun, &mut records)?;
        if let Some(extras) = &mut writer.extras {
            extras.send(&self.packer.extras, records.count, capacity.slots())?;
        }
        let order = &self.packer.sorter.indices;
        match (&previous, &mut self.keys) {
            (Previous::EarlierTick, Some(keys)) => {
                keys.commit(tick(), order, &mut writer.previous_slots)
            }
            (Previous::Given(_), _) => writer.previous_slots.clone_from(order),
            _ => (self.keys, writer.previous_slots) = (None, Vec::new()),
        }
        if capacity.slots() < writer.capacity.slots() {
            self.packer.free_memory();
            writer.previous_slots.shrink_to_fit();
        }
        writer.show(begun, (records, capacity), previous, discrete)
    }
}

/// Stops the build unless items of type `I` bring the extras of `T`.
pub(super) const fn check_extras<T: MultiMeshInstance, I: MultiMeshInstance>() {
    assert!(
        I::__DESCRIPTION.fields.extras.is_some() && extra_words::<I>() == extra_words::<T>(),
        "ready records cannot carry `#[extra]` fields, which are no part of a record: upload the structs themselves, or references to them"
    );
}

impl<T> Drop for Uploader<T> {
    fn drop(&mut self) {
        hand_back::when_needed(&self.writer.state);
    }
}

impl<T> fmt::Debug for Uploader<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Uploader")
            .field("capacity", &self.writer.state.borrow().capacity.slots())
            .field("bounds", &self.bounds)
            .field("order", &self.packer.order)
            .finish_non_exhaustive()
    }
}
