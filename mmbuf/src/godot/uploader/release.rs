//! Leaves a MultiMesh in a state that other code can work with, without changing what it draws.

use godot::classes::MultiMesh;
use godot::obj::Gd;

use crate::error::Error;
use crate::godot::engine::aabb::BoundsReader;
use crate::godot::engine::array::Array;
use crate::godot::engine::node::InstanceNode;
use crate::godot::engine::renderer::Renderer;
use crate::godot::engine::tree::{has_interpolated_node, tree_interpolates};
use crate::godot::output::frame::Frame;
use crate::godot::output::read::layout_of;
use crate::godot::output::target::Target;
use crate::godot::output::{Output, Scratch};
use crate::plan::bounds::ServerAabb;
use crate::plan::capacity::Spares;
use crate::plan::release::{ResourceFacts, Users, restored};
use crate::plan::slots::hide_non_finite;

/// Infers who draws a MultiMesh from its reference count. One reference is the uploader's.
pub(super) fn users(resource: Option<&Gd<MultiMesh>>, node: Option<&InstanceNode>) -> Users {
    match resource.map(|multimesh| multimesh.get_reference_count()) {
        None => Users::Unknown,
        Some(..=1) => Users::Nobody,
        Some(2) if node.is_some_and(InstanceNode::is_outside_tree) => Users::NodeOutsideTree,
        Some(_) => Users::Others,
    }
}

/// Takes out the spare slots and an automatic AABB, as if a one-shot upload had filled the
/// resource. `uploaded` is the last upload's count.
pub(super) fn restore(
    output: &mut Output,
    uploaded: usize,
    has_automatic_aabb: bool,
    scratch: &mut Scratch,
) -> Result<(), Error> {
    let Some(mut multimesh) = output.resource().cloned() else { return Ok(()) };
    let visible = usize::try_from(multimesh.get_visible_instance_count()).ok();
    let is_as_left = output.is_as_left() && visible == output.visible_for(uploaded);
    let restored = restored(ResourceFacts {
        slots: multimesh.get_instance_count() as usize,
        visible,
        uploaded: is_as_left.then_some(uploaded),
        has_automatic_aabb,
    });
    if !restored.must_resend {
        if is_as_left {
            multimesh.set_visible_instance_count(-1);
            output.follow_change(scratch);
        }
        return Ok(());
    }
    let layout = layout_of(&multimesh);
    let mut floats = multimesh.get_buffer();
    floats.resize(restored.slots * layout.stride());
    hide_non_finite(floats.as_mut_slice(), layout, |_, _| {});
    let mut exact = Output::new(Target::resource(multimesh), layout, Spares::None);
    exact.reserve(restored.slots);
    let facts = BoundsReader::new(layout.transform).read(exact.rid(), exact.resource());
    let aabb = if has_automatic_aabb { ServerAabb::unattended(facts) } else { ServerAabb::Keep };
    exact.send(&Frame::whole(&Array::from(floats), restored.visible, aabb), scratch)?;
    exact.refresh_rect();
    Ok(())
}

/// Whether the engine would be interpolating the resource if no upload had switched that off.
pub(super) fn engine_should_interpolate(
    multimesh: &Gd<MultiMesh>,
    node: Option<&InstanceNode>,
) -> bool {
    // The engine's own interpolation does not work with a render thread.
    if Renderer::get().threaded || !tree_interpolates() {
        return false;
    }
    let in_tree = node.filter(|node| node.get().is_some() && !node.is_outside_tree());
    match in_tree.filter(|node| node.multimesh().as_ref() == Some(multimesh)) {
        Some(node) => node.is_interpolated(),
        None => has_interpolated_node(multimesh, layout_of(multimesh).transform),
    }
}
