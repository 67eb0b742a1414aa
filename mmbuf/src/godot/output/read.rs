//! What a MultiMesh resource holds.

use godot::builtin::PackedFloat32Array;
use godot::classes::MultiMesh;
use godot::classes::multi_mesh::TransformFormat as ResourceFormat;

use crate::error::Error;
use crate::godot::engine::renderer::with_white;
use crate::layout::{Format, Layout, TransformFormat};
use crate::plan::slots::remove_white;

pub(crate) fn layout_of(multimesh: &MultiMesh) -> Layout {
    Layout {
        transform: match multimesh.get_transform_format() {
            ResourceFormat::TRANSFORM_2D => TransformFormat::Transform2d,
            _ => TransformFormat::Transform3d,
        },
        color: multimesh.is_using_colors().then_some(Format::F32),
        custom: multimesh.is_using_custom_data().then_some(Format::F32),
    }
}

/// The records of the visible instances, as the renderer has them. This waits for the GPU.
pub(crate) fn read_back(
    multimesh: &MultiMesh,
    layout: Layout,
) -> Result<PackedFloat32Array, Error> {
    let found = layout_of(multimesh);
    let wrong_layout = Error::WrongLayout { expected: layout, found };
    if found != layout && found != with_white(layout) {
        return Err(wrong_layout);
    }
    let instances = multimesh.get_instance_count() as usize;
    // The resource's visible count is stale if the instance count has shrunk since it was set.
    let visible = (multimesh.get_visible_instance_count() as usize).min(instances);
    if visible == 0 {
        return Ok(PackedFloat32Array::new());
    }
    let mut buffer = multimesh.get_buffer();
    let stride = found.stride();
    if buffer.len() != instances * stride {
        return Err(Error::WrongLength { instances, stride, floats: buffer.len() });
    }
    buffer.resize(visible * stride);
    if found == layout {
        Ok(buffer)
    } else {
        Ok(remove_white(buffer.as_slice()).ok_or(wrong_layout)?.into())
    }
}
