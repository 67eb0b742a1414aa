use std::fmt;
use std::marker::PhantomData;

use godot::builtin::{PackedFloat32Array, Rid};
use godot::classes::MultiMesh;
use godot::obj::Gd;

use super::blend::{Blend, hold_discrete_lanes};
use super::bounds::{Bounds, Plan};
use super::capacity::Capacity;
use super::feed::{Feed, Packed};
use super::fill_from_slice;
use super::target::Target;
use super::{arrays, godot4_layout};
use crate::engine::{check_count, limit};
use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::kernel::BoundsBuilder;
use crate::pack::{Items, drive};

/// Feeds one MultiMesh every frame, and looks after its formats, capacity and bounds.
///
/// A steady frame packs straight into the engine's array, and allocates nothing. After an error,
/// or a panic in your code, the MultiMesh shows what it did and the uploader is still usable.
///
/// Dropping it keeps what is drawn. It takes its box back from a resource, and leaves a RID as it is.
///
/// ```no_run
/// use godot::classes::MultiMesh;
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
/// # let (multimesh, fish, before) = (MultiMesh::new_gd(), Vec::<Fish>::new(), Vec::new());
/// let mut uploader = Uploader::<Fish>::new(multimesh).with_capacity(1000);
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
    feed: Feed,
    bounds: Bounds,
    instance: PhantomData<fn(&T)>,
}

impl<T: MultiMeshInstance> Uploader<T> {
    /// An uploader for a resource in any state, with [`Bounds::Auto`].
    pub fn new(multimesh: Gd<MultiMesh>) -> Self {
        let feed = Feed::new(Target::Resource(multimesh), const { godot4_layout::<T>() });
        Self { feed, bounds: Bounds::Auto, instance: PhantomData }
    }

    /// An uploader for a RID from `RenderingServer::multimesh_create`, which stays yours to free.
    ///
    /// It never calls a getter. So it cannot read the mesh's box: give that as [`Bounds::Mesh`].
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
        let mut feed = Feed::new(Target::Rid(rid), const { godot4_layout::<T>() });
        // A canvas item keeps the rectangle of its first frame, which may come before an upload.
        if let Ok(plan) = Plan::new(bounds, &feed.target, T::LAYOUT.transform) {
            feed.announce(&plan);
        }
        Self { feed, bounds, instance: PhantomData }
    }

    /// Keeps at least this many slots outside the editor, so that counts up to it never
    /// reallocate. Every upload sends all slots, used or not.
    #[must_use]
    pub fn with_capacity(mut self, slots: usize) -> Self {
        self.feed.capacity = self.feed.capacity.with_floor(slots);
        self
    }

    /// How many instances fit without reallocating.
    pub fn capacity(&self) -> usize {
        self.feed.capacity.slots()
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

    /// Shows these instances. Under physics interpolation they snap into place.
    ///
    /// # Errors
    ///
    /// [`Error::TooManyInstances`], [`Error::InvalidBounds`] or [`Error::OutOfMemory`].
    ///
    /// ```no_run
    /// # #[derive(mmbuf::MultiMeshInstance)]
    /// # struct Fish { #[transform3d(yaw)] yaw: f32, alive: bool }
    /// # fn frame(uploader: &mut mmbuf::godot::Uploader<Fish>, fish: Vec<Fish>) -> Result<(), mmbuf::Error> {
    /// uploader.upload(&fish)?;
    /// # Ok(()) }
    /// ```
    pub fn upload(&mut self, items: &[T]) -> Result<(), Error> {
        self.upload_slices(items, None, fill_from_slice)
    }

    /// Like [`upload`](Self::upload), packing on rayon's threads if there are enough instances.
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
        self.upload_slices(items, None, |items, records, bounds| {
            drive(crate::pack::parallel::Threads(items), records, bounds, None)
                .expect("there is a record for each item");
        })
    }

    /// Blends each instance from its state at the same index of `previous`, under physics
    /// interpolation. Call it once in each physics tick.
    ///
    /// It follows the scene tree's setting rather than the node's, and with that off shows `current`.
    ///
    /// The bounds cover both states. Integer and `bool` lanes of `T` do not blend.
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
        self.upload_slices(current, Some(previous), fill_from_slice)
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
        let items = items.into_iter();
        let slots = self.capacity().max(items.size_hint().0);
        let (plan, blend) = self.prepare(slots)?;
        let mut coverage = plan.coverage()?;
        let before = self.feed.capacity;
        let array = self.feed.next();
        let count = drive(Items::new(items), array, &mut coverage, None)?;
        let capacity = Self::capacity_for(before, count);
        arrays::records::<T::Packed>(array, capacity.slots())?;
        self.feed.show(Packed { count, capacity, plan: &plan, coverage, blend, paired: false });
        Ok(())
    }

    fn upload_slices(
        &mut self,
        items: &[T],
        previous: Option<&[T]>,
        fill: fn(&[T], &mut [T::Packed], &mut BoundsBuilder),
    ) -> Result<(), Error> {
        let count = items.len();
        let (plan, blend) = self.prepare(self.capacity().max(count))?;
        let mut coverage = plan.coverage()?;
        let capacity = Self::capacity_for(self.feed.capacity, count);
        let mut pack = |items: &[T], array: &mut PackedFloat32Array| {
            arrays::records(array, capacity.slots())
                .map(|records| fill(items, &mut records[..count], &mut coverage))
        };
        let previous = previous.filter(|_| !matches!(blend, Blend::Off));
        if let Some(previous) = previous {
            let [now, before] = self.feed.next_pair();
            pack(items, now)?;
            pack(previous, before)?;
            hold_discrete_lanes::<T>(now.as_slice(), before.as_mut_slice());
        } else {
            pack(items, self.feed.next())?;
        }
        self.feed.show(Packed {
            count,
            capacity,
            plan: &plan,
            coverage,
            blend,
            paired: previous.is_some(),
        });
        Ok(())
    }

    /// Everything that can refuse an upload before it allocates.
    fn prepare(&self, slots: usize) -> Result<(Plan, Blend<'static>), Error> {
        check_count::<T>(slots)?;
        Ok((Plan::new(self.bounds, &self.feed.target, T::LAYOUT.transform)?, Blend::plain()))
    }

    /// Scenes save the buffer, so the editor gets no spares.
    fn capacity_for(before: Capacity, count: usize) -> Capacity {
        if godot::init::is_editor_hint() {
            Capacity::exact(count)
        } else {
            before.after(count, limit::<T>())
        }
    }
}

impl<T> fmt::Debug for Uploader<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Uploader")
            .field("capacity", &self.feed.capacity.slots())
            .field("bounds", &self.bounds)
            .finish_non_exhaustive()
    }
}
