//! Facts about the scene tree.

use std::cell::Cell;
use std::fmt::Write;

use arrayvec::ArrayString;
use godot::builtin::Variant;
use godot::classes::viewport::{DebugDraw, Scaling3DMode};
use godot::classes::{
    Engine, MultiMesh, MultiMeshInstance2D, MultiMeshInstance3D, SceneTree, Viewport,
};
use godot::obj::{EngineEnum, Gd, Singleton};

use crate::layout::TransformFormat;
use crate::plan::timeline::Clock;

pub(crate) fn scene_tree() -> Option<Gd<SceneTree>> {
    Engine::singleton().get_main_loop()?.try_cast().ok()
}

pub(crate) fn tree_interpolates() -> bool {
    scene_tree().is_some_and(|tree| tree.is_physics_interpolation_enabled())
}

pub(crate) fn is_quitting() -> bool {
    !scene_tree().and_then(|tree| tree.get_root()).is_some_and(|root| root.is_inside_tree())
}

/// The number of the current or latest physics tick.
pub(crate) fn tick() -> u64 {
    Engine::singleton().get_physics_frames()
}

pub(crate) fn clock(interpolates: bool) -> Clock {
    let engine = &*Engine::singleton();
    let fraction = interpolates.then(|| engine.get_physics_interpolation_fraction() as f32);
    Clock { tick: engine.get_physics_frames(), fraction }
}

/// Whether a node with physics interpolation draws this MultiMesh. It searches the whole tree.
pub(crate) fn has_interpolated_node(multimesh: &Gd<MultiMesh>, format: TransformFormat) -> bool {
    let Some(root) = scene_tree().and_then(|tree| tree.get_root()) else { return false };
    let class = format!("MultiMeshInstance{}D", format.rows());
    let nodes = root.find_children_ex("*").type_(&class).owned(false).done();
    nodes.iter_shared().filter(|node| node.is_physics_interpolated_and_enabled()).any(|node| {
        let drawn = match node.try_cast::<MultiMeshInstance3D>() {
            Ok(node) => node.get_multimesh(),
            Err(node) => node.cast::<MultiMeshInstance2D>().get_multimesh(),
        };
        drawn.as_ref() == Some(multimesh)
    })
}

thread_local! {
    static WANTS_MOTION_VECTORS: Cell<Option<bool>> = const { Cell::new(None) };
}

/// The answer of [`wants_motion_vectors`], cached until the next frame begins to be drawn.
pub(crate) fn cached_wants_motion_vectors() -> bool {
    let answer = WANTS_MOTION_VECTORS.get().unwrap_or_else(wants_motion_vectors);
    WANTS_MOTION_VECTORS.set(Some(answer));
    answer
}

pub(super) fn forget_motion_vectors() {
    WANTS_MOTION_VECTORS.set(None);
}

/// Whether a viewport in the tree may make the engine keep motion vectors. The engine does not
/// tell, so this reads the viewports' settings.
pub(crate) fn wants_motion_vectors() -> bool {
    let Some(tree) = scene_tree() else { return false };
    let viewports = tree.get_nodes_in_group("_viewports");
    let mut viewports = viewports.iter_shared().filter_map(|node| node.try_cast::<Viewport>().ok());
    viewports.any(|viewport| has_temporal_effect(&viewport) || has_compositor(&tree, &viewport))
}

fn has_temporal_effect(viewport: &Viewport) -> bool {
    // The temporal modes are among those from FSR2 on.
    viewport.is_using_taa()
        || viewport.get_scaling_3d_mode().ord() >= Scaling3DMode::FSR2.ord()
        || viewport.get_debug_draw() == DebugDraw::MOTION_VECTORS
        || viewport.is_using_xr()
}

/// A compositor's effects may ask for motion vectors.
fn has_compositor(tree: &SceneTree, viewport: &Viewport) -> bool {
    let in_world = viewport.find_world_3d().is_some_and(|world| {
        let mut group = ArrayString::<40>::new();
        write!(group, "_world_compositor_{}", world.get_scenario().to_u64()).is_ok()
            && tree.has_group(group.as_str())
    });
    in_world
        || viewport.get_camera_3d().is_some_and(|camera| camera.get("compositor") != Variant::nil())
}
