//! Uploading once, and reading back.

use godot::builtin::{Aabb, Rid};
use godot::classes::{MultiMesh, RenderingServer};
use godot::obj::{Gd, Singleton};

use super::engine::aabb::BoundsReader;
use super::engine::array::Array;
use super::engine::owners::with_owners;
use super::engine::renderer::{Renderer, check_main_thread};
use super::output::frame::Frame;
use super::output::read::read_back;
use super::output::target::Target;
use super::output::{Output, Scratch};
use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::pack::{drive, from_floats};
use crate::plan::bounds::{BoundsFacts, ServerAabb};
use crate::plan::capacity::Spares;
use crate::plan::limit::{godot4_layout, refuse_extras};
use crate::plan::records::Records;
use crate::plan::storage::Limited;

/// Makes `multimesh` hold exactly these instances, with the engine's own bounds, fit to be saved.
///
/// This function belongs to the main thread. On any other it returns an error.
///
/// # Errors
///
/// [`Error::TooManyInstances`], [`Error::OutOfMemory`] or [`Error::NotMainThread`], with the
/// MultiMesh unchanged.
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
    const { check_once::<T>() };
    check_main_thread()?;
    upload_once(Target::resource(multimesh.clone()), items)
}

/// Like [`upload`], for a RID from `RenderingServer::multimesh_create`.
///
/// If you have given the RID a custom AABB, the upload keeps it. In 2D a RID with no custom AABB is
/// never culled, since its canvas item keeps the rectangle of its first frame. With a render thread
/// that holds for every 2D RID, since reading its AABB would wait.
///
/// This function belongs to the main thread. On any other it returns an error.
///
/// # Errors
///
/// [`Error::InvalidRid`], or those of [`upload`].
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
    const { check_once::<T>() };
    check_main_thread()?;
    upload_once(Target::Rid(rid), items)
}

/// Each public function calls this check itself, since only then does the compiler's error name the
/// user's line.
const fn check_once<T: MultiMeshInstance>() {
    refuse_extras::<T>();
    godot4_layout::<T>();
}

fn upload_once<T: MultiMeshInstance>(target: Target, items: &[T]) -> Result<(), Error> {
    let mut output = Output::new(target, T::LAYOUT, Spares::None);
    output.check()?;
    // The engine computes the bounds. Measuring only finds transforms that would spoil them.
    let mut records = Records::new(Array::default(), Some(Default::default()));
    let sink = &mut Limited { storage: &mut records.buffer, limit: output.limit() };
    records.count = drive(items, sink, &mut records.bounds, None)?;
    records.hide_non_finite(T::LAYOUT, &mut [], 0);
    let facts = BoundsReader::new(T::LAYOUT.transform).read(output.rid(), output.resource());
    show(output, records, facts)
}

fn show(mut output: Output, mut records: Records<Array>, facts: BoundsFacts) -> Result<(), Error> {
    let rid = output.rid();
    let scratch = &mut Scratch::default();
    output.pad(&mut records, output.limit(), scratch)?;
    // A resource remembers the user's AABB in a property. A RID does not, so its AABB is replaced
    // only if mmbuf has set it, or if it seems to have none.
    let aabb = match ServerAabb::unattended(facts) {
        aabb if output.resource().is_some() => aabb,
        aabb if with_owners(|owners| owners.has_set_aabb(rid)) => aabb,
        aabb @ ServerAabb::Set(_) if !has_custom_aabb(rid) => aabb,
        _ => ServerAabb::Keep,
    };
    output.prepare_to_overwrite();
    output.send(&Frame::whole(&records.buffer, None, aabb), scratch)?;
    with_owners(|owners| owners.release(rid));
    output.refresh_rect();
    Ok(())
}

/// With a render thread this returns false without asking, since the getter would wait.
fn has_custom_aabb(rid: Rid) -> bool {
    !Renderer::get().threaded
        && RenderingServer::singleton().multimesh_get_custom_aabb(rid) != Aabb::default()
}

/// The records of the visible instances, as the renderer has them.
///
/// This function belongs to the main thread. On any other it returns an error. It waits for the
/// GPU, so do not call it in every frame.
///
/// The Compatibility renderer returns color and custom data narrowed to 16 bits. While an upload is
/// being interpolated, the records are those of the last frame.
///
/// # Errors
///
/// [`Error::WrongLayout`] unless the MultiMesh has the formats of `T`, [`Error::WrongLength`] if
/// the renderer has no buffer of that size, or [`Error::NotMainThread`].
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
    check_main_thread()?;
    let floats = read_back(multimesh, const { godot4_layout::<T>() })?;
    Ok(from_floats::<T>(floats.as_slice())?.to_vec())
}
