//! The engine calls of an upload, for a resource or for a bare RID.

use godot::builtin::{Aabb, PackedFloat32Array, Rid};
use godot::classes::multi_mesh::TransformFormat as ResourceFormat;
use godot::classes::rendering_server::MultimeshTransformFormat as ServerFormat;
use godot::classes::{MultiMesh, RenderingServer};
use godot::obj::{Gd, Singleton};

use super::blend::Blend;
use crate::layout::{Format, Layout, TransformFormat};

pub(super) enum Target {
    Resource(Gd<MultiMesh>),
    Rid(Rid),
}

/// What an upload shows.
pub(super) struct Frame<'a> {
    pub(super) layout: Layout,
    pub(super) current: &'a PackedFloat32Array,
    pub(super) blend: Blend<'a>,
    /// `None` for all slots.
    pub(super) visible: Option<usize>,
    /// The box to give the server, if any. All zeroes makes the engine compute its own.
    pub(super) aabb: Option<Aabb>,
}

impl Target {
    pub(super) fn rid(&self) -> Rid {
        match self {
            Self::Resource(multimesh) => multimesh.get_rid(),
            Self::Rid(rid) => *rid,
        }
    }

    pub(super) fn show(&mut self, frame: &Frame<'_>) {
        let visible = frame.visible.map_or(-1, |count| count as i32);
        let (mut server, rid) = (RenderingServer::singleton(), self.rid());
        self.shape(&mut server, frame.layout, frame.current.len() / frame.layout.stride(), visible);

        // Before the buffer, whose upload would otherwise compute bounds.
        if let Some(aabb) = frame.aabb {
            server.multimesh_set_custom_aabb(rid, aabb);
        }
        if visible != 0 && !frame.current.is_empty() {
            frame.blend.set_buffer(&mut server, rid, frame.current);
        }
        if let (Self::Resource(multimesh), TransformFormat::Transform2d) =
            (self, frame.layout.transform)
        {
            // Nothing else refreshes the rectangle that a canvas item is culled by.
            multimesh.emit_changed();
        }
    }

    fn shape(&mut self, server: &mut RenderingServer, layout: Layout, slots: usize, visible: i32) {
        let flat = layout.transform == TransformFormat::Transform2d;
        match self {
            Self::Resource(multimesh) => {
                if layout_of(multimesh) != layout {
                    // Formats change only while the count is zero.
                    multimesh.set_instance_count(0);
                    multimesh.set_transform_format(if flat {
                        ResourceFormat::TRANSFORM_2D
                    } else {
                        ResourceFormat::TRANSFORM_3D
                    });
                    multimesh.set_use_colors(layout.color.is_some());
                    multimesh.set_use_custom_data(layout.custom.is_some());
                }
                if multimesh.get_instance_count() != slots as i32 {
                    multimesh.set_instance_count(slots as i32);
                }
                // Always, since the resource's own copy goes stale when anything resizes it.
                multimesh.set_visible_instance_count(visible);
            }
            Self::Rid(rid) => {
                // The engine ignores this if nothing changes. Asking first would stall a render thread.
                let format =
                    if flat { ServerFormat::TRANSFORM_2D } else { ServerFormat::TRANSFORM_3D };
                server
                    .multimesh_allocate_data_ex(*rid, slots as i32, format)
                    .color_format(layout.color.is_some())
                    .custom_data_format(layout.custom.is_some())
                    .done();
                server.multimesh_set_visible_instances(*rid, visible);
            }
        }
    }
}

pub(super) fn layout_of(multimesh: &MultiMesh) -> Layout {
    Layout {
        transform: match multimesh.get_transform_format() {
            ResourceFormat::TRANSFORM_2D => TransformFormat::Transform2d,
            _ => TransformFormat::Transform3d,
        },
        color: multimesh.is_using_colors().then_some(Format::F32),
        custom: multimesh.is_using_custom_data().then_some(Format::F32),
    }
}
