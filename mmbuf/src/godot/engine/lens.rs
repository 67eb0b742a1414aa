//! A camera's projection in the coming frame.
//!
//! The engine has no getter for an interpolated lens, and leaves the server with the last frame's
//! lens when the interpolation ends. So while a lens changes, mmbuf interpolates the lens itself
//! and sends it to the server.

use godot::builtin::{Rid, Vector2};
use godot::classes::camera_3d::{KeepAspect, ProjectionType};
use godot::classes::{Camera3D, RenderingServer};
use godot::obj::Singleton;

use super::affine::pair;
use crate::plan::timeline::Clock;
use crate::plan::view::{Lens, TwoTicks};

/// A camera's field of view or size, its frustum offset, and its near and far distances.
type Optics = [f64; 5];

#[derive(Clone, Copy)]
pub(super) struct CameraLens {
    projection: ProjectionType,
    keeps_width: bool,
    ticks: TwoTicks<Optics>,
    shown: Optics,
    /// Whether the server's lens may differ from `shown`.
    is_unsent: bool,
}

impl CameraLens {
    /// The lens of this frame, given that of the `last` frame. The clock is the scene tree's.
    pub(super) fn follow(camera: &Camera3D, last: Option<Self>, clock: Clock) -> Self {
        let projection = camera.get_projection();
        let last = last.filter(|last| last.projection == projection);
        let current = optics_of(camera, projection);
        let ticks = TwoTicks::after(last.map(|last| last.ticks), clock.tick, current);
        let keeps_width = camera.get_keep_aspect_mode() == KeepAspect::WIDTH;
        let mut lens = Self { projection, keeps_width, ticks, shown: current, is_unsent: false };
        let is_at_rest =
            ticks.previous == Some(current) && last.is_some_and(|it| it.shown == current);
        if let Some(fraction) = clock.fraction.filter(|_| !is_at_rest) {
            if let Some(previous) = ticks.previous.filter(|_| camera.is_physics_interpolated()) {
                let step =
                    |part: usize| (previous[part] - current[part]) * f64::from(1. - fraction);
                lens.shown = std::array::from_fn(|part| current[part] + step(part));
            }
            lens.is_unsent = true;
        }
        lens
    }

    /// The lens for a picture that is `aspect` times as wide as it is high.
    pub(super) fn at_aspect(&self, aspect: f64) -> Lens {
        let [extent, x, y, near, far] = self.shown;
        let (half, centre) = match self.projection {
            ProjectionType::PERSPECTIVE => ((extent.to_radians() / 2.).tan(), [0.; 2]),
            ProjectionType::FRUSTUM => (extent / 2. / near, [x / near, y / near]),
            _ => (extent / 2., [0.; 2]),
        };
        let half = if self.keeps_width { [half, half / aspect] } else { [half * aspect, half] };
        Lens {
            is_orthogonal: self.projection == ProjectionType::ORTHOGONAL,
            low: [centre[0] - half[0], centre[1] - half[1]],
            high: [centre[0] + half[0], centre[1] + half[1]],
            near,
            far,
        }
    }

    pub(super) fn send(&self, rid: Rid) {
        if !self.is_unsent {
            return;
        }
        let mut server = RenderingServer::singleton();
        let [extent, x, y, near, far] = self.shown.map(|part| part as f32);
        match self.projection {
            ProjectionType::PERSPECTIVE => server.camera_set_perspective(rid, extent, near, far),
            ProjectionType::FRUSTUM => {
                server.camera_set_frustum(rid, extent, Vector2::new(x as _, y as _), near, far);
            }
            _ => server.camera_set_orthogonal(rid, extent, near, far),
        }
    }
}

fn optics_of(camera: &Camera3D, projection: ProjectionType) -> Optics {
    let (extent, [x, y]) = match projection {
        ProjectionType::PERSPECTIVE => (camera.get_fov(), [0.; 2]),
        ProjectionType::FRUSTUM => (camera.get_size(), pair(camera.get_frustum_offset())),
        _ => (camera.get_size(), [0.; 2]),
    };
    [extent.into(), x, y, camera.get_near().into(), camera.get_far().into()]
}
