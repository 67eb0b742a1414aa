//! A node that a `Crowd` or `Chunks` copies its settings from, and how the last frame showed it.

use std::cell::OnceCell;

use godot::builtin::{Rect2, Vector2};
use godot::classes::multi_mesh::PhysicsInterpolationQuality;
use godot::classes::{Mesh, RenderingServer};
use godot::obj::{Gd, Singleton};

use super::engine::aabb::MeshAabb;
use super::engine::canvas_views::CanvasViews;
use super::engine::look::{Look, Placement};
use super::engine::node::InstanceNode;
use super::engine::parameters::ParameterReader;
use super::engine::screens::Picture;
use super::engine::views::Views;
use crate::kernel::cull::Volumes;
use crate::layout::{Aabb, Layout};
use crate::plan::bands::VisibilityRange;
use crate::plan::bounds::Bounds;
use crate::plan::pick::{PickRay, PickRect, Shape, Triangle};
use crate::plan::view::{Affine, Camera};

/// What a live node with a mesh has to draw with.
pub(super) struct Style {
    pub(super) mesh: Gd<Mesh>,
    pub(super) mesh_aabb: Aabb,
    pub(super) look: Look,
    pub(super) slerp: bool,
}

pub(super) struct Template {
    pub(super) node: InstanceNode,
    pub(super) layout: Layout,
    pub(super) style: Option<Style>,
    parameters: ParameterReader,
    canvas_views: CanvasViews,
    /// The node's transform in the last frame, and how its own viewport showed it.
    shown: Option<(Affine, Picture)>,
    /// The mesh's triangles and their AABB, which the first pick reads.
    triangles: OnceCell<(Vec<Triangle>, Aabb)>,
}

impl Template {
    pub(super) fn new(node: InstanceNode, layout: Layout) -> Self {
        Self {
            node,
            layout,
            style: None,
            parameters: ParameterReader::default(),
            canvas_views: CanvasViews::default(),
            shown: None,
            triangles: OnceCell::new(),
        }
    }

    /// Reads the node again and returns the old style, which must outlive whatever is drawn with
    /// it.
    pub(super) fn follow_node(&mut self) -> Option<Style> {
        let old = self.style.take();
        self.style = self.read_style();
        if self.with_same_mesh(&old).is_none_or(|[old, new]| old.mesh_aabb != new.mesh_aabb) {
            self.triangles.take();
        }
        old
    }

    /// The old style and the new, if both have the same mesh. Otherwise the MultiMeshes must be
    /// replaced, since a MultiMesh that is given another mesh reads its buffer back from the GPU.
    pub(super) fn with_same_mesh<'a>(&'a self, old: &'a Option<Style>) -> Option<[&'a Style; 2]> {
        let styles = [old.as_ref()?, self.style.as_ref()?];
        (styles[0].mesh == styles[1].mesh).then_some(styles)
    }

    fn read_style(&mut self) -> Option<Style> {
        self.node.check(self.layout.transform).ok()?;
        let multimesh = self.node.multimesh()?;
        let mesh = multimesh.get_mesh()?;
        let parameters = self.parameters.read(&self.node, &multimesh);
        Some(Style {
            mesh_aabb: MeshAabb::new(mesh.clone())
                .read(&RenderingServer::singleton())
                .validate()
                .ok()?,
            mesh,
            look: Look::of(&mut self.node, parameters)?,
            slerp: multimesh.get_physics_interpolation_quality()
                == PhysicsInterpolationQuality::HIGH,
        })
    }

    /// Where a 3D node is in a world, even while it is hidden.
    pub(super) fn placement(&self) -> Option<Placement> {
        self.style.as_ref()?.look.placement()
    }

    pub(super) fn range(&self) -> VisibilityRange {
        self.placement().map(|placement| placement.range).unwrap_or_default()
    }

    /// Remembers how the coming frame shows the node, and returns whether the node is visible.
    ///
    /// The two `volumes` must be empty. The first is filled with where instances can be seen, and
    /// the second with where they only cast shadows.
    pub(super) fn find_view(
        &mut self,
        views: &mut Views,
        volumes: Option<&mut [Volumes; 2]>,
    ) -> bool {
        self.shown = None;
        match (&self.node, self.placement()) {
            (InstanceNode::Spatial(node), Some(placement)) if placement.is_visible => {
                if let Some(volumes) = volumes {
                    views.find_volumes(&placement, volumes);
                }
                let viewport = node.get_viewport().map(|viewport| viewport.instance_id());
                let picture = viewport.and_then(|viewport| views.picture(viewport, &placement));
                self.shown = picture.map(|picture| (placement.to_world, picture));
            }
            (InstanceNode::Canvas(node), _)
                if self.style.is_some() && node.is_visible_in_tree() && node.is_inside_tree() =>
            {
                let seen = volumes.map(|[seen, _]| seen);
                let (to_world, picture) = self.canvas_views.update(node, views.group(), seen);
                self.shown = picture.map(|picture| (to_world, picture));
            }
            _ => {
                self.canvas_views.forget();
                return false;
            }
        }
        true
    }

    /// The camera of the node's own viewport.
    pub(super) fn camera(&self) -> Option<&Camera> {
        self.shown.as_ref().map(|(_, picture)| &picture.camera)
    }

    /// The ray under a point of the node's viewport.
    pub(super) fn pick_ray(&self, point: Vector2, bounds: Bounds) -> Option<PickRay<'_>> {
        let (to_world, picture) = self.shown.as_ref()?;
        let shape = if let Bounds::Radius(radius) = bounds {
            Shape::Sphere(radius)
        } else {
            let mesh = &self.style.as_ref()?.mesh;
            let (triangles, aabb) = self.triangles.get_or_init(|| triangles_of(mesh));
            Shape::Mesh(triangles, *aabb)
        };
        PickRay::new(&picture.camera, picture.uv(point), to_world, self.layout, shape)
    }

    /// The test for which instances lie in a rectangle of the node's viewport.
    pub(super) fn pick_rect(&self, rect: Rect2) -> Option<PickRect> {
        let (to_world, picture) = self.shown.as_ref()?;
        let corners = [rect.position, rect.end()].map(|corner| picture.uv(corner));
        PickRect::new(&picture.camera, corners, to_world, self.layout)
    }
}

/// The nearest of the nodes' hits. A tie goes to the node that is drawn on top.
pub(super) fn nearest_hit<'a, K>(
    hits: impl Iterator<Item = (&'a Template, (K, f64))>,
) -> Option<(K, f32)> {
    let nearest = hits.reduce(|a, b| {
        let (a_template, (_, a_distance)) = &a;
        let (b_template, (_, b_distance)) = &b;
        let a_wins = a_distance < b_distance
            || a_distance == b_distance && a_template.node.is_drawn_over(&b_template.node);
        if a_wins { a } else { b }
    });
    nearest.map(|(_, (key, distance))| (key, distance as f32))
}

fn triangles_of(mesh: &Mesh) -> (Vec<Triangle>, Aabb) {
    let faces = mesh.get_faces();
    let corners = Vec::from_iter(faces.as_slice().iter().map(|at| at.to_array().map(|at| at as _)));
    let aabb = corners.iter().fold(Aabb::EMPTY, |aabb, &at| aabb.union(Aabb { min: at, max: at }));
    (corners.as_chunks().0.to_vec(), aabb)
}
