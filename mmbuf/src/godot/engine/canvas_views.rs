//! What the coming frame can show of a 2D node.

use godot::builtin::{Transform2D, Vector2};
use godot::classes::{CanvasItem, CanvasLayer, Engine, MultiMeshInstance2D, Node, Viewport};
use godot::init::is_editor_hint;
use godot::obj::{Gd, Singleton};

use super::affine::{affine_2d, pair};
use super::screens::{Picture, Pixels, Screen, ViewportGroup};
use super::tree::tree_interpolates;
use crate::kernel::cull::Volumes;
use crate::plan::view::{Affine, Camera, Lens, TwoTicks};

/// Follows one node's transform, since the server has no getter for the interpolated one.
#[derive(Default)]
pub(crate) struct CanvasViews {
    transform: Option<TwoTicks<Transform2D>>,
}

impl CanvasViews {
    /// Fills an empty `seen` with the volumes in which a visible node's instances can be seen.
    /// Returns the node's transform, and the picture of its own viewport.
    pub(crate) fn update(
        &mut self,
        node: &Gd<MultiMeshInstance2D>,
        group: &ViewportGroup,
        mut seen: Option<&mut Volumes>,
    ) -> (Affine, Option<Picture>) {
        let engine = Engine::singleton();
        let ticks = TwoTicks::after(
            self.transform,
            engine.get_physics_frames(),
            node.get_global_transform(),
        );
        self.transform = Some(ticks);
        let now = ticks.current;
        let before = if tree_interpolates() { ticks.previous } else { Some(now) };
        let fraction = engine.get_physics_interpolation_fraction() as _;
        let moved_from = before.filter(|&before| before != now && node.is_physics_interpolated());
        let to_world =
            affine_2d(moved_from.map_or(now, |before| before.interpolate_with(&now, fraction)));
        // Between two ticks, a node that rotates or scales may show instances that it shows at
        // neither. Such a node gets no `step`, and is not culled.
        let step = before
            .filter(|before| (before.a, before.b) == (now.a, now.b))
            .map(|it| it.origin - now.origin);

        let own_viewport = node.get_viewport();
        let layer = node.get_canvas_layer_node();
        let has_custom_viewport =
            layer.as_ref().is_some_and(|it| it.get_custom_viewport().is_some());
        let mut picture = None;
        let mut has_screen = false;
        Screen::each(group, |screen| {
            let is_own = own_viewport.as_ref() == Some(&screen.viewport);
            if !is_own
                && (layer.is_some() || screen.viewport.find_world_2d() != node.get_world_2d())
            {
                return;
            }
            has_screen = true;
            let pixels = screen.pixels();
            let canvas = canvas_transform(&screen.viewport, layer.as_deref(), pixels);
            let shows_layer =
                screen.viewport.get_canvas_cull_mask() & node.get_visibility_layer() != 0;
            let Some(camera) = camera(pixels, canvas).filter(|_| shows_layer) else { return };
            if is_own {
                picture = Some(Picture { camera, pixels });
            }
            let Some(seen) = &mut seen else { return };
            // Moving the node is the same as moving the picture the opposite way.
            let [x, y] = pair((pixels.from_points * canvas).basis_xform(step.unwrap_or_default()));
            let Lens { low, high, .. } = camera.lens;
            let moved = Lens {
                low: [low[0] - x, low[1] + y],
                high: [high[0] - x, high[1] + y],
                ..camera.lens
            };
            // Snapping moves a node by up to a unit, which may be many pixels.
            let zoom = (pixels.from_points * canvas).scale().length().max(1.);
            let lens = camera.lens.union(moved).with_border(pair(pixels.size / zoom));
            let cover = Camera { lens, ..camera };
            seen.add(cover.hull(f64::INFINITY).faces(), &affine_2d(now));
        });
        if let Some(seen) = seen
            && (!has_screen
                || step.is_none()
                || has_custom_viewport
                || is_editor_hint()
                || is_repeated(node.clone().upcast()))
        {
            seen.hold_everything();
        }
        (to_world, picture)
    }

    /// Forgets the transform, which goes stale in frames that do not call `update`.
    pub(crate) fn forget(&mut self) {
        self.transform = None;
    }
}

/// The transform from a canvas to the points of a viewport, as the server has it. A layer's own
/// getter would scale about a different point than the server does.
fn canvas_transform(
    viewport: &Viewport,
    layer: Option<&CanvasLayer>,
    pixels: Pixels,
) -> Transform2D {
    let Some(layer) = layer else { return viewport.get_canvas_transform() };
    if !layer.is_following_viewport() {
        return layer.get_transform();
    }
    let middle = pixels.from_points.affine_inverse() * (pixels.size / 2.);
    let followed = viewport.get_canvas_transform() * layer.get_transform();
    let scale = Vector2::splat(layer.get_follow_viewport_scale() as _);
    followed.translated(-middle).scaled(scale).translated(middle)
}

/// The orthogonal camera that sees what a viewport shows of a canvas. Its unit is one pixel.
fn camera(pixels: Pixels, canvas: Transform2D) -> Option<Camera> {
    let y_up = Transform2D::IDENTITY.scaled(Vector2::new(1., -1.));
    let to_world = affine_2d(y_up * pixels.from_points * canvas).inverse()?;
    let [width, height] = pair(pixels.size);
    let lens =
        Lens { is_orthogonal: true, low: [0., -height], high: [width, 0.], near: -1., far: 1. };
    Some(Camera { to_world, lens })
}

/// Whether a parallax layer above the node draws it again in other places.
fn is_repeated(node: Gd<Node>) -> bool {
    let parents = std::iter::successors(node.get_parent(), |node| node.get_parent());
    let mut items = parents.map_while(|node| node.try_cast::<CanvasItem>().ok());
    // The classes go by name, since the binding marks one as experimental and the other as
    // deprecated.
    items.any(|item| {
        [("Parallax2D", "repeat_size"), ("ParallaxLayer", "motion_mirroring")]
            .into_iter()
            .any(|(class, size)| item.is_class(class) && item.get(size).booleanize())
    })
}
