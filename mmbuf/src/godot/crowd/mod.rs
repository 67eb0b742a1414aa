//! [`Crowd`], for many instances that all move, of which the camera sees a part.

mod director;
mod level;
mod pass;

use std::fmt;
use std::marker::PhantomData;

use godot::builtin::{Rect2, Vector2, Vector3};
use godot::obj::Gd;

use super::engine::frames::Watched;
use super::engine::node::MultiMeshNode;
use super::extras::Extras;
use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::order::Order;
use crate::pack::{Items, Source};
use crate::plan::bounds::Bounds;
use crate::plan::interpolation::lanes_of;
use crate::plan::limit::{check_extras, godot4_layout};
use director::Director;

/// Keeps the instances of the last upload, and draws those that can be seen, each at its level of
/// detail.
///
/// Just before each frame, a crowd finds the cameras and the lights, and selects the instances that
/// can be seen or can cast a shadow. It interpolates and sends only those. The node is the
/// template, as for [`Chunks`](super::Chunks): nothing is saved into the scene, and dropping the
/// crowd removes everything that it draws.
///
/// A crowd belongs to the main thread. Another thread can make it, set it up and drop it, but an
/// upload there returns [`Error::NotMainThread`]. After the first upload, its other methods panic
/// there, except `set_bounds`.
///
/// ```no_run
/// # use godot::{classes::MultiMeshInstance3D, prelude::*};
/// #[derive(mmbuf::MultiMeshInstance)]
/// struct Soldier {
///     #[transform3d(position)] position: Vector3,
///     id: u64,
/// }
///
/// # let [near, far] = [(); 2].map(|()| MultiMeshInstance3D::new_alloc());
/// # let (soldiers, mouse) = (Vec::<Soldier>::new(), Vector2::ZERO);
/// let mut army = mmbuf::godot::Crowd::<Soldier>::new(near);
/// army.add_node(far); // with a visibility range that begins where the first one ends
///
/// // In each tick:
/// army.upload_keyed(soldiers.iter().map(|soldier| (soldier.id, soldier)))?;
///
/// if let Some((id, _distance)) = army.pick(mouse) {
///     godot_print!("soldier {id} is under the mouse");
/// }
/// # Ok::<(), mmbuf::Error>(())
/// ```
pub struct Crowd<T> {
    director: Watched<Director>,
    bounds: Bounds,
    instance: PhantomData<fn(&T)>,
}

impl<T: MultiMeshInstance> Crowd<T> {
    /// An empty crowd that is drawn as this `MultiMeshInstance3D` or `MultiMeshInstance2D` would be,
    /// and follows its interpolation mode. It may be made in the node's own `ready`.
    pub fn new<N: MultiMeshNode<Base>, Base>(node: Gd<N>) -> Self {
        const { check_extras::<T, T>() };
        let director =
            Watched::new(Director::new(const { godot4_layout::<T>() }, Extras::of::<T>()));
        let mut crowd = Self { director, bounds: Bounds::Auto, instance: PhantomData };
        crowd.add_node(node);
        crowd
    }

    /// Draws the same instances again with another node's mesh and settings: as a level of detail,
    /// a health bar or a stand-in for shadows.
    pub fn add_node<N: MultiMeshNode<Base>, Base>(&mut self, node: Gd<N>) {
        self.director.state().add_node(N::__upcast(node));
    }

    /// Sets what each instance is culled by, from the next upload on. [`Bounds::Fixed`] turns
    /// culling off.
    pub fn set_bounds(&mut self, bounds: Bounds) {
        self.bounds = bounds;
    }

    /// Sets the order in which each node draws its instances, from the next frame on.
    pub fn set_order(&mut self, order: Order) {
        self.director.state().change_settings(|settings| settings.order = order);
    }

    /// With `false` every instance is drawn, at its level. Cameras and lights that are bare RIDs
    /// need that, since mmbuf cannot find them.
    pub fn set_culling(&mut self, culls: bool) {
        self.director.state().change_settings(|settings| settings.culls = culls);
    }

    /// Measures the distance for levels from this point of the world, rather than from the nearest
    /// camera. `None`, or a point that is not finite, returns to the cameras.
    pub fn set_viewpoint(&mut self, viewpoint: Option<Vector3>) {
        self.director.state().set_viewpoint(viewpoint);
    }

    /// As [`Uploader::set_interpolation_fraction`](super::Uploader::set_interpolation_fraction).
    pub fn set_interpolation_fraction(&mut self, fraction: Option<f32>) {
        let mut director = self.director.state();
        let needs_frame = director.population().timeline().set_own_fraction(fraction);
        if needs_frame {
            director.redraw();
        }
    }

    /// Makes the next [`upload_keyed`](Self::upload_keyed) show this key in place, as after a
    /// teleport.
    pub fn snap(&mut self, key: u64) {
        self.director.state().population().timeline().snap(key);
    }

    /// Makes the next [`upload_keyed`](Self::upload_keyed) show every instance in place.
    pub fn snap_all(&mut self) {
        self.director.state().population().timeline().snap_all();
    }

    /// Replaces the instances, which snap into place. An instance that is not finite is neither
    /// drawn nor picked.
    ///
    /// # Errors
    ///
    /// Those of [`Uploader::upload`](super::Uploader::upload), or [`Error::NoMesh`]. Freeing a node
    /// other than the first is not an error, and only removes what that node drew. An error that
    /// happens just before a frame is returned by the next upload, which still takes its instances.
    pub fn upload(&mut self, items: &[T]) -> Result<(), Error> {
        self.upload_from(items)
    }

    /// Like [`upload`](Self::upload), packing on rayon's threads if there are enough instances.
    ///
    /// # Errors
    ///
    /// Those of [`upload`](Self::upload).
    #[cfg(feature = "rayon")]
    pub fn par_upload(&mut self, items: &[T]) -> Result<(), Error>
    where
        T: Sync,
    {
        self.upload_from(crate::pack::parallel::Threads(items))
    }

    /// Like [`upload`](Self::upload), from instances, references or records of any type that packs
    /// as `T` does.
    ///
    /// # Errors
    ///
    /// Those of [`upload`](Self::upload).
    pub fn upload_iter<I>(&mut self, items: impl IntoIterator<Item = I>) -> Result<(), Error>
    where
        I: MultiMeshInstance<Packed = T::Packed>,
    {
        const { check_extras::<T, I>() };
        self.upload_from(Items::new(items))
    }

    /// Interpolates each instance from its key's last upload in an earlier tick, as
    /// [`Uploader::upload_keyed`](super::Uploader::upload_keyed) does.
    ///
    /// # Errors
    ///
    /// [`Error::RepeatedKey`], or those of [`upload`](Self::upload).
    pub fn upload_keyed<I>(
        &mut self,
        items: impl IntoIterator<Item = (u64, I)>,
    ) -> Result<(), Error>
    where
        I: MultiMeshInstance<Packed = T::Packed>,
    {
        const { check_extras::<T, I>() };
        let mut director = self.director.enter()?;
        let clock = director.clock();
        director.upload(self.bounds, |population, limit| {
            population.upload_keyed(items.into_iter(), limit, const { lanes_of::<T>() }, clock)
        })
    }

    /// Interpolates each instance from its state at the same index of `previous`, as
    /// [`Uploader::upload_interpolated`](super::Uploader::upload_interpolated) does.
    ///
    /// # Errors
    ///
    /// [`Error::UnequalStates`], or those of [`upload`](Self::upload).
    pub fn upload_interpolated(&mut self, current: &[T], previous: &[T]) -> Result<(), Error> {
        if current.len() != previous.len() {
            return Err(Error::UnequalStates { current: current.len(), previous: previous.len() });
        }
        let mut director = self.director.enter()?;
        let clock = director.clock();
        director.upload(self.bounds, |population, limit| {
            population.upload_pair([current, previous], limit, const { lanes_of::<T>() }, clock)
        })
    }

    /// The instance that the last frame drew under a point, and its distance in the world. The
    /// point is in the node's viewport, as `get_mouse_position` gives it. The instance is given by
    /// its key, or by its index after an upload with no keys.
    ///
    /// Picking tests both sides of each node's triangles, or the sphere of [`Bounds::Radius`]. It
    /// cannot see how a shader moves vertices, or a texture's alpha. In 2D it gives the instance on
    /// top, at a distance of 0.
    pub fn pick(&self, point: Vector2) -> Option<(u64, f32)> {
        self.director.state().pick(point)
    }

    /// The instances that the last frame drew with their origins in a rectangle of the viewport,
    /// whose size may be negative. They are given as by [`pick`](Self::pick), in ascending order.
    pub fn pick_rect(&self, rect: Rect2) -> Vec<u64> {
        self.director.state().pick_rect(rect)
    }

    fn upload_from<I: MultiMeshInstance>(
        &mut self,
        source: impl Source<Item = I>,
    ) -> Result<(), Error> {
        self.director
            .enter()?
            .upload(self.bounds, |population, limit| population.upload(source, limit))
    }
}

impl<T> fmt::Debug for Crowd<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Crowd").field("bounds", &self.bounds).finish_non_exhaustive()
    }
}
