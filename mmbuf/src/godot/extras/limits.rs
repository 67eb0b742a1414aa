//! How many extras the renderer can take.

use std::sync::OnceLock;

use godot::classes::rendering_device::Limit;
use godot::classes::{Os, ProjectSettings, RenderingServer};
use godot::obj::Singleton;

/// Each object with instance uniforms takes this many entries of the engine's buffer for them.
const ENTRIES_PER_OBJECT: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// The largest side of a texture, in texels.
    pub(super) largest_side: usize,
    /// How many objects can have instance uniforms.
    pub(super) readers: usize,
}

impl Limits {
    pub(super) fn get() -> Self {
        static LIMITS: OnceLock<Limits> = OnceLock::new();
        *LIMITS.get_or_init(|| {
            let setting = "rendering/limits/global_shader_variables/buffer_size";
            let entries = ProjectSettings::singleton().get_setting_with_override(setting);
            let readers = entries.try_to::<u32>().unwrap_or(0) as usize / ENTRIES_PER_OBJECT;
            let os = Os::singleton();
            match RenderingServer::singleton().get_rendering_device() {
                Some(device) => Self {
                    // An `Image` holds at most 16,384 × 16,384 texels.
                    largest_side: device.limit_get(Limit::MAX_TEXTURE_SIZE_2D).min(16_384) as usize,
                    readers: readers.max(256),
                },
                // The Compatibility renderer reports neither limit, so these are the least that a
                // GPU of each platform has.
                None if os.has_feature("pc") => {
                    Self { largest_side: 8192, readers: readers.min(256) }
                }
                // On the web its shaders declare room for 16 objects, and WebGL reads no farther.
                None if os.has_feature("web") => {
                    Self { largest_side: 4096, readers: readers.min(16) }
                }
                None => Self { largest_side: 4096, readers: readers.min(64) },
            }
        })
    }
}
