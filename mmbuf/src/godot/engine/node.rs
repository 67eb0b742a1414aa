//! The nodes that draw a MultiMesh.
//!
//! Only typed getters and setters are called here. They never call back into a Rust class, so
//! they are safe while the node's own methods run.

use godot::builtin::Rid;
use godot::classes::{
    CanvasItem, Material, Mesh, MultiMesh, MultiMeshInstance2D, MultiMeshInstance3D, Node,
    RenderingServer, ShaderMaterial,
};
use godot::obj::{Gd, GodotClass, Inherits, Singleton};

use super::aabb::MeshAabb;
use crate::error::Error;
use crate::layout::{Aabb, TransformFormat};

/// A node that draws a MultiMesh: `MultiMeshInstance3D`, `MultiMeshInstance2D`, or a class that
/// extends one of them. `Base` is that engine class, and the compiler infers it.
///
/// The trait is implemented for every such class. The node belongs to the main thread: mmbuf reads
/// and changes it only there, even if another thread has handed it over.
///
/// ```no_run
/// use godot::classes::MultiMeshInstance3D;
/// use godot::prelude::*;
/// use mmbuf::godot::{MultiMeshNode, Uploader};
///
/// #[derive(mmbuf::MultiMeshInstance)]
/// struct Fish(#[transform3d(position)] Vector3);
///
/// fn school<N: MultiMeshNode<Base>, Base>(node: Gd<N>) -> Uploader<Fish> {
///     Uploader::for_node(node).with_capacity(1000)
/// }
///
/// let uploader = school(MultiMeshInstance3D::new_alloc());
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not draw a MultiMesh",
    note = "pass a `Gd<MultiMeshInstance3D>` or a `Gd<MultiMeshInstance2D>`, such as `self.to_gd()` in a class that extends one"
)]
pub trait MultiMeshNode<Base>: GodotClass {
    #[doc(hidden)]
    fn __upcast(node: Gd<Self>) -> InstanceNode;
}

impl<N: Inherits<MultiMeshInstance3D>> MultiMeshNode<MultiMeshInstance3D> for N {
    fn __upcast(node: Gd<Self>) -> InstanceNode {
        if node.is_instance_valid() {
            InstanceNode::Spatial(node.upcast())
        } else {
            InstanceNode::Freed
        }
    }
}

impl<N: Inherits<MultiMeshInstance2D>> MultiMeshNode<MultiMeshInstance2D> for N {
    fn __upcast(node: Gd<Self>) -> InstanceNode {
        if node.is_instance_valid() {
            InstanceNode::Canvas(node.upcast())
        } else {
            InstanceNode::Freed
        }
    }
}

#[doc(hidden)]
pub enum InstanceNode {
    Spatial(Gd<MultiMeshInstance3D>),
    Canvas(Gd<MultiMeshInstance2D>),
    /// The node was freed before mmbuf got it.
    Freed,
}

impl InstanceNode {
    /// The node, while it lives.
    pub(crate) fn get(&self) -> Option<&Node> {
        match self {
            Self::Spatial(node) if node.is_instance_valid() => Some(node.upcast_ref()),
            Self::Canvas(node) if node.is_instance_valid() => Some(node.upcast_ref()),
            _ => None,
        }
    }

    pub(crate) fn is_outside_tree(&self) -> bool {
        self.get().is_some_and(|node| !node.is_inside_tree())
    }

    pub(crate) fn is_interpolated(&self) -> bool {
        self.get().is_some_and(Node::is_physics_interpolated_and_enabled)
    }

    pub(crate) fn id(&self) -> Option<godot::obj::InstanceId> {
        match self {
            Self::Spatial(node) => Some(node.instance_id_unchecked()),
            Self::Canvas(node) => Some(node.instance_id_unchecked()),
            Self::Freed => None,
        }
    }

    /// Checks that the node is alive and has the dimension of the instances. The methods below that
    /// call the engine assume a live node.
    pub(crate) fn check(&self, instances: TransformFormat) -> Result<(), Error> {
        self.get().ok_or(Error::NodeFreed)?;
        if matches!(self, Self::Canvas(_)) != (instances == TransformFormat::Transform2d) {
            return Err(Error::WrongDimension { instances });
        }
        Ok(())
    }

    /// Checks that the template node at `index` can draw. Only the first must be alive.
    pub(crate) fn check_template(
        &self,
        index: usize,
        instances: TransformFormat,
    ) -> Result<(), Error> {
        if index == 0 || self.get().is_some() {
            self.check(instances)?;
            self.mesh_aabb().ok_or(Error::NoMesh { node: index })?.validate()?;
        }
        Ok(())
    }

    pub(crate) fn mesh(&self) -> Option<Gd<Mesh>> {
        self.get()?;
        self.multimesh()?.get_mesh()
    }

    pub(crate) fn mesh_aabb(&self) -> Option<Aabb> {
        self.mesh().map(|mesh| MeshAabb::new(mesh).read(&RenderingServer::singleton()))
    }

    /// Whether both are 2D nodes in the tree, and this one is drawn later.
    pub(crate) fn is_drawn_over(&self, other: &Self) -> bool {
        let (Self::Canvas(ours), Self::Canvas(theirs)) = (self, other) else { return false };
        if [self, other].iter().any(|node| node.get().is_none() || node.is_outside_tree()) {
            return false;
        }
        let [our_depth, their_depth] =
            [ours, theirs].map(|node| layer_and_z_index(node.clone().upcast()));
        our_depth > their_depth || our_depth == their_depth && ours.is_greater_than(theirs)
    }

    /// The instance or the canvas item that the node draws with.
    pub(crate) fn drawing(&self) -> Rid {
        match self {
            Self::Spatial(node) => node.get_instance(),
            Self::Canvas(node) => node.get_canvas_item(),
            Self::Freed => Rid::Invalid,
        }
    }

    pub(crate) fn multimesh(&self) -> Option<Gd<MultiMesh>> {
        match self {
            Self::Spatial(node) => node.get_multimesh(),
            Self::Canvas(node) => node.get_multimesh(),
            Self::Freed => None,
        }
    }

    /// Calls `visit` with each shader material that draws `multimesh` in the node.
    pub(crate) fn each_pass(
        &self,
        multimesh: &MultiMesh,
        mut visit: impl FnMut(Gd<ShaderMaterial>),
    ) {
        let mut with_next_passes = |first| {
            for pass in passes(first) {
                visit(pass);
            }
        };
        match self {
            Self::Spatial(node) => {
                with_next_passes(node.get_material_overlay());
                if let Some(material) = node.get_material_override() {
                    with_next_passes(Some(material));
                } else if let Some(mesh) = multimesh.get_mesh() {
                    for surface in 0..mesh.get_surface_count() {
                        with_next_passes(mesh.surface_get_material(surface));
                    }
                }
            }
            Self::Canvas(node) => with_next_passes(canvas_material(node.clone().upcast())),
            Self::Freed => {}
        }
    }

    pub(crate) fn set_multimesh(&mut self, multimesh: &Gd<MultiMesh>) {
        match self {
            Self::Spatial(node) => node.set_multimesh(multimesh),
            Self::Canvas(node) => node.set_multimesh(multimesh),
            Self::Freed => {}
        }
    }
}

/// An item's canvas layer, and its Z index added to those of the parents that it is relative to.
fn layer_and_z_index(item: Gd<CanvasItem>) -> (i32, i32) {
    let layer = item.get_canvas_layer_node().map_or(0, |layer| layer.get_layer());
    let parent =
        |item: &Gd<CanvasItem>| item.get_parent().filter(|_| item.is_z_relative())?.try_cast().ok();
    (layer, std::iter::successors(Some(item), parent).map(|item| item.get_z_index()).sum())
}

/// The shader materials among a material and its next passes.
pub(crate) fn passes(first: Option<Gd<Material>>) -> impl Iterator<Item = Gd<ShaderMaterial>> {
    std::iter::successors(first, |pass| pass.get_next_pass())
        .filter_map(|pass| pass.try_cast().ok())
}

/// The material that an item is drawn with, which may be a parent's.
pub(crate) fn canvas_material(mut item: Gd<CanvasItem>) -> Option<Gd<Material>> {
    while item.get_use_parent_material() && !item.is_set_as_top_level() {
        let Some(Ok(parent)) = item.get_parent().map(Gd::try_cast) else { break };
        item = parent;
    }
    item.get_material()
}
