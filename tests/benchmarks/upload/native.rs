use godot::prelude::*;
use mmbuf::MultiMeshInstance;

use crate::cases::rival::{Case, Transform};

/// The main case again, in Godot's own types.
#[derive(MultiMeshInstance, Clone, Copy)]
pub(crate) struct Native3d {
    #[color]
    color: Color,
    #[transform3d(scale)]
    scale: Vector3,
    #[transform3d(rotation)]
    rotation: Quaternion,
    #[transform3d(position)]
    position: Vector3,
}

impl Case for Native3d {
    type Transform = glam_034::Affine3A;

    fn random(rng: &mut fastrand::Rng) -> Self {
        let [a, b, c, d, e, f, g]: [f32; 7] = crate::cases::Random::random(rng);
        let (position, scale) = (Vector3::new(a, b, c), Vector3::new(d, e, f));
        Self {
            color: Color::from_rgb(a, c, e),
            scale,
            rotation: Quaternion::new(a, d, f, g).normalized(),
            position,
        }
    }

    #[inline(always)]
    fn transform(&self) -> glam_034::Affine3A {
        let Quaternion { x, y, z, w } = self.rotation;
        let (scale, position) = (self.scale.to_array(), self.position.to_array());
        glam_034::Affine3A::from_scale_rotation_translation(
            scale.into(),
            glam_034::quat(x, y, z, w),
            position.into(),
        )
    }

    #[inline(always)]
    fn record(&self, [a, b, c]: <Self::Transform as Transform>::Rows) -> Self::Packed {
        bytemuck::cast([a, b, c, [self.color.r, self.color.g, self.color.b, self.color.a]])
    }
}
