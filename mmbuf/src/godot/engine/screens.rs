//! The viewports that may be drawn in the coming frame.

use godot::builtin::{StringName, Transform2D, Vector2};
use godot::classes::sub_viewport::UpdateMode;
use godot::classes::{SubViewport, Viewport, Window};
use godot::obj::Gd;

use super::affine::pair;
use super::tree::scene_tree;
use crate::plan::view::{Camera, Uv};

/// A live viewport.
pub(crate) struct Screen {
    pub(crate) viewport: Gd<Viewport>,
}

impl Screen {
    /// Calls `visit` with each viewport that may be drawn. A viewport that is drawn only at times
    /// counts, since the engine does not tell when.
    pub(crate) fn each(group: &ViewportGroup, mut visit: impl FnMut(Self)) {
        let Some(tree) = scene_tree() else { return };
        for node in tree.get_nodes_in_group(&group.0).iter_shared() {
            let viewport = match node.try_cast::<SubViewport>() {
                Ok(viewport) if viewport.get_update_mode() == UpdateMode::DISABLED => continue,
                Ok(viewport) => viewport.upcast(),
                Err(node) => match node.try_cast::<Window>() {
                    Ok(window) if window.is_visible() => window.upcast(),
                    _ => continue,
                },
            };
            visit(Self { viewport });
        }
    }

    pub(crate) fn pixels(&self) -> Pixels {
        let stretch = self.viewport.get_stretch_transform();
        let size = match self.viewport.clone().try_cast::<SubViewport>() {
            Ok(viewport) => viewport.get_size().to_vector2(),
            Err(window) => stretch.basis_xform(window.get_visible_rect().size),
        };
        Pixels { size, from_points: stretch * self.viewport.get_global_canvas_transform() }
    }
}

/// The name of the group that the engine keeps all viewports in.
pub(crate) struct ViewportGroup(StringName);

impl Default for ViewportGroup {
    fn default() -> Self {
        Self("_viewports".into())
    }
}

/// The size of a viewport's picture in pixels, and the transform to those pixels.
#[derive(Clone, Copy)]
pub(crate) struct Pixels {
    pub(crate) size: Vector2,
    /// The transform from the points that `get_mouse_position` gives to pixels.
    pub(crate) from_points: Transform2D,
}

/// How a viewport showed a node's world in the last frame.
#[derive(Clone, Copy)]
pub(crate) struct Picture {
    pub(crate) camera: Camera,
    pub(crate) pixels: Pixels,
}

impl Picture {
    pub(crate) fn uv(&self, point: Vector2) -> Uv {
        pair(self.pixels.from_points * point / self.pixels.size)
    }
}
