//! Facts about the running engine.

use std::sync::OnceLock;

use godot::classes::{DisplayServer, MultiMesh, RenderingServer};
use godot::obj::Singleton;

use crate::error::Error;
use crate::layout::{Format, Layout, TransformFormat};

#[derive(Clone, Copy)]
pub(crate) struct Renderer {
    pub(crate) compatibility: bool,
    /// False under `--headless`, where the server keeps no counts.
    pub(crate) draws: bool,
    /// Whether visibility ranges can fade, which they do only on Forward+.
    pub(crate) fades: bool,
    /// Whether there is a `RenderingDevice`, as on Forward+ and Mobile.
    pub(crate) has_device: bool,
    /// Whether there is a separate render thread. Each getter of the server then waits for it.
    pub(crate) threaded: bool,
}

impl Renderer {
    /// The first call must be on the main thread, since only that thread can tell whether there is
    /// a render thread.
    pub(crate) fn get() -> Self {
        static RENDERER: OnceLock<Renderer> = OnceLock::new();
        *RENDERER.get_or_init(|| {
            let server = RenderingServer::singleton();
            let method = server.get_current_rendering_method();
            let compatibility = method == "gl_compatibility";
            let has_device = server.get_rendering_device().is_some();
            Self {
                compatibility,
                draws: has_device
                    || compatibility && DisplayServer::singleton().get_name() != "headless",
                fades: method == "forward_plus",
                has_device,
                threaded: !server.is_on_render_thread(),
            }
        })
    }

    /// Whether the device's buffers can be asked about and written without waiting.
    pub(crate) fn has_direct_device(self) -> bool {
        self.has_device && !self.threaded
    }

    /// The layout that the engine gets for records of `layout`.
    pub(crate) fn stored_layout(self, layout: Layout) -> Layout {
        if self.compatibility { with_white(layout) } else { layout }
    }
}

/// Adds a color where the Compatibility renderer would read one that is not there.
pub(crate) fn with_white(layout: Layout) -> Layout {
    match (layout.transform, layout.custom) {
        (TransformFormat::Transform3d, Some(_)) => Layout { color: Some(Format::F32), ..layout },
        _ => layout,
    }
}

/// Whether the engine can still be called. Once it cannot, nothing that it allocated may be freed,
/// since freeing is an engine call too.
pub(crate) fn engine_is_running() -> bool {
    godot::init::is_class_available::<MultiMesh>()
}

/// Refuses other threads, where a getter of the server could deadlock: it waits for the main
/// thread, which may be waiting for the caller.
pub(crate) fn check_main_thread() -> Result<(), Error> {
    if godot::init::is_main_thread() { Ok(()) } else { Err(Error::NotMainThread) }
}
