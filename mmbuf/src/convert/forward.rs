//! Makes one type convert as another does, so that only numbers and arrays hold any logic.

/// `forward!([generics] Trait<N> for Type as Target, |value| target)`, where `target` is a
/// reference to the `Target`.
macro_rules! forward {
    ($generics:tt ToTransform3d $($rest:tt)*) => {
        forward!(@impl $generics ToTransform3d, {to_rows3d: $crate::Rows3d} {} $($rest)*);
    };
    ($generics:tt ToTransform2d $($rest:tt)*) => {
        forward!(@impl $generics ToTransform2d, {to_rows2d: $crate::Rows2d} {} $($rest)*);
    };
    ($generics:tt ToQuaternion $($rest:tt)*) => {
        forward!(@impl $generics ToQuaternion, {to_quaternion: [f32; 4]} {} $($rest)*);
    };
    ($generics:tt ToBasis $($rest:tt)*) => {
        forward!(@impl $generics ToBasis, {to_axes: [[f32; 3]; 3]} {} $($rest)*);
    };
    ($generics:tt ToAngle $($rest:tt)*) => {
        forward!(@impl $generics ToAngle, {to_angle: f32} {} $($rest)*);
    };
    ($generics:tt ToVector<$n:tt> $($rest:tt)*) => {
        forward!(@impl $generics ToVector<$n>,
            {to_vector: [f32; $n], to_direction: [f32; $n], to_angles: [f32; $n]} {} $($rest)*);
    };
    ($generics:tt ToScale<$n:tt> $($rest:tt)*) => {
        forward!(@impl $generics ToScale<$n>, {to_scale: [f32; $n]} {} $($rest)*);
    };
    ($generics:tt ToColor<$n:tt> $($rest:tt)*) => {
        forward!(@impl $generics ToColor<$n>,
            {to_color: [f32; $n], to_color_bytes: [u8; $n]} {} $($rest)*);
    };
    ($generics:tt ToCustom<$n:tt> for $type:ty as $target:ty, $($rest:tt)*) => {
        forward!(@impl $generics ToCustom<$n>, {to_custom: [Self::Lane; $n]}
            {type Lane = <$target as ToCustom<$n>>::Lane;} for $type as $target, $($rest)*);
    };
    ($generics:tt CastToCustom<$n:tt> $($rest:tt)*) => {
        forward!(@impl $generics CastToCustom<$n>, {cast_to_custom: [f32; $n]} {} $($rest)*);
    };
    ($generics:tt ToExtra for $type:ty as $target:ty, $($rest:tt)*) => {
        forward!(@impl $generics ToExtra, {to_extra: Self::Value}
            {type Value = <$target as ToExtra>::Value;} for $type as $target, $($rest)*);
    };
    (
        @impl [$($generics:tt)*] $trait:path, {$($method:ident: $output:ty),*} {$($items:tt)*}
        for $type:ty as $target:ty, |$value:ident| $converted:expr
    ) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $trait for $type {
            $($items)*
            $(
                #[inline(always)]
                fn $method(&self) -> $output {
                    let $value = self;
                    <$target as $trait>::$method($converted)
                }
            )*
        }
    };
}

/// Makes references convert as what they refer to.
macro_rules! forward_references {
    ($trait:ident $(<$n:ident>)?) => {
        forward!([T: $trait$(<$n>)? + ?Sized $(, const $n: usize)?] $trait$(<$n>)? for &T as T, |value| *value);
        forward!([T: $trait$(<$n>)? + ?Sized $(, const $n: usize)?] $trait$(<$n>)? for &mut T as T, |value| &**value);
    };
}

/// `like_array!(Type as [f32; 3], |value| array => Traits..)` makes a library's type convert as
/// its array does.
macro_rules! like_array {
    ($type:ty as $array:ty, |$value:ident| $converted:expr => $($trait:ident $(<$n:tt>)?),*) => {
        $(forward!([] $trait$(<$n>)? for $type as $array, |$value| &$converted);)*
    };
}

/// Makes a library's transform type a field, and converts it to and from the buffer's rows.
#[allow(unused_macros, reason = "only math libraries use it, and each is optional")]
macro_rules! like_rows {
    ($trait:ident: $type:ty as $rows:ty, |$value:ident| $to:expr, |$packed:ident| $from:expr) => {
        forward!([] $trait for $type as $rows, |value| &<$rows>::from(*value));

        impl From<$type> for $rows {
            #[inline(always)]
            fn from($value: $type) -> Self {
                $to
            }
        }

        impl From<$rows> for $type {
            #[inline]
            fn from($packed: $rows) -> Self {
                $from
            }
        }
    };
}

/// Makes whole transforms instances as they are. A 3 by 3 matrix is never one, since it could be a
/// 2D transform or a 3D basis.
macro_rules! instances {
    (ToTransform3d: $($type:ty),*) => {
        $(instances!(@impl $type, Rows3d, Transform3d, ToTransform3d::to_rows3d);)*
    };
    (ToTransform2d: $($type:ty),*) => {
        $(instances!(@impl $type, Rows2d, Transform2d, ToTransform2d::to_rows2d);)*
    };
    (@impl $type:ty, $rows:ident, $format:ident, $convert:path) => {
        #[diagnostic::do_not_recommend]
        impl $crate::MultiMeshInstance for $type {
            type Packed = $crate::$rows;
            const LAYOUT: $crate::Layout = $crate::Layout {
                transform: $crate::TransformFormat::$format,
                color: None,
                custom: None,
            };

            #[inline(always)]
            fn pack(&self) -> $crate::$rows {
                $convert(self)
            }
        }
    };
}

/// Makes a library's matrix a `basis`, given its three columns as vectors.
#[allow(unused_macros, reason = "only math libraries use it, and each is optional")]
macro_rules! like_axes {
    ($type:ty, |$value:ident| $columns:expr) => {
        #[diagnostic::do_not_recommend]
        impl ToBasis for $type {
            #[inline(always)]
            fn to_axes(&self) -> [[f32; 3]; 3] {
                let $value = self;
                let [x, y, z] = $columns;
                [x.to_vector(), y.to_vector(), z.to_vector()]
            }
        }
    };
}

/// A row of `f32` or `f64` as `f32`.
#[allow(unused_macros, reason = "only math libraries use it, and each is optional")]
macro_rules! narrow {
    ($row:expr) => {{
        let [a, b, c, d] = $row;
        [a as f32, b as f32, c as f32, d as f32]
    }};
}

/// `array::map` for an array of length `N`, without the nested calls that make it slow in an
/// unoptimised build.
macro_rules! map_lanes {
    ($array:expr, |$value:ident| $mapped:expr) => {{
        let mut lanes = [0 as _; N];
        let mut index = 0;
        while index < N {
            let $value = $array[index];
            lanes[index] = $mapped;
            index += 1;
        }
        lanes
    }};
}
