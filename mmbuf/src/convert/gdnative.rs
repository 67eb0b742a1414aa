//! The math types of the `gdnative` crate.

use ::gdnative::core_types::{Basis, Color, Quat, Rect2, Transform, Transform2D, Vector2, Vector3};

use super::*;
use crate::layout::{Rows2d, Rows3d};

like_array!(Vector2 as [f32; 2], |v| [v.x, v.y] => ToVector<2>, ToScale<2>, ToCustom<2>, ToColor<2>);
like_array!(Vector3 as [f32; 3], |v| [v.x, v.y, v.z]
    => ToVector<3>, ToScale<3>, ToCustom<3>, ToColor<3>, ToColor<4>);
like_array!(Quat as [f32; 4], |q| [q.x, q.y, q.z, q.w] => ToQuaternion, ToCustom<4>);
like_array!(Color as [f32; 4], |c| [c.r, c.g, c.b, c.a] => ToColor<4>, ToCustom<4>);
like_array!(Rect2 as [f32; 4], |r| [r.position.x, r.position.y, r.size.x, r.size.y] => ToCustom<4>);

like_axes!(Basis, |basis| {
    let [a, b, c] = basis.elements;
    [[a.x, b.x, c.x], [a.y, b.y, c.y], [a.z, b.z, c.z]]
});

like_rows!(ToTransform3d: Transform as Rows3d, |t| {
    let ([a, b, c], origin) = (t.basis.elements, t.origin);
    Rows3d([[a.x, a.y, a.z, origin.x], [b.x, b.y, b.z, origin.y], [c.x, c.y, c.z, origin.z]])
}, |rows| {
    let [x, y, z] = rows.origin();
    let elements = rows.0.map(|row| Vector3::new(row[0], row[1], row[2]));
    Transform { basis: Basis { elements }, origin: Vector3::new(x, y, z) }
});

like_rows!(ToTransform2d: Transform2D as Rows2d, |t| {
    Rows2d::from_axes(t.a.to_vector(), t.b.to_vector(), t.origin.to_vector())
}, |rows| {
    let [x, y] = rows.axes();
    let [a, b, origin] = [x, y, rows.origin()].map(|[x, y]| Vector2::new(x, y));
    Transform2D { a, b, origin }
});

instances!(ToTransform3d: Transform);
instances!(ToTransform2d: Transform2D);
