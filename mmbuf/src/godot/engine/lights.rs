//! The nodes that make instances matter where no camera sees them: lights with shadows, and probes.

use std::cell::RefCell;
use std::rc::Rc;

use godot::builtin::{Callable, Rid, Variant, Vector3, varray};
use godot::classes::light_3d::Param;
use godot::classes::{
    DirectionalLight3D, GpuParticlesCollisionHeightField3D, Light3D, Node, Object, ReflectionProbe,
    VisualInstance3D, VoxelGi,
};
use godot::obj::{Gd, InstanceId};

use super::affine::{affine_3d, point};
use super::tree::scene_tree;
use crate::plan::view::{Hull, Point, length};

/// What a node needs drawn.
pub(crate) enum Need {
    /// The casters of a sun's shadows, up to a depth in each view.
    Sun { towards: Point, depth: f64, spread: f64, pancake: f64 },
    /// The casters within reach of an omni or a spot light.
    Lamp { centre: Point, range: f64 },
    /// The instances on some layers, for a reflection probe or a particle height field.
    Probe { hull: Hull, layers: u32, has_shadows: bool },
    /// The instances that are dynamic for GI.
    VoxelGi(Hull),
}

/// The server cannot list lights, so the tree is searched once and then watched.
#[derive(Default)]
pub(super) struct Lights {
    nodes: Rc<RefCell<Vec<InstanceId>>>,
    /// The object that the connection to `node_added` lives as long as.
    link: Option<InstanceId>,
}

impl Lights {
    /// Replaces `needs` with those of the coming frame, each with its scenario.
    pub(super) fn find_needs(&mut self, link: Option<InstanceId>, needs: &mut Vec<(Rid, Need)>) {
        needs.clear();
        if self.link != link {
            self.watch_the_tree(link);
        }
        // The list is not borrowed meanwhile, since updating a transform may run a script.
        for index in 0.. {
            let Some(id) = self.nodes.borrow().get(index).copied() else { break };
            needs.extend(Gd::try_from_instance_id(id).ok().and_then(need_of));
        }
    }

    fn watch_the_tree(&mut self, link: Option<InstanceId>) -> Option<()> {
        let (object, mut tree) = (Gd::<Object>::try_from_instance_id(link?).ok()?, scene_tree()?);
        let found =
            tree.get_root()?.find_children_ex("*").type_("VisualInstance3D").owned(false).done();
        *self = Self { nodes: Rc::default(), link };
        let nodes = self.nodes.clone();
        let notice = move |node: Gd<Node>| {
            if may_have_needs(&node) {
                let mut nodes = nodes.borrow_mut();
                nodes.retain(|&id| id != node.instance_id() && id.lookup_validity());
                nodes.push(node.instance_id());
            }
        };
        for node in found.iter_shared() {
            notice(node);
        }
        let callable = Callable::from_linked_fn("mmbuf", &object, move |added: &[&Variant]| {
            notice(added[0].to())
        });
        tree.callv("connect", &varray!["node_added", &callable]);
        Some(())
    }
}

fn may_have_needs(node: &Gd<Node>) -> bool {
    let Ok(node) = node.clone().try_cast::<VisualInstance3D>() else { return false };
    node.clone().try_cast::<Light3D>().is_ok()
        || node.clone().try_cast::<ReflectionProbe>().is_ok()
        || node.clone().try_cast::<VoxelGi>().is_ok()
        || node.try_cast::<GpuParticlesCollisionHeightField3D>().is_ok()
}

fn need_of(mut node: Gd<VisualInstance3D>) -> Option<(Rid, Need)> {
    let light = node.clone().try_cast::<Light3D>().ok();
    if light.as_ref().is_some_and(|light| !light.has_shadow())
        || !node.is_inside_tree()
        || !node.is_visible_in_tree()
    {
        return None;
    }
    // The server learns of a late move only now.
    node.force_update_transform();
    let to_world = affine_3d(node.get_global_transform_interpolated());
    let half = |size: Vector3| point(size * 0.5);
    let need = if let Some(light) = light {
        let param = |param| f64::from(light.get_param(param));
        if light.clone().try_cast::<DirectionalLight3D>().is_ok() {
            let depth = Some(param(Param::SHADOW_MAX_DISTANCE)).filter(|&depth| depth > 0.);
            Need::Sun {
                towards: to_world.axis(2),
                depth: depth.unwrap_or(f64::INFINITY),
                spread: param(Param::SIZE).to_radians().tan(),
                pancake: param(Param::SHADOW_PANCAKE_SIZE),
            }
        } else {
            Need::Lamp { centre: to_world.origin, range: param(Param::RANGE) + param(Param::SIZE) }
        }
    } else if let Ok(probe) = node.clone().try_cast::<ReflectionProbe>() {
        // Each face of the probe looks as far as its box reaches, or else to the maximum distance.
        let offset = length(point(probe.get_origin_offset()));
        let reach = (length(half(probe.get_size())) + offset).max(probe.get_max_distance().into());
        let hull = Hull::of_box(&to_world, [reach + offset; 3]);
        Need::Probe {
            hull,
            layers: probe.get_cull_mask(),
            has_shadows: probe.are_shadows_enabled(),
        }
    } else if let Ok(gi) = node.clone().try_cast::<VoxelGi>() {
        Need::VoxelGi(Hull::of_box(&to_world, half(gi.get_size())))
    } else {
        let field = node.clone().try_cast::<GpuParticlesCollisionHeightField3D>().ok()?;
        let hull = Hull::of_box(&to_world, half(field.get_size()));
        Need::Probe { hull, layers: field.get_heightfield_mask(), has_shadows: false }
    };
    Some((node.get_world_3d()?.get_scenario(), need))
}
