//! Uploading to Godot 3, with the `gdnative` feature.

use ::gdnative::api::MultiMesh;
use ::gdnative::core_types::PoolArray;

use super::check_count;
use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::layout::{Format, TransformFormat};
use crate::pack::pack_into;
use crate::pack::stride_of;

/// Makes `multimesh` show exactly these instances, with the formats of `T`.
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
    check_count::<T>(items.len())?;
    let floats = (items.len() * stride_of::<T::Packed>()) as i32;
    let mut array = PoolArray::new();
    array.resize(floats);
    if array.len() != floats {
        return Err(Error::OutOfMemory { bytes: items.len() * size_of::<T::Packed>() });
    }
    if !items.is_empty() {
        pack_into(items, &mut array.write())?;
    }

    let transform = match T::LAYOUT.transform {
        TransformFormat::Transform2d => MultiMesh::TRANSFORM_2D,
        TransformFormat::Transform3d => MultiMesh::TRANSFORM_3D,
    };
    // Custom data numbers its formats as color does.
    let [color, custom] = [T::LAYOUT.color, T::LAYOUT.custom].map(|format| match format {
        None => MultiMesh::COLOR_NONE,
        Some(Format::U8) => MultiMesh::COLOR_8BIT,
        Some(Format::F32) => MultiMesh::COLOR_FLOAT,
    });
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
    multimesh.set_instance_count(items.len() as i64);
    multimesh.set_visible_instance_count(-1);
    if !items.is_empty() {
        multimesh.set_as_bulk_array(array);
    }
    if T::LAYOUT.transform == TransformFormat::Transform2d {
        // Nothing else refreshes the rectangle that a canvas item is culled by.
        multimesh.emit_changed();
    }
    Ok(())
}
