//! The nodes that make instances matter where no camera sees them: lights with shadows, and probes.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use godot::builtin::{Callable, Rid, Transform3D, Variant, Vector3, real, varray};
use godot::classes::light_3d::Param;
use godot::classes::{
    DirectionalLight3D, GpuParticlesCollisionHeightField3D, Light3D, Node, Object, ReflectionProbe,
    VisualInstance3D, VoxelGi,
};
use godot::obj::{Gd, InstanceId};

use super::affine::{affine_3d, point};
use super::tree::scene_tree;
use crate::plan::timeline::Clock;
use crate::plan::view::{Affine, Hull, Sun, length};

/// What a node needs drawn.
pub(crate) enum Need {
    /// The casters of a sun's shadows, up to a depth in each view.
    Sun { sun: Sun, depth: f64 },
    /// The casters within reach of an omni or a spot light. The transform has no scale.
    Lamp { to_world: Affine, range: f64 },
    /// The instances on some layers, for a reflection probe or a particle height field.
    Probe { hull: Hull, layers: u32, has_shadows: bool },
    /// The instances that are dynamic for GI.
    VoxelGi(Hull),
}

/// The server cannot list lights, so the tree is searched once and then watched.
#[derive(Default)]
pub(super) struct Lights {
    nodes: Rc<RefCell<Vec<InstanceId>>>,
    /// The connection to `node_added` ends when this object is freed.
    link: Option<InstanceId>,
    transforms: HashMap<InstanceId, Transform3D>,
    last_transforms: HashMap<InstanceId, Transform3D>,
}

impl Lights {
    /// Replaces `needs` with those of the coming frame, each with its scenario.
    pub(super) fn find_needs(
        &mut self,
        link: Option<InstanceId>,
        clock: Clock,
        needs: &mut Vec<(Rid, Need)>,
    ) {
        needs.clear();
        if self.link != link {
            self.watch_the_tree(link);
        }
        std::mem::swap(&mut self.transforms, &mut self.last_transforms);
        self.transforms.clear();
        // The list is borrowed only to read each id, since updating a transform may run a script
        // that adds nodes.
        for index in 0.. {
            let Some(id) = self.nodes.borrow().get(index).copied() else { break };
            let Some(mut node) = Gd::try_from_instance_id(id).ok().filter(is_active) else {
                continue;
            };
            // Without this, the server would not yet know of a move made late in the frame.
            node.force_update_transform();
            let transform = node.get_global_transform_interpolated();
            needs.extend(need_of(&node, transform));
            self.transforms.insert(id, transform);
            // When `_process` moves a node that was at rest, the getter gives the end of the move
            // in that frame, while the server has the interpolated transform. Both are covered.
            if let Some(fraction) = clock.fraction
                && let Some(&last) = self.last_transforms.get(&id)
                && last != transform
                && transform == node.get_global_transform()
                && [last, transform].iter().all(|it| it.basis.determinant().abs() > 1e-3)
            {
                needs.extend(need_of(&node, last.interpolate_with(&transform, fraction as real)));
            }
        }
    }

    fn watch_the_tree(&mut self, link: Option<InstanceId>) -> Option<()> {
        let object = Gd::<Object>::try_from_instance_id(link?).ok()?;
        let mut tree = scene_tree()?;
        let found =
            tree.get_root()?.find_children_ex("*").type_("VisualInstance3D").owned(false).done();
        *self = Self { link, ..Self::default() };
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

fn is_active(node: &Gd<VisualInstance3D>) -> bool {
    let is_shadowless = node.clone().try_cast::<Light3D>().is_ok_and(|light| !light.has_shadow());
    !is_shadowless && node.is_inside_tree() && node.is_visible_in_tree()
}

fn need_of(node: &Gd<VisualInstance3D>, transform: Transform3D) -> Option<(Rid, Need)> {
    let to_world = affine_3d(transform);
    let half_size = |size: Vector3| point(size * 0.5);
    let need = if let Ok(light) = node.clone().try_cast::<Light3D>() {
        let param = |param| f64::from(light.get_param(param));
        if light.clone().try_cast::<DirectionalLight3D>().is_ok() {
            let depth = Some(param(Param::SHADOW_MAX_DISTANCE)).filter(|&depth| depth > 0.);
            let sun = Sun {
                towards: to_world.axis(2),
                spread: param(Param::SIZE).to_radians().tan() * param(Param::SHADOW_BLUR).max(1.),
                pancake: param(Param::SHADOW_PANCAKE_SIZE),
                texels: 1. + param(Param::SHADOW_NORMAL_BIAS) + 2. * param(Param::SHADOW_BLUR),
            };
            Need::Sun { sun, depth: depth.unwrap_or(f64::INFINITY) }
        } else {
            let to_world = to_world.unscaled();
            Need::Lamp { to_world, range: param(Param::RANGE) + param(Param::SIZE) }
        }
    } else if let Ok(probe) = node.clone().try_cast::<ReflectionProbe>() {
        // Each face of the probe looks as far as the probe's AABB reaches, or to the maximum
        // distance if that is farther.
        let offset = length(point(probe.get_origin_offset()));
        let reach =
            (length(half_size(probe.get_size())) + offset).max(probe.get_max_distance().into());
        let hull = Hull::of_box(&to_world, [reach + offset; 3]);
        Need::Probe {
            hull,
            layers: probe.get_cull_mask(),
            has_shadows: probe.are_shadows_enabled(),
        }
    } else if let Ok(gi) = node.clone().try_cast::<VoxelGi>() {
        Need::VoxelGi(Hull::of_box(&to_world, half_size(gi.get_size())))
    } else {
        let field = node.clone().try_cast::<GpuParticlesCollisionHeightField3D>().ok()?;
        let hull = Hull::of_box(&to_world, half_size(field.get_size()));
        Need::Probe { hull, layers: field.get_heightfield_mask(), has_shadows: false }
    };
    Some((node.get_world_3d()?.get_scenario(), need))
}
