//! Uploading to Godot 4, with the `godot` feature.
//!
//! Use an [`Uploader`] for instances that change, and [`upload`] for ones that are set once or
//! saved. Godot 4 has no `u8` format, so none of this builds for a layout with one.

mod arrays;
mod blend;
mod bounds;
mod capacity;
mod feed;
mod slots;
mod target;
mod uploader;

use godot::builtin::{Aabb, PackedFloat32Array, Rid};
use godot::classes::MultiMesh;
use godot::obj::Gd;

use blend::Blend;
pub use bounds::Bounds;
use target::{Frame, Target, layout_of};
pub use uploader::Uploader;

use super::check_count;
use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::kernel::BoundsBuilder;
use crate::layout::Layout;
use crate::pack::from_floats;

/// Makes `multimesh` hold exactly these instances, with the engine's own bounds, fit to be saved.
///
/// # Errors
///
/// [`Error::TooManyInstances`] or [`Error::OutOfMemory`], with the MultiMesh unchanged.
///
/// ```no_run
/// # use godot::{classes::MultiMesh, prelude::*};
/// #[derive(mmbuf::MultiMeshInstance)]
/// struct Post(#[transform3d(position)] Vector3i);
///
/// let fence: Vec<Post> = (0..100).map(|x| Post(Vector3i::new(x, 0, 0))).collect();
/// let mut multimesh = MultiMesh::new_gd();
/// mmbuf::godot::upload(&mut multimesh, &fence)?;
/// # Ok::<(), mmbuf::Error>(())
/// ```
pub fn upload<T: MultiMeshInstance>(
    multimesh: &mut Gd<MultiMesh>,
    items: &[T],
) -> Result<(), Error> {
    // The property replaces any box that an `Uploader` gave the server.
    upload_once(Target::Resource(multimesh.clone()), Some(multimesh.get_custom_aabb()), items)
}

/// Like [`upload`], for a RID from `RenderingServer::multimesh_create`.
///
/// It leaves the RID's custom box alone. In 2D, upload before you add the RID to a canvas item,
/// or add it again, since the item keeps the rectangle of its first frame.
///
/// # Errors
///
/// Those of [`upload`].
///
/// ```no_run
/// # use godot::{classes::RenderingServer, prelude::*};
/// # #[derive(mmbuf::MultiMeshInstance)]
/// # struct Post(#[transform3d(position)] Vector3i);
/// let rid = RenderingServer::singleton().multimesh_create();
/// mmbuf::godot::upload_rid(rid, &[Post(Vector3i::ZERO)])?;
/// # Ok::<(), mmbuf::Error>(())
/// ```
pub fn upload_rid<T: MultiMeshInstance>(rid: Rid, items: &[T]) -> Result<(), Error> {
    upload_once(Target::Rid(rid), None, items)
}

fn upload_once<T: MultiMeshInstance>(
    mut target: Target,
    aabb: Option<Aabb>,
    items: &[T],
) -> Result<(), Error> {
    check_count::<T>(items.len())?;
    let blend = Blend::plain();
    let mut array = PackedFloat32Array::new();
    fill_from_slice(
        items,
        arrays::records(&mut array, items.len())?,
        &mut BoundsBuilder::new(None),
    );
    target.show(&Frame {
        layout: const { godot4_layout::<T>() },
        current: &array,
        blend,
        visible: None,
        aabb,
    });
    Ok(())
}

/// The records of the visible instances, as the renderer has them.
///
/// This waits for the GPU, so it is not for every frame. The Compatibility renderer has narrowed
/// color and custom data to 16 bits, and under physics interpolation they are the last frame's.
///
/// # Errors
///
/// [`Error::WrongLayout`] unless the MultiMesh has the formats of `T`, or [`Error::WrongLength`]
/// if the renderer has no buffer of that size.
///
/// ```no_run
/// # use godot::{classes::MultiMesh, prelude::*};
/// # #[derive(mmbuf::MultiMeshInstance)]
/// # struct Post(#[transform3d(position)] Vector3i);
/// let multimesh: Gd<MultiMesh> = load("res://fence.res");
/// for post in mmbuf::godot::read::<Post>(&multimesh)? {
///     godot_print!("{:?}", post.transform.origin());
/// }
/// # Ok::<(), mmbuf::Error>(())
/// ```
pub fn read<T: MultiMeshInstance>(multimesh: &Gd<MultiMesh>) -> Result<Vec<T::Packed>, Error> {
    let (expected, found) = (const { godot4_layout::<T>() }, layout_of(multimesh));
    if expected != found {
        return Err(Error::WrongLayout { expected, found });
    }
    let buffer = multimesh.get_buffer();
    let records = from_floats::<T>(buffer.as_slice())?;
    let instances = multimesh.get_instance_count() as usize;
    if records.len() != instances {
        return Err(Error::WrongLength {
            instances,
            stride: expected.stride(),
            floats: buffer.len(),
        });
    }
    // The resource's visible count is stale if it has shrunk since.
    let visible = usize::try_from(multimesh.get_visible_instance_count()).unwrap_or(instances);
    Ok(records[..visible.min(instances)].to_vec())
}

const fn godot4_layout<T: MultiMeshInstance>() -> Layout {
    assert!(
        T::LAYOUT.fits_godot4(),
        "Godot 4 has no `u8` format: write `f32` in `#[color(..)]` and `#[custom(..)]`, which takes a field of bytes too"
    );
    T::LAYOUT
}

fn fill_from_slice<T: MultiMeshInstance>(
    items: &[T],
    records: &mut [T::Packed],
    bounds: &mut BoundsBuilder,
) {
    crate::pack::drive(items, records, bounds, None).expect("there is a record for each item");
}
