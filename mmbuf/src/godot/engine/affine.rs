//! The engine's transforms, in `f64`.

use godot::builtin::{Transform2D, Transform3D, Vector2, Vector3};

use crate::plan::view::{Affine, Point};

pub(crate) fn point(vector: Vector3) -> Point {
    vector.to_array().map(f64::from)
}

pub(crate) fn pair(vector: Vector2) -> [f64; 2] {
    vector.to_array().map(f64::from)
}

pub(crate) fn affine_3d(transform: Transform3D) -> Affine {
    Affine { rows: transform.basis.rows.map(point), origin: point(transform.origin) }
}

pub(crate) fn affine_2d(transform: Transform2D) -> Affine {
    let [a, b, origin] = [transform.a, transform.b, transform.origin].map(pair);
    Affine {
        rows: [[a[0], b[0], 0.], [a[1], b[1], 0.], [0., 0., 1.]],
        origin: [origin[0], origin[1], 0.],
    }
}
