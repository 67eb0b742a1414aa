//! Whole transforms and their parts.

use crate::kernel::wrap_angle;
use crate::layout::{Rows2d, Rows3d};

/// A field for `#[transform3d]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a whole 3D transform",
    label = "`#[transform3d]` cannot pack this",
    note = "use `Affine3A`, `Affine3`, `Mat4`, their f64 forms, `Transform3D` or `mmbuf::Rows3d`",
    note = "an array could mean rows or columns, so build a `Rows3d::from_axes(x, y, z, origin)` from it",
    note = "if the field is only a part, name it, as in `#[transform3d(position)]`",
    note = "for an `Option`, an enum or a nested value, put the attribute on the struct and end it with `from = EXPRESSION`",
    note = "if it is a type named here, it is from another version of glam, or from a library whose feature is off: turn on mmbuf's `glam-032`, `glam-033`, `glam-034`, `nalgebra` or `godot`, or pass an array by `from`"
)]
pub trait ToTransform3d {
    /// The transform in the buffer's form.
    fn to_rows3d(&self) -> Rows3d;
}

/// A field for `#[transform2d]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a whole 2D transform",
    label = "`#[transform2d]` cannot pack this",
    note = "use `Affine2`, `Mat3`, their f64 forms, `Transform2D` or `mmbuf::Rows2d`",
    note = "an array could mean rows or columns, so build a `Rows2d::from_axes(x, y, origin)` from it",
    note = "if the field is only a part, name it, as in `#[transform2d(position)]`",
    note = "for an `Option`, an enum or a nested value, put the attribute on the struct and end it with `from = EXPRESSION`",
    note = "if it is a type named here, it is from another version of glam, or from a library whose feature is off: turn on mmbuf's `glam-032`, `glam-033`, `glam-034`, `nalgebra` or `godot`, or pass an array by `from`"
)]
pub trait ToTransform2d {
    /// The transform in the buffer's form.
    fn to_rows2d(&self) -> Rows2d;
}

/// A field for `position`, `direction`, `up` or `euler`, with `N` components.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a vector of {N} numbers",
    label = "this part of the transform needs one",
    note = "use `[f32; {N}]`, `Vec{N}`, `Vector{N}`, a tuple of one type of number, or their f64 and integer forms",
    note = "for an `Option`, an enum or a nested value, put the attribute on the struct and end it with `from = EXPRESSION`",
    note = "if it is a type named here, it is from another version of glam, or from a library whose feature is off: turn on mmbuf's `glam-032`, `glam-033`, `glam-034`, `nalgebra` or `godot`, or pass an array by `from`"
)]
pub trait ToVector<const N: usize> {
    /// The components.
    fn to_vector(&self) -> [f32; N];

    /// Any vector that points the same way. Override it if `f32` cannot hold your lengths.
    #[inline(always)]
    fn to_direction(&self) -> [f32; N] {
        self.to_vector()
    }

    /// The components as radians, give or take whole turns. Override it if `f32` cannot hold them.
    #[inline(always)]
    fn to_angles(&self) -> [f32; N] {
        self.to_vector()
    }
}

/// A field for `#[transform3d(rotation)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a quaternion",
    label = "`#[transform3d(rotation)]` cannot pack this",
    note = "use `Quat`, `DQuat`, `Quaternion` or an array `[x, y, z, w]`",
    note = "for three angles write `euler`, for one about +Y `yaw`, for a matrix `basis`, and to face along a vector `direction`",
    note = "for an `Option`, an enum or a nested value, put the attribute on the struct and end it with `from = EXPRESSION`",
    note = "if it is a type named here, it is from another version of glam, or from a library whose feature is off: turn on mmbuf's `glam-032`, `glam-033`, `glam-034`, `nalgebra` or `godot`, or pass an array by `from`"
)]
pub trait ToQuaternion {
    /// `[x, y, z, w]`, of any length.
    fn to_quaternion(&self) -> [f32; 4];
}

/// A field for `#[transform3d(basis)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a basis",
    label = "`#[transform3d(basis)]` cannot pack this",
    note = "use `Mat3`, `Mat3A`, `DMat3` or `Basis`, but no array, which could mean rows or columns",
    note = "for a quaternion write `rotation`",
    note = "for an `Option`, an enum or a nested value, put the attribute on the struct and end it with `from = EXPRESSION`",
    note = "if it is a type named here, it is from another version of glam, or from a library whose feature is off: turn on mmbuf's `glam-032`, `glam-033`, `glam-034`, `nalgebra` or `godot`, or pass an array by `from`"
)]
pub trait ToBasis {
    /// The local X, Y and Z axes, which are the matrix's columns.
    fn to_axes(&self) -> [[f32; 3]; 3];
}

/// A field for `#[transform2d(rotation)]` or `#[transform3d(yaw)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an angle",
    label = "this part of the transform needs radians",
    note = "use `f32` or `f64`, or write `direction` to face along a vector",
    note = "for an `Option`, an enum or a nested value, put the attribute on the struct and end it with `from = EXPRESSION`"
)]
pub trait ToAngle {
    /// The angle in radians, give or take whole turns.
    fn to_angle(&self) -> f32;
}

/// A field for `scale`, in `N` dimensions.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a {N}D scale",
    label = "`scale` cannot pack this",
    note = "use one number, or a vector such as `[f32; {N}]`, `Vec{N}` or `Vector{N}`",
    note = "for an `Option`, an enum or a nested value, put the attribute on the struct and end it with `from = EXPRESSION`",
    note = "if it is a type named here, it is from another version of glam, or from a library whose feature is off: turn on mmbuf's `glam-032`, `glam-033`, `glam-034`, `nalgebra` or `godot`, or pass an array by `from`"
)]
pub trait ToScale<const N: usize> {
    /// The factor along each local axis.
    fn to_scale(&self) -> [f32; N];
}

forward_references!(ToTransform3d);
forward_references!(ToTransform2d);
forward_references!(ToVector<N>);
forward_references!(ToQuaternion);
forward_references!(ToBasis);
forward_references!(ToAngle);
forward_references!(ToScale<N>);

/// Implements a one-method trait as a function of the value.
macro_rules! convert {
    ($($trait:ident for $type:ty: $method:ident -> $output:ty = $function:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl $trait for $type {
            #[inline(always)]
            fn $method(&self) -> $output {
                $function(*self)
            }
        }
    )*};
}

convert! {
    ToTransform3d for Rows3d: to_rows3d -> Rows3d = Rows3d::from;
    ToTransform2d for Rows2d: to_rows2d -> Rows2d = Rows2d::from;
    ToQuaternion for [f32; 4]: to_quaternion -> [f32; 4] = <[f32; 4]>::from;
    ToQuaternion for [f64; 4]: to_quaternion -> [f32; 4] = narrow_direction;
    ToAngle for f32: to_angle -> f32 = f32::from;
    ToAngle for f64: to_angle -> f32 = wrap_angle;
}

instances!(ToTransform3d: Rows3d);
instances!(ToTransform2d: Rows2d);

macro_rules! numbers {
    ($($number:ty $({ $($overrides:tt)* })?),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<const N: usize> ToVector<N> for [$number; N] {
            #[inline(always)]
            fn to_vector(&self) -> [f32; N] {
                map_lanes!(self, |component| component as f32)
            }

            $($($overrides)*)?
        }

        #[diagnostic::do_not_recommend]
        impl<const N: usize> ToScale<N> for [$number; N] {
            #[inline(always)]
            fn to_scale(&self) -> [f32; N] {
                self.to_vector()
            }
        }

        #[diagnostic::do_not_recommend]
        impl<const N: usize> ToScale<N> for $number {
            #[inline(always)]
            fn to_scale(&self) -> [f32; N] {
                [*self as f32; N]
            }
        }
    )*};
}

numbers!(i8, u8, i16, u16, i32, u32, i64, u64, isize, usize, f32, f64 {
    #[inline(always)]
    fn to_direction(&self) -> [f32; N] {
        narrow_direction(*self)
    }

    #[inline(always)]
    fn to_angles(&self) -> [f32; N] {
        map_lanes!(self, |angle| wrap_angle(angle))
    }
});

/// Narrows a vector whose length does not matter, even one too short or long for `f32`.
#[inline]
fn narrow_direction<const N: usize>(vector: [f64; N]) -> [f32; N] {
    let size: f64 = vector.iter().map(|component| component.abs()).sum();
    if (1e-30..1e30).contains(&size) || size == 0. {
        return vector.to_vector();
    }
    let largest = vector.iter().fold(0., |largest, component| component.abs().max(largest));
    vector.map(|component| (component / largest) as f32)
}
