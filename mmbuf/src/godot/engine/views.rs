//! What the coming frame can show of a 3D node.

use godot::builtin::Rid;
use godot::classes::RenderingServer;
use godot::classes::geometry_instance_3d::{GiMode, ShadowCastingSetting};
use godot::init::is_editor_hint;
use godot::obj::{InstanceId, Singleton};

use super::affine::{affine_3d, pair};
use super::lens::CameraLens;
use super::lights::{Need, find_needs};
use super::look::Placement;
use super::screens::{Picture, Screen, ViewportGroup};
use super::tree::{clock, tree_interpolates};
use crate::kernel::cull::Volumes;
use crate::plan::timeline::Clock;
use crate::plan::view::{Camera, Hull, Point};

/// A live viewport that has a camera.
struct View {
    viewport: InstanceId,
    camera_id: InstanceId,
    lens: CameraLens,
    is_interpolated: bool,
    scenario: Rid,
    layers: u32,
    has_sdfgi: bool,
    picture: Picture,
    /// A camera that sees all that the picture may show, or `None` where that cannot be told.
    cover: Option<Camera>,
}

#[derive(Default)]
pub(crate) struct Views {
    views: Vec<View>,
    last_views: Vec<View>,
    needs: Vec<(Rid, Need)>,
}

impl Views {
    /// Finds the cameras and the lights as they are now.
    pub(crate) fn update(&mut self, group: &ViewportGroup) {
        std::mem::swap(&mut self.views, &mut self.last_views);
        self.views.clear();
        let clock = clock(tree_interpolates());
        Screen::each(group, |screen| self.views.extend(view_of(&screen, &self.last_views, clock)));
        if !is_editor_hint() {
            find_needs(&mut self.needs);
        }
    }

    /// Where the cameras are that see a node.
    pub(crate) fn eyes(&self, node: &Placement) -> impl Iterator<Item = Point> {
        let views = self.in_world(node).filter(|view| view.layers & node.layers != 0);
        views.map(|view| view.picture.camera.to_world.origin)
    }

    /// The picture of a viewport, if that shows the node.
    pub(crate) fn picture(&self, viewport: InstanceId, node: &Placement) -> Option<Picture> {
        let view = self.in_world(node).find(|view| view.viewport == viewport)?;
        let is_shown =
            view.layers & node.layers != 0 && node.shadows != ShadowCastingSetting::SHADOWS_ONLY;
        is_shown.then_some(view.picture)
    }

    /// Fills empty volumes with where a node's instances can be seen, and where they only shade.
    pub(crate) fn find_volumes(&self, node: &Placement, [seen, shading]: &mut [Volumes; 2]) {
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
        let casts = node.shadows != ShadowCastingSetting::OFF;
        for (_, need) in self.needs.iter().filter(|(scenario, _)| *scenario == node.scenario) {
            match *need {
                Need::Sun { towards, depth, spread, pancake } if casts => {
                    for camera in cameras() {
                        // An orthogonal camera has shadows as far as it sees.
                        let hull = camera.hull(if camera.lens.is_orthogonal {
                            f64::INFINITY
                        } else {
                            depth
                        });
                        shading.add(hull.shading(towards, spread, pancake), &node.to_world);
                    }
                }
                Need::Lamp { centre, range } if casts => {
                    if cameras().any(|camera| camera.hull(f64::INFINITY).touches(centre, range)) {
                        shading.add(Hull::around(centre, range).faces(), &node.to_world);
                    }
                }
                Need::Probe { hull, layers, has_shadows } => {
                    if layers & node.layers != 0 {
                        seen.add(hull.faces(), &node.to_world);
                    }
                    if has_shadows && casts {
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
    // The server learns of a late move only now.
    camera.force_update_transform();
    let camera_id = camera.instance_id();
    let last = last_views.iter().find(|view| view.camera_id == camera_id);
    let camera_lens = CameraLens::follow(&camera, last.map(|view| view.lens), clock);
    let pixels = screen.pixels();
    let size = pair(pixels.size);
    let lens = camera_lens.at_aspect(size[0] / size[1]);
    let (transform, is_interpolated) =
        (camera.get_camera_transform(), camera.is_physics_interpolated());
    if last.is_some_and(|last| last.is_interpolated && !is_interpolated) {
        // The server would keep the transform at which the interpolation was cut off.
        RenderingServer::singleton().camera_set_transform(camera.get_camera_rid(), transform);
    }
    let to_world = affine_3d(transform);
    let cover = Camera { to_world, lens: lens.with_border(size) };
    let environment = camera.get_environment().or_else(|| world.get_environment());
    Some(View {
        viewport: screen.viewport.instance_id(),
        camera_id,
        lens: camera_lens,
        is_interpolated,
        scenario: world.get_scenario(),
        layers: camera.get_cull_mask(),
        has_sdfgi: environment.is_some_and(|environment| environment.is_sdfgi_enabled()),
        picture: Picture { camera: Camera { to_world, lens }, pixels },
        cover: (!viewport.is_using_xr()).then_some(cover),
    })
}
