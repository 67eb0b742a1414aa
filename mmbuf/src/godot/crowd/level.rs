//! The part of a crowd that one node draws.

use std::cell::OnceCell;

use godot::builtin::{Rect2, Vector2};
use godot::classes::multi_mesh::PhysicsInterpolationQuality;
use godot::classes::{Mesh, RenderingServer};
use godot::obj::{Gd, Singleton};

use super::pass::{Pass, Selection};
use crate::error::Error;
use crate::godot::engine::aabb::MeshAabb;
use crate::godot::engine::canvas_views::CanvasViews;
use crate::godot::engine::look::{Look, Placement};
use crate::godot::engine::node::InstanceNode;
use crate::godot::engine::screens::{Picture, ViewportGroup};
use crate::godot::engine::views::Views;
use crate::godot::extras::Extras;
use crate::kernel::cull::Route;
use crate::layout::vector::dot;
use crate::layout::{Aabb, Layout};
use crate::plan::bands::VisibilityRange;
use crate::plan::bounds::{Bounds, BoundsFacts, Culling};
use crate::plan::pick::{Drawn, Shape, Triangle};
use crate::plan::population::Population;
use crate::plan::view::Affine;

/// What a live node with a mesh has to draw with.
struct Template {
    mesh: Gd<Mesh>,
    mesh_aabb: Aabb,
    look: Look,
    bounds: Bounds,
    culling: Culling,
    slerp: bool,
}

pub(super) struct Level {
    node: InstanceNode,
    layout: Layout,
    /// The instances that can be seen, and those that only cast shadows. They are freed before the
    /// template's mesh, which they draw.
    passes: [Option<Pass>; 2],
    template: Option<Template>,
    canvas_views: CanvasViews,
    was_unculled: bool,
    /// The node's transform in the last frame, and how its own viewport showed it.
    shown: Option<(Affine, Picture)>,
    /// The mesh's triangles and their AABB, from the first pick on.
    triangles: OnceCell<(Vec<Triangle>, Aabb)>,
}

impl Level {
    pub(super) fn new(node: InstanceNode, layout: Layout) -> Self {
        Self {
            node,
            layout,
            template: None,
            passes: [None, None],
            canvas_views: CanvasViews::default(),
            was_unculled: false,
            shown: None,
            triangles: OnceCell::new(),
        }
    }

    pub(super) fn node(&self) -> &InstanceNode {
        &self.node
    }

    /// Takes in the node as it is now. Returns whether its instances must be sent again for that.
    pub(super) fn follow_node(&mut self, bounds: Bounds) -> bool {
        let old = self.template.take();
        self.template = self.read_template(bounds);
        let Some((old, new)) =
            old.as_ref().zip(self.template.as_ref()).filter(|(old, new)| old.mesh == new.mesh)
        else {
            // Given another mesh, a MultiMesh would read its buffer back from the GPU.
            self.passes = [None, None];
            self.triangles.take();
            return self.template.is_some();
        };
        if old.mesh_aabb != new.mesh_aabb {
            self.triangles.take();
        }
        if old.look != new.look {
            for (pass, is_shading) in self.passes.iter().zip([false, true]) {
                let Some(pass) = pass else { continue };
                pass.drawing().restyle(
                    Some(&old.look.at_any_distance(is_shading)),
                    &new.look.at_any_distance(is_shading),
                );
            }
        }
        old.culling != new.culling || old.slerp != new.slerp
    }

    fn read_template(&mut self, bounds: Bounds) -> Option<Template> {
        self.node.check(self.layout.transform).ok()?;
        let multimesh = self.node.multimesh()?;
        let mesh = multimesh.get_mesh()?;
        let mesh_aabb = MeshAabb::new(mesh.clone()).read(&RenderingServer::singleton());
        let facts = BoundsFacts { mesh: Some(mesh_aabb), ..BoundsFacts::default() };
        Some(Template {
            mesh,
            mesh_aabb,
            look: Look::of(&mut self.node)?,
            bounds,
            culling: Culling::choose(bounds, facts).ok()?,
            slerp: multimesh.get_physics_interpolation_quality()
                == PhysicsInterpolationQuality::HIGH,
        })
    }

    /// Where a 3D node is in a world, even while it is hidden.
    pub(super) fn placement(&self) -> Option<Placement> {
        self.template.as_ref()?.look.placement()
    }

    pub(super) fn range(&self) -> VisibilityRange {
        self.placement().map(|placement| placement.range).unwrap_or_default()
    }

    pub(super) fn slerp(&self) -> bool {
        self.template.as_ref().is_some_and(|template| template.slerp)
    }

    /// Says where the node's instances matter in the coming frame, but for their bands.
    pub(super) fn find_route(
        &mut self,
        views: &Views,
        group: &ViewportGroup,
        culls: bool,
        route: &mut Route,
    ) {
        for volumes in &mut route.volumes {
            volumes.clear();
        }
        self.shown = None;
        let Some(template) = &self.template else { return };
        let placement = template.look.placement();
        match (&self.node, placement) {
            (InstanceNode::Spatial(node), Some(placement)) if placement.is_visible => {
                views.find_volumes(&placement, &mut route.volumes);
                let picture = node
                    .get_viewport()
                    .and_then(|own| views.picture(own.instance_id(), &placement));
                self.shown = picture.map(|picture| (placement.to_world, picture));
            }
            (InstanceNode::Canvas(node), _)
                if node.is_inside_tree() && node.is_visible_in_tree() =>
            {
                let (to_world, picture) =
                    self.canvas_views.update(node, group, &mut route.volumes[0]);
                self.shown = picture.map(|picture| (to_world, picture));
            }
            _ => return self.canvas_views.forget(),
        }
        match template.culling {
            Culling::Measured { mesh, margin } if culls => {
                let farthest = [0, 1, 2].map(|axis| mesh.max[axis].max(-mesh.min[axis]));
                route.reach = dot(farthest, farthest).sqrt();
                // Both margins make a box larger, whose corners are farther than its faces.
                route.margin = (margin + placement.map_or(0., |it| it.cull_margin)) * 3_f32.sqrt();
            }
            _ => route.volumes[0].hold_everything(),
        }
        // A frame that could not be culled says nothing of how many slots the next ones need.
        let is_unculled = route.volumes[0].holds_everything();
        if self.was_unculled && !is_unculled {
            self.passes.iter_mut().flatten().for_each(Pass::forget_capacity);
        }
        self.was_unculled = is_unculled;
    }

    /// Sends the instances of the pass that is seen, or of the one that only shades.
    pub(super) fn send(
        &mut self,
        is_shading: bool,
        population: &mut Population,
        (indices, last_frame): (&[u32], Option<&[f32]>),
        extras: Option<&Extras>,
    ) -> Result<(), Error> {
        let pass = &mut self.passes[usize::from(is_shading)];
        let Some(template) =
            self.template.as_ref().filter(|_| pass.is_some() || !indices.is_empty())
        else {
            return Ok(());
        };
        let pass = pass.get_or_insert_with(|| {
            let look = template.look.at_any_distance(is_shading);
            Pass::new(
                template.mesh.get_rid(),
                &look,
                self.layout,
                extras.map(Extras::for_own_drawing),
            )
        });
        let Template { culling, slerp, .. } = *template;
        let selection = Selection { indices, culling, slerp, last_frame };
        pass.send(population, &selection, &self.node)
    }

    pub(super) fn send_extras(&mut self) {
        for pass in self.passes.iter_mut().flatten() {
            pass.send_extras(&self.node);
        }
    }

    fn drawn(&self) -> Option<(Drawn<'_>, &Picture, &[u64])> {
        let ((to_world, picture), pass) = self.shown.as_ref().zip(self.passes[0].as_ref())?;
        Some((
            Drawn { records: pass.records(), layout: self.layout, to_world },
            picture,
            pass.ids(),
        ))
    }

    pub(super) fn pick(&self, point: Vector2) -> Option<(u64, f32)> {
        let (drawn, picture, ids) = self.drawn()?;
        let uv =
            Some(picture.uv(point)).filter(|uv| uv.iter().all(|at| (0. ..=1.).contains(at)))?;
        let Template { mesh, bounds, .. } = self.template.as_ref()?;
        let shape = if let Bounds::Radius(radius) = *bounds {
            Shape::Sphere(radius)
        } else {
            let (triangles, aabb) = self.triangles.get_or_init(|| triangles_of(mesh));
            Shape::Mesh(triangles, *aabb)
        };
        drawn.pick(&picture.camera, uv, shape).map(|(slot, distance)| (ids[slot], distance as f32))
    }

    pub(super) fn pick_rect(&self, rect: Rect2, found: &mut Vec<u64>) {
        let Some((drawn, picture, ids)) = self.drawn() else { return };
        let [a, b] = [rect.position, rect.end()].map(|corner| picture.uv(corner));
        if a.iter().chain(&b).any(|at| at.is_nan()) {
            return;
        }
        let corners = [f64::min, f64::max].map(|pick| [pick(a[0], b[0]), pick(a[1], b[1])]);
        found.extend(drawn.in_rect(&picture.camera, corners).map(|slot| ids[slot]));
    }
}

fn triangles_of(mesh: &Mesh) -> (Vec<Triangle>, Aabb) {
    let corners = Vec::from_iter(
        mesh.get_faces().as_slice().iter().map(|corner| corner.to_array().map(|at| at as _)),
    );
    let aabb = corners.iter().fold(Aabb::EMPTY, |aabb, &at| aabb.union(Aabb { min: at, max: at }));
    (corners.as_chunks().0.to_vec(), aabb)
}
