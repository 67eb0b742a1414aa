//! What the coming frame can show of a 3D node.

use godot::builtin::{Rid, Transform3D};
use godot::classes::RenderingServer;
use godot::classes::geometry_instance_3d::{GiMode, ShadowCastingSetting};
use godot::init::is_editor_hint;
use godot::obj::{InstanceId, Singleton};

use super::affine::{affine_3d, pair};
use super::lens::CameraLens;
use super::lights::{Lights, Need};
use super::look::Placement;
use super::screens::{Picture, Screen, ViewportGroup};
use super::tree::{clock, tree_interpolates};
use crate::kernel::cull::Volumes;
use crate::plan::timeline::Clock;
use crate::plan::view::{Camera, Hull, Point};

/// A live viewport that has a camera.
struct View {
    viewport: InstanceId,
    camera: Rid,
    lens: CameraLens,
    is_interpolated: bool,
    /// The camera's transform, if its interpolation has just been switched off. The server would
    /// keep the transform at which the interpolation stopped.
    unsent_transform: Option<Transform3D>,
    scenario: Rid,
    layers: u32,
    has_sdfgi: bool,
    picture: Picture,
    /// A camera that sees all that the picture may show, or `None` in XR, where that is unknown.
    cover: Option<Camera>,
}

/// The cameras and the lights of the coming frame, which are found when they are first asked for.
#[derive(Default)]
pub(crate) struct Views {
    group: ViewportGroup,
    views: Vec<View>,
    last_views: Vec<View>,
    has_cameras: bool,
    lights: Lights,
    needs: Vec<(Rid, Need)>,
    has_needs: bool,
    link: Option<InstanceId>,
}

impl Views {
    /// Connections that the views make end when the object `link` is freed.
    pub(super) fn begin_frame(&mut self, link: Option<InstanceId>) {
        if !self.has_cameras {
            self.views.clear();
        }
        self.has_cameras = false;
        self.has_needs = false;
        self.link = link;
    }

    pub(crate) fn group(&self) -> &ViewportGroup {
        &self.group
    }

    fn find_cameras(&mut self) {
        if self.has_cameras {
            return;
        }
        self.has_cameras = true;
        std::mem::swap(&mut self.views, &mut self.last_views);
        self.views.clear();
        let clock = clock(tree_interpolates());
        Screen::each(&self.group, |screen| {
            self.views.extend(view_of(&screen, &self.last_views, clock))
        });
    }

    /// Finds the lights, and makes sure that the server has the cameras that mmbuf culls by.
    fn prepare_to_cull(&mut self) {
        if self.has_needs || is_editor_hint() {
            return;
        }
        self.has_needs = true;
        self.find_cameras();
        self.lights.find_needs(self.link, clock(tree_interpolates()), &mut self.needs);
        for view in &self.views {
            view.lens.send(view.camera);
            if let Some(transform) = view.unsent_transform {
                RenderingServer::singleton().camera_set_transform(view.camera, transform);
            }
        }
    }

    /// The positions of the cameras that see a node.
    pub(crate) fn eyes(&mut self, node: &Placement) -> impl Iterator<Item = Point> {
        self.find_cameras();
        let views = self.in_world(node).filter(|view| view.layers & node.layers != 0);
        views.map(|view| view.picture.camera.to_world.origin)
    }

    /// The picture of a viewport, if that shows the node.
    pub(crate) fn picture(&mut self, viewport: InstanceId, node: &Placement) -> Option<Picture> {
        self.find_cameras();
        let view = self.in_world(node).find(|view| view.viewport == viewport)?;
        let is_shown =
            view.layers & node.layers != 0 && node.shadows != ShadowCastingSetting::SHADOWS_ONLY;
        is_shown.then_some(view.picture)
    }

    /// Fills two empty volumes: `seen` with where a node's instances can be seen, and `shading`
    /// with where they only cast shadows.
    pub(crate) fn find_volumes(&mut self, node: &Placement, [seen, shading]: &mut [Volumes; 2]) {
        self.prepare_to_cull();
        let is_unbounded =
            |view: &View| view.cover.is_none() || view.has_sdfgi && node.gi_mode == GiMode::STATIC;
        if is_editor_hint()
            || self.in_world(node).next().is_none()
            || self.in_world(node).any(is_unbounded)
        {
            return seen.hold_everything();
        }
        let cameras = || self.in_world(node).filter_map(|view| view.cover);
        for view in self.in_world(node).filter(|view| view.layers & node.layers != 0) {
            seen.add(
                view.cover.into_iter().flat_map(|it| it.hull(f64::INFINITY).faces()),
                &node.to_world,
            );
        }
        let is_in_view = |centre, radius| {
            cameras().any(|camera| camera.hull(f64::INFINITY).touches(centre, radius))
        };
        let casts = node.shadows != ShadowCastingSetting::OFF;
        for (_, need) in self.needs.iter().filter(|(scenario, _)| *scenario == node.scenario) {
            match *need {
                Need::Sun { sun, depth } if casts => {
                    for camera in cameras() {
                        shading.add(camera.shadowed_hull(depth).caster_bounds(sun), &node.to_world);
                    }
                }
                Need::Lamp { to_world, range } if casts && is_in_view(to_world.origin, range) => {
                    // A shadow map holds a cube that rotates with the lamp. Its corners are out of
                    // range, but the blur of the next lamp in the atlas reads them.
                    shading.add(Hull::of_box(&to_world, [range; 3]).faces(), &node.to_world);
                }
                Need::Probe { hull, layers, has_shadows } => {
                    if layers & node.layers != 0 {
                        seen.add(hull.faces(), &node.to_world);
                    }
                    if has_shadows && casts {
                        // A volume with no faces holds everything.
                        shading.add([], &node.to_world);
                    }
                }
                Need::VoxelGi(hull) if node.gi_mode == GiMode::DYNAMIC => {
                    seen.add(hull.faces(), &node.to_world)
                }
                _ => {}
            }
        }
    }

    fn in_world(&self, node: &Placement) -> impl Iterator<Item = &View> {
        self.views.iter().filter(|view| view.scenario == node.scenario)
    }
}

fn view_of(screen: &Screen, last_views: &[View], clock: Clock) -> Option<View> {
    let viewport = &*screen.viewport;
    let mut camera = viewport.get_camera_3d().filter(|_| !viewport.is_3d_disabled())?;
    let world = viewport.find_world_3d()?;
    // Without this, the server would not yet know of a move made late in the frame.
    camera.force_update_transform();
    let rid = camera.get_camera_rid();
    let last = last_views.iter().find(|view| view.camera == rid);
    let camera_lens = CameraLens::follow(&camera, last.map(|view| view.lens), clock);
    let pixels = screen.pixels();
    let size = pair(pixels.size);
    let lens = camera_lens.at_aspect(size[0] / size[1]);
    let transform = camera.get_camera_transform();
    let is_interpolated = camera.is_physics_interpolated();
    let was_cut_off = last.is_some_and(|last| last.is_interpolated && !is_interpolated);
    let to_world = affine_3d(transform);
    let cover = Camera { to_world, lens: lens.with_border(size) };
    let environment = camera.get_environment().or_else(|| world.get_environment());
    Some(View {
        viewport: screen.viewport.instance_id(),
        camera: rid,
        lens: camera_lens,
        is_interpolated,
        unsent_transform: was_cut_off.then_some(transform),
        scenario: world.get_scenario(),
        layers: camera.get_cull_mask(),
        has_sdfgi: environment.is_some_and(|environment| environment.is_sdfgi_enabled()),
        picture: Picture { camera: Camera { to_world, lens }, pixels },
        cover: (!viewport.is_using_xr()).then_some(cover),
    })
}
