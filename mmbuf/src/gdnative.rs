//! Uploading to Godot 3, with the `gdnative` feature.

use ::gdnative::api::{MultiMesh, VisualServer};
use ::gdnative::core_types::{PoolArray, Variant};

use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::kernel::BoundsBuilder;
use crate::layout::{Aabb, Format, Layout, TransformFormat};
use crate::pack::drive;
use crate::plan::limit::{Limit, checked_layout, out_of_memory, refuse_extras};
use crate::plan::slots::hide_non_finite;

/// Makes `multimesh` show exactly these instances, with the formats of `T`. Under physics
/// interpolation they snap into place.
///
/// Call this on the main thread, or wherever else Godot 3 allows the MultiMesh's own setters. It
/// does not check the thread.
///
/// # Errors
///
/// [`Error::TooManyInstances`] or [`Error::OutOfMemory`], with the MultiMesh unchanged.
///
/// ```no_run
/// use gdnative::api::MultiMesh;
/// use gdnative::prelude::{Color, Transform};
///
/// #[derive(mmbuf::MultiMeshInstance)]
/// struct Boid {
///     #[transform3d] transform: Transform,
///     #[color(u8)] tint: Color,
/// }
///
/// fn draw(multimesh: &MultiMesh, boids: &[Boid]) -> Result<(), mmbuf::Error> {
///     mmbuf::gdnative::upload(multimesh, boids)
/// }
/// ```
pub fn upload<T: MultiMeshInstance>(multimesh: &MultiMesh, items: &[T]) -> Result<(), Error> {
    const { refuse_extras::<T>() };
    let layout = const { checked_layout::<T>() };
    Limit::of(layout).check(items.len())?;
    let floats = items.len() * layout.stride();
    let mut array = PoolArray::new();
    array.resize(floats as i32);
    if array.len() != floats as i32 {
        return Err(out_of_memory(floats));
    }
    if !items.is_empty() {
        let mut floats = array.write();
        // The engine computes the bounds. Measuring only finds transforms that would spoil them.
        let mut bounds = BoundsBuilder::new(Some(Aabb::default()));
        drive(items, bytemuck::cast_slice_mut::<_, T::Packed>(&mut floats), &mut bounds, None)?;
        if bounds.left_out {
            hide_non_finite(&mut floats, layout, |_, _| {});
        }
    }
    show(multimesh, layout, array);
    Ok(())
}

fn show(multimesh: &MultiMesh, layout: Layout, array: PoolArray<f32>) {
    let transform = match layout.transform {
        TransformFormat::Transform2d => MultiMesh::TRANSFORM_2D,
        TransformFormat::Transform3d => MultiMesh::TRANSFORM_3D,
    };
    // The formats of custom data have the same numbers as those of color.
    let [color, custom] = [layout.color, layout.custom].map(|format| match format {
        None => MultiMesh::COLOR_NONE,
        Some(Format::U8) => MultiMesh::COLOR_8BIT,
        Some(Format::F32) => MultiMesh::COLOR_FLOAT,
    });
    let had_instances = multimesh.instance_count() > 0;
    let formats = [
        multimesh.transform_format().0,
        multimesh.color_format().0,
        multimesh.custom_data_format().0,
    ];
    if formats != [transform, color, custom] {
        // Formats change only while the count is zero.
        multimesh.set_instance_count(0);
        multimesh.set_transform_format(transform);
        multimesh.set_color_format(color);
        multimesh.set_custom_data_format(custom);
    }
    let count = i64::from(array.len()) / layout.stride() as i64;
    // Setting the count clears three copies of the buffer, even if it stays the same.
    if multimesh.instance_count() != count {
        multimesh.set_instance_count(count);
    }
    multimesh.set_visible_instance_count(-1);
    // With its interpolation on, the engine would defer the buffer, and interpolate each slot from
    // whatever was there before.
    let was_interpolated = count > 0 && had_instances && is_interpolated(multimesh, layout);
    let has_stopped_interpolating = set_physics_interpolated(multimesh, false);
    if count > 0 {
        multimesh.set_as_bulk_array(array.clone());
    }
    if was_interpolated
        || !has_stopped_interpolating && count > 0 && is_interpolated(multimesh, layout)
    {
        // An interpolation that a setter has queued cannot be cancelled, so the upload becomes both
        // of its states. Interpolation then stays on, or the queued one would draw over later
        // setters.
        multimesh.set_as_bulk_array_interpolated(array.clone(), array);
        set_physics_interpolated(multimesh, true);
    }
    if layout.transform == TransformFormat::Transform2d {
        // Nothing else refreshes the rectangle that a canvas item is culled by.
        multimesh.emit_changed();
    }
}

/// Whether the engine interpolates a MultiMesh that has instances. There is no getter for that, but
/// an interpolated MultiMesh defers its setters, so a new value does not read back. The probe
/// overwrites the first instance.
fn is_interpolated(multimesh: &MultiMesh, layout: Layout) -> bool {
    let other = |x: f32| if x == 0. { 1. } else { 0. };
    match layout.transform {
        TransformFormat::Transform2d => {
            let mut probe = multimesh.get_instance_transform_2d(0);
            probe.origin.x = other(probe.origin.x);
            multimesh.set_instance_transform_2d(0, probe);
            multimesh.get_instance_transform_2d(0).origin.x != probe.origin.x
        }
        TransformFormat::Transform3d => {
            let mut probe = multimesh.get_instance_transform(0);
            probe.origin.x = other(probe.origin.x);
            multimesh.set_instance_transform(0, probe);
            multimesh.get_instance_transform(0).origin.x != probe.origin.x
        }
    }
}

/// Returns false in Godot 3.5, which has no such call.
fn set_physics_interpolated(multimesh: &MultiMesh, is_interpolated: bool) -> bool {
    // The binding is for 3.5, so the call goes by name.
    const METHOD: &str = "multimesh_set_physics_interpolated";
    let arguments = [Variant::new(multimesh.get_rid()), Variant::new(is_interpolated)];
    // SAFETY: the server takes calls from any thread that may use a `MultiMesh`. This one takes a
    // RID and a flag, and frees nothing.
    unsafe {
        let server = VisualServer::godot_singleton();
        let has_method = server.has_method(METHOD);
        if has_method {
            server.call(METHOD, &arguments);
        }
        has_method
    }
}
