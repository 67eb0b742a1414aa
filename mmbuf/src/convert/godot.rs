//! The math types of the `godot` crate, whose `real` is `f64` in a double-precision build.

#![allow(clippy::unnecessary_cast, reason = "`real` is not always `f32`")]

use ::godot::builtin::{
    self, Basis, Color, Quaternion, Rect2, Rect2i, Transform2D, Transform3D, Vector2, Vector2i,
    Vector3, Vector3i, Vector4, Vector4i, real,
};

use super::*;
use crate::layout::{Aabb, Rows2d, Rows3d};

like_array!(Vector2 as [real; 2], |v| [v.x, v.y] => ToVector<2>, ToScale<2>, ToCustom<2>, ToColor<2>);
like_array!(Vector3 as [real; 3], |v| [v.x, v.y, v.z]
    => ToVector<3>, ToScale<3>, ToCustom<3>, ToColor<3>, ToColor<4>);
like_array!(Vector4 as [real; 4], |v| [v.x, v.y, v.z, v.w] => ToCustom<4>, ToColor<4>);
like_array!(Vector2i as [i32; 2], |v| [v.x, v.y] => ToVector<2>, ToScale<2>, CastToCustom<2>, ToExtra);
like_array!(Vector3i as [i32; 3], |v| [v.x, v.y, v.z] => ToVector<3>, ToScale<3>, CastToCustom<3>, ToExtra);
like_array!(Vector4i as [i32; 4], |v| [v.x, v.y, v.z, v.w] => CastToCustom<4>, ToExtra);
like_array!(Quaternion as [real; 4], |q| [q.x, q.y, q.z, q.w] => ToQuaternion, ToCustom<4>);
like_array!(Color as [f32; 4], |c| [c.r, c.g, c.b, c.a] => ToColor<4>, ToCustom<4>, ToExtra);
like_array!(Rect2 as [real; 4], |r| [r.position.x, r.position.y, r.size.x, r.size.y] => ToCustom<4>);
like_array!(Rect2i as [i32; 4], |r| [r.position.x, r.position.y, r.size.x, r.size.y] => CastToCustom<4>, ToExtra);

// A shader has no `f64`, so a double-precision build narrows these.
like_array!(Vector2 as [f32; 2], |v| v.to_custom() => ToExtra);
like_array!(Vector3 as [f32; 3], |v| v.to_custom() => ToExtra);
like_array!(Vector4 as [f32; 4], |v| v.to_custom() => ToExtra);
like_array!(Rect2 as [f32; 4], |r| r.to_custom() => ToExtra);
like_array!(Quaternion as [f32; 4], |q| q.to_custom() => ToExtra);

like_axes!(Basis, |basis| {
    let [a, b, c] = basis.rows;
    [[a.x, b.x, c.x], [a.y, b.y, c.y], [a.z, b.z, c.z]]
});

like_rows!(ToTransform3d: Transform3D as Rows3d, |t| {
    let ([a, b, c], origin) = (t.basis.rows, t.origin);
    Rows3d([
        narrow!([a.x, a.y, a.z, origin.x]),
        narrow!([b.x, b.y, b.z, origin.y]),
        narrow!([c.x, c.y, c.z, origin.z]),
    ])
}, |rows| {
    let [x, y, z] = rows.axes().map(vector3);
    Transform3D::new(Basis::from_cols(x, y, z), vector3(rows.origin()))
});

like_rows!(ToTransform2d: Transform2D as Rows2d, |t| {
    Rows2d::from_axes(t.a.to_vector(), t.b.to_vector(), t.origin.to_vector())
}, |rows| {
    let [x, y] = rows.axes().map(vector2);
    Transform2D::from_cols(x, y, vector2(rows.origin()))
});

instances!(ToTransform3d: Transform3D);
instances!(ToTransform2d: Transform2D);

impl From<Rect2> for Aabb {
    fn from(rect: Rect2) -> Self {
        let corner = |at: Vector2| [at.x, at.y, 0.].to_vector();
        Self { min: corner(rect.position), max: corner(rect.end()) }
    }
}

impl From<builtin::Aabb> for Aabb {
    fn from(aabb: builtin::Aabb) -> Self {
        Self { min: aabb.position.to_vector(), max: (aabb.position + aabb.size).to_vector() }
    }
}

impl From<Aabb> for builtin::Aabb {
    /// Rounds the size up where that is needed for the AABB to reach `max`.
    fn from(aabb: Aabb) -> Self {
        let size: [real; 3] = std::array::from_fn(|axis| {
            let (min, max) = (aabb.min[axis] as real, aabb.max[axis] as real);
            let size = max - min;
            if min + size < max { size.next_up() } else { size }
        });
        Self::new(vector3(aabb.min), Vector3::from_array(size))
    }
}

fn vector2([x, y]: [f32; 2]) -> Vector2 {
    Vector2::new(x as real, y as real)
}

fn vector3([x, y, z]: [f32; 3]) -> Vector3 {
    Vector3::new(x as real, y as real, z as real)
}
