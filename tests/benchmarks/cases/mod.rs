//! Game structs that cover each kind of conversion, lean and fat.

#![allow(
    dead_code,
    reason = "each benchmark uses some of the cases, and fat ones have idle fields"
)]

pub(crate) mod judge;
pub(crate) mod rival;

use bytemuck::cast;
use fastrand::Rng;
use glam_034::*;
use mmbuf::{MultiMeshInstance, Rows3d};

use rival::{Case, Transform};

pub(crate) trait Random {
    fn random(rng: &mut Rng) -> Self;
}

macro_rules! random {
    ($($type:ty: |$rng:ident| $value:expr;)*) => {$(
        impl Random for $type {
            fn random($rng: &mut Rng) -> Self {
                $value
            }
        }
    )*};
}

fn any<T: Random>(rng: &mut Rng) -> T {
    T::random(rng)
}

impl<T: Random, const N: usize> Random for [T; N] {
    fn random(rng: &mut Rng) -> Self {
        std::array::from_fn(|_| any(rng))
    }
}

random! {
    f32: |rng| rng.f32() * 12. - 6.;
    f64: |rng| rng.f64() * 12. - 6.;
    u8: |rng| rng.u8(..);
    u32: |rng| rng.u32(..2000);
    bool: |rng| rng.bool();
    Vec2: |rng| Vec2::from_array(any(rng));
    Vec3: |rng| Vec3::from_array(any(rng));
    Vec3A: |rng| Vec3A::from_array(any(rng));
    Vec4: |rng| Vec4::from_array([(); 4].map(|()| rng.f32()));
    IVec2: |rng| IVec2::new(rng.i32(-99..99), rng.i32(-99..99));
    DVec3: |rng| DVec3::from_array(any(rng));
    Quat: |rng| Quat::from_array(any(rng)).normalize();
    DQuat: |rng| DQuat::from_array(any(rng)).normalize();
    Affine2: |rng| Affine2::from_cols_array(&any(rng));
    Affine3A: |rng| Affine3A::from_cols_array(&any(rng));
    Mat4: |rng| any::<Affine3A>(rng).into();
    DAffine3: |rng| DAffine3::from_cols_array(&any(rng));
    Rows3d: |rng| any::<Affine3A>(rng).into();
}

/// Declares a struct, then by hand its transform and its record.
macro_rules! case {
    (
        $(#[$option:meta])* $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty,)* }
        |$this:ident| -> $transform_type:ty { $transform:expr }, |$rows:pat_param| $record:expr
    ) => {
        #[derive(MultiMeshInstance, Clone, Copy)]
        $(#[$option])*
        pub(crate) struct $name { $($(#[$attribute])* $field: $type,)* }

        impl Case for $name {
            type Transform = $transform_type;

            fn random(rng: &mut Rng) -> Self {
                Self { $($field: any(rng),)* }
            }

            #[inline(always)]
            fn transform(&self) -> $transform_type {
                let $this = self;
                $transform
            }

            #[inline(always)]
            fn record(&self, $rows: <$transform_type as Transform>::Rows) -> Self::Packed {
                let $this = self;
                let _ = $this;
                cast($record)
            }
        }
    };
}

fn unorm(bytes: [u8; 4]) -> [f32; 4] {
    (U8Vec4::from_array(bytes).as_vec4() / 255.).to_array()
}

fn linear(c: f32) -> f32 {
    if c < 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) }
}

case! {
    Parts3d {
        #[transform3d(position)] position: Vec3,
        #[transform3d(rotation)] rotation: Quat,
        #[transform3d(scale)] scale: Vec3,
        #[color] color: Vec4,
        #[custom] custom: Vec4,
    }
    |s| -> Affine3A { Affine3A::from_scale_rotation_translation(s.scale, s.rotation, s.position) },
    |[a, b, c]| [a, b, c, s.color.into(), s.custom.into()]
}

case! {
    Lean3d {
        #[transform3d(rotation)] rotation: Quat,
        #[transform3d(position)] position: Vec3,
    }
    |s| -> Affine3A { Affine3A::from_rotation_translation(s.rotation, s.position) },
    |rows| rows
}

case! {
    Fat3d {
        memory: [f32; 20],
        #[custom(x)] health: f32,
        #[transform3d(scale)] size: f32,
        #[color] tint: [u8; 4],
        goal: Vec3,
        #[transform3d(rotation)] rotation: Quat,
        #[custom(y, cast)] frame: u32,
        #[custom(z)] selected: bool,
        #[custom(w)] team: u8,
        path: [f32; 16],
        #[transform3d(position)] position: Vec3A,
    }
    |s| -> Affine3A { Affine3A::from_scale_rotation_translation(Vec3::splat(s.size), s.rotation, s.position.into()) },
    |[a, b, c]| [a, b, c, unorm(s.tint), [s.health, s.frame as f32, s.selected.into(), s.team.into()]]
}

case! {
    Double3d {
        #[transform3d(position)] position: DVec3,
        #[transform3d(rotation)] rotation: DQuat,
        #[transform3d(scale)] scale: f64,
    }
    |s| -> Affine3A {
        Affine3A::from_scale_rotation_translation(Vec3::splat(s.scale as f32), s.rotation.as_quat(), s.position.as_vec3())
    },
    |rows| rows
}

case! {
    Euler3d {
        #[transform3d(position)] position: Vec3,
        #[transform3d(euler)] angles: Vec3,
        #[color] color: Vec4,
    }
    |s| -> Affine3A {
        Affine3A::from_mat3_translation(Mat3::from_euler(EulerRot::YXZ, s.angles.y, s.angles.x, s.angles.z), s.position)
    },
    |[a, b, c]| [a, b, c, s.color.into()]
}

case! {
    Yaw3d {
        #[transform3d(position)] position: Vec3,
        #[transform3d(yaw)] yaw: f32,
        #[transform3d(scale)] size: f32,
    }
    |s| -> Affine3A { Affine3A::from_mat3_translation(Mat3::from_rotation_y(s.yaw) * s.size, s.position) },
    |rows| rows
}

case! {
    Facing3d {
        #[transform3d(position)] position: Vec3,
        #[transform3d(direction)] velocity: Vec3,
        #[color] color: Vec4,
    }
    |s| -> Affine3A {{
        let z = Vec3A::from(-s.velocity).normalize_or(Vec3A::Z);
        let x = Vec3A::Y.cross(z).normalize_or(Vec3A::X);
        Affine3A::from_cols(x, z.cross(x), z, s.position.into())
    }},
    |[a, b, c]| [a, b, c, s.color.into()]
}

case! {
    Srgb3d {
        #[transform3d(position)] position: Vec3,
        #[color(srgb_to_linear)] color: Vec4,
    }
    |s| -> Affine3A { Affine3A::from_translation(s.position) },
    |[a, b, c]| [a, b, c, [linear(s.color.x), linear(s.color.y), linear(s.color.z), s.color.w]]
}

case! {
    Whole3d {
        #[transform3d] transform: Affine3A,
        #[color] color: Vec4,
        #[custom] custom: Vec4,
    }
    |s| -> Affine3A { s.transform },
    |[a, b, c]| [a, b, c, s.color.into(), s.custom.into()]
}

case! {
    Matrix3d {
        #[transform3d] transform: Mat4,
    }
    |s| -> Affine3A { Affine3A::from_mat4(s.transform) },
    |rows| rows
}

case! {
    WholeDouble3d {
        #[transform3d] transform: DAffine3,
    }
    |s| -> Affine3A { s.transform.as_affine3a() },
    |rows| rows
}

case! {
    #[mmbuf(pod)]
    #[repr(C)]
    Ready3d {
        #[transform3d] transform: Rows3d,
        #[color] color: [f32; 4],
    }
    |s| -> Affine3A { s.transform.into() },
    |_| *s
}

case! {
    Angle2d {
        #[transform2d(position)] position: Vec2,
        #[transform2d(rotation)] angle: f32,
        #[transform2d(scale)] scale: Vec2,
        #[color] color: Vec4,
    }
    |s| -> Affine2 { Affine2::from_scale_angle_translation(s.scale, s.angle, s.position) },
    |[a, b]| [a, b, s.color.into()]
}

case! {
    Facing2d {
        #[transform2d(position)] position: Vec2,
        #[transform2d(direction)] velocity: Vec2,
    }
    |s| -> Affine2 {{
        let x = s.velocity.normalize_or(Vec2::X);
        Affine2::from_cols(x, x.perp(), s.position)
    }},
    |rows| rows
}

case! {
    #[mmbuf(flip_y)]
    Tile2d {
        #[transform2d(position)] cell: IVec2,
        #[custom(xy)] atlas: [u8; 2],
    }
    |s| -> Affine2 { Affine2::from_cols(Vec2::X, Vec2::NEG_Y, s.cell.as_vec2()) },
    |[a, b]| [a, b, [s.atlas[0].into(), s.atlas[1].into(), 0., 0.]]
}

case! {
    Whole2d {
        #[transform2d] transform: Affine2,
        #[color] tint: [u8; 4],
    }
    |s| -> Affine2 { s.transform },
    |[a, b]| [a, b, unorm(s.tint)]
}

case! {
    Bytes2d {
        #[transform2d] transform: Affine2,
        #[color(u8)] color: Vec4,
        #[custom(u8)] custom: [u8; 4],
    }
    |s| -> Affine2 { s.transform },
    |[a, b]| {
        let color = s.color.to_array().map(|lane| (f64::from(lane) * 255.) as u8);
        [a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3], cast(color), cast(s.custom)]
    }
}

// No kernel was tuned to the cases from here on.

case! {
    Spark2d {
        #[color(a)] alpha: f32,
        #[transform2d(scale)] size: f32,
        velocity: Vec2,
        #[transform2d(rotation)] angle: f64,
        #[color(rgb)] tint: [u8; 3],
        #[transform2d(position)] position: [f64; 2],
        #[custom(z)] age: f32,
    }
    |s| -> Affine2 { Affine2::from_scale_angle_translation(Vec2::splat(s.size), s.angle as f32, DVec2::from(s.position).as_vec2()) },
    |[a, b]| {
        let [red, green, blue, _] = unorm([s.tint[0], s.tint[1], s.tint[2], 0]);
        [a, b, [red, green, blue, s.alpha], [0., 0., s.age, 0.]]
    }
}

case! {
    Tree3d {
        #[transform3d(scale)] scale: Vec3A,
        #[custom(xy)] wind: Vec2,
        #[color(srgb_to_linear)] leaves: [u8; 4],
        #[transform3d(yaw)] yaw: f32,
        #[transform3d(position)] position: DVec3,
    }
    |s| -> Affine3A {
        Affine3A::from_mat3_translation(Mat3::from_rotation_y(s.yaw) * Mat3::from_diagonal(s.scale.into()), s.position.as_vec3())
    },
    |[a, b, c]| {
        let [red, green, blue, alpha] = unorm(s.leaves);
        [a, b, c, [linear(red), linear(green), linear(blue), alpha], [s.wind.x, s.wind.y, 0., 0.]]
    }
}

case! {
    Debris3d {
        #[color(u8)] tint: [u8; 4],
        #[transform3d(scale)] scale: Vec3,
        spin: Vec3,
        #[transform3d(position)] position: Vec3,
        #[custom] data: Vec4,
        #[transform3d(rotation)] rotation: Quat,
    }
    |s| -> Affine3A { Affine3A::from_scale_rotation_translation(s.scale, s.rotation, s.position) },
    |[a, b, c]| {
        let d = s.data;
        [a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3], c[0], c[1], c[2], c[3], cast(s.tint), d.x, d.y, d.z, d.w]
    }
}

impl Case for Affine3A {
    type Transform = Self;

    fn random(rng: &mut Rng) -> Self {
        any(rng)
    }

    #[inline(always)]
    fn transform(&self) -> Self {
        *self
    }

    #[inline(always)]
    fn record(&self, rows: [[f32; 4]; 3]) -> Rows3d {
        cast(rows)
    }
}

pub(crate) type Boxed3d = Box<Parts3d>;

impl Case for Boxed3d {
    type Transform = Affine3A;

    fn random(rng: &mut Rng) -> Self {
        Box::new(Case::random(rng))
    }

    #[inline(always)]
    fn transform(&self) -> Affine3A {
        Parts3d::transform(self)
    }

    #[inline(always)]
    fn record(&self, rows: [[f32; 4]; 3]) -> Self::Packed {
        Parts3d::record(self, rows)
    }
}
