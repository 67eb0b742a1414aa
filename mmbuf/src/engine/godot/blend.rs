//! Setting the buffer under physics interpolation.
//!
//! The engine blends a MultiMesh that has its flag set, slot by slot. The flag cannot be read, and
//! nodes do not update it when the scene tree's setting changes.

use godot::builtin::{PackedFloat32Array, Rid, varray};
use godot::classes::{Engine, RenderingServer, SceneTree};
use godot::init::GdextBuild;
use godot::obj::{Gd, Singleton};

use crate::convert::custom::LaneKind;
use crate::instance::MultiMeshInstance;

/// What the engine should blend from.
#[derive(Clone, Copy)]
pub(super) enum Blend<'a> {
    /// Interpolation is off for the whole scene tree.
    Off,
    /// Nothing, whatever the flag is. It costs a copy in the engine.
    Snap,
    /// This state. It costs no copy, but sets the flag.
    From(&'a PackedFloat32Array),
}

impl Blend<'_> {
    /// For an upload with no previous state.
    pub(super) fn plain() -> Self {
        let tree: Option<Gd<SceneTree>> =
            Engine::singleton().get_main_loop().and_then(|main| main.try_cast().ok());
        if tree.is_some_and(|tree| tree.is_physics_interpolation_enabled()) {
            Self::Snap
        } else {
            Self::Off
        }
    }

    pub(super) fn set_buffer(
        self,
        server: &mut RenderingServer,
        rid: Rid,
        current: &PackedFloat32Array,
    ) {
        match self {
            Self::Off => {
                // With the flag left set, the buffer would wait for a blend that never comes.
                server.multimesh_set_physics_interpolated(rid, false);
                server.multimesh_set_buffer(rid, current);
            }
            Self::Snap => {
                server.multimesh_set_buffer(rid, current);
                // By name, so that an extension built for an older API has it too.
                if GdextBuild::since_api("4.6") {
                    server.callv("multimesh_instances_reset_physics_interpolation", &varray![rid]);
                }
            }
            Self::From(previous) => {
                // Without the flag, this pair would go on to overwrite later plain uploads.
                server.multimesh_set_physics_interpolated(rid, true);
                // The headless renderer stores only this one. The others just keep a reference.
                server.multimesh_set_buffer(rid, current);
                server.multimesh_set_buffer_interpolated(rid, current, previous);
            }
        }
    }
}

/// Gives the previous state the current integers and flags, since the engine blends every float.
pub(super) fn hold_discrete_lanes<T: MultiMeshInstance>(current: &[f32], previous: &mut [f32]) {
    let mut discrete = [false; 4];
    for (start, field) in T::__custom_fields().into_iter().enumerate() {
        if let Some(field) = field.filter(|field| field.kind != LaneKind::Float) {
            discrete[start..start + field.width].fill(true);
        }
    }
    let (Some(offset), true) = (T::LAYOUT.custom_offset(), discrete.contains(&true)) else {
        return;
    };
    let stride = T::LAYOUT.stride();
    for (current, previous) in current.chunks_exact(stride).zip(previous.chunks_exact_mut(stride)) {
        for lane in (0..4).filter(|&lane| discrete[lane]) {
            previous[offset + lane] = current[offset + lane];
        }
    }
}
