//! Uploading once, and reading back.

use godot::builtin::{Aabb, Rid};
use godot::classes::{MultiMesh, RenderingServer};
use godot::obj::{Gd, Singleton};

use super::arrays::Array;
use super::renderer::Renderer;
use super::target::{Frame, ServerBox, Target, read_back};
use super::{godot4_layout, owners};
use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::kernel::BoundsBuilder;
use crate::pack::{drive, from_floats};
use crate::upload::bounds::{EVERYWHERE, Surroundings};
use crate::upload::refuse_extras;
use crate::upload::slots::collapse_non_finite;
use crate::upload::storage::{Limited, Storage};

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
    upload_once(Target::resource(multimesh.clone(), const { godot4_layout::<T>() }), items)
}

/// Like [`upload`], for a RID from `RenderingServer::multimesh_create`.
///
/// It leaves a custom box of yours alone. In 2D a RID with none is never culled, since its canvas
/// item keeps the rectangle of its first frame.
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
    upload_once(Target::rid(rid, const { godot4_layout::<T>() }), items)
}

fn upload_once<T: MultiMeshInstance>(mut target: Target, items: &[T]) -> Result<(), Error> {
    const { refuse_extras::<T>() };
    let (mut records, limit) = (Array::default(), target.limit());
    let mut bounds = BoundsBuilder::new(Some(Default::default()));
    drive(items, &mut Limited { storage: &mut records, limit }, &mut bounds, None)?;
    if bounds.left_out {
        collapse_non_finite(records.floats(), T::LAYOUT);
    }
    let rid = target.get_rid();
    let aabb = match engines_box(target.surroundings()) {
        aabb if target.resource.is_some() => aabb,
        aabb if owners::get(rid).is_some_and(|owner| owner.set_a_box) => aabb,
        aabb @ ServerBox::Set(_) if !has_custom_box(rid) => aabb,
        _ => ServerBox::Keep,
    };
    target.take_over();
    target.show(&Frame { records: &records, visible: None, aabb })?;
    owners::remove(rid);
    target.refresh_rect();
    Ok(())
}

/// The box for contents that no uploader looks after.
pub(super) fn engines_box(around: Surroundings) -> ServerBox {
    if around.keeps_first_rect && !around.has_custom_aabb {
        ServerBox::Set(EVERYWHERE)
    } else {
        ServerBox::Restore
    }
}

/// False too where asking would wait for a render thread.
fn has_custom_box(rid: Rid) -> bool {
    !Renderer::get().threaded
        && RenderingServer::singleton().multimesh_get_custom_aabb(rid) != Aabb::default()
}

/// The records of the visible instances, as the renderer has them.
///
/// This waits for the GPU, so it is not for every frame. The Compatibility renderer has narrowed
/// color and custom data to 16 bits, and while an upload blends they are the last frame's.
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
    let floats = read_back(multimesh, const { godot4_layout::<T>() })?;
    Ok(from_floats::<T>(floats.as_slice())?.to_vec())
}
