//! Facts about the running engine.

use std::sync::OnceLock;

use godot::classes::{Engine, MultiMesh, RenderingServer, SceneTree};
use godot::obj::{Gd, Singleton};

use crate::layout::{Format, Layout, TransformFormat};

#[derive(Clone, Copy)]
pub(super) struct Renderer {
    compatibility: bool,
    /// Forward+ or Mobile.
    pub(super) has_device: bool,
    /// With a separate render thread, each getter of the server waits for it.
    pub(super) threaded: bool,
}

impl Renderer {
    pub(super) fn get() -> Self {
        static RENDERER: OnceLock<Renderer> = OnceLock::new();
        *RENDERER.get_or_init(|| {
            let server = RenderingServer::singleton();
            Self {
                compatibility: server.get_current_rendering_method() == "gl_compatibility",
                has_device: server.get_rendering_device().is_some(),
                threaded: !server.is_on_render_thread(),
            }
        })
    }

    /// Whether the device's buffers can be asked about and written without waiting.
    pub(super) fn device_is_at_hand(self) -> bool {
        self.has_device && !self.threaded
    }

    /// The layout that the engine gets for records of `layout`.
    pub(super) fn stored_layout(self, layout: Layout) -> Layout {
        if self.compatibility { with_white(layout) } else { layout }
    }
}

/// Adds a color where the Compatibility renderer would read one that is not there.
pub(super) fn with_white(layout: Layout) -> Layout {
    match (layout.transform, layout.custom) {
        (TransformFormat::Transform3d, Some(_)) => Layout { color: Some(Format::F32), ..layout },
        _ => layout,
    }
}

/// Once this is false, even freeing what the engine allocated would call into it.
pub(super) fn engine_is_running() -> bool {
    godot::init::is_class_available::<MultiMesh>()
}

pub(super) fn scene_tree() -> Option<Gd<SceneTree>> {
    Engine::singleton().get_main_loop()?.try_cast().ok()
}

pub(super) fn tree_interpolates() -> bool {
    scene_tree().is_some_and(|tree| tree.is_physics_interpolation_enabled())
}

/// The number of the current or latest physics tick.
pub(super) fn tick() -> u64 {
    Engine::singleton().get_physics_frames()
}
