//! Reading the texture of extras.
//!
//! The texture is an RGBA8 array, with one little-endian word in each texel. The words of one instance follow
//! those of the one before, from row to row and from layer to layer. Drawings that share a material
//! share the texture, and an instance uniform says where each one's words start.

use super::names::{Accessor, prefix, type_name};
use crate::convert::custom::LaneKind;
use crate::instance::{MultiMeshInstance, extra_words};

/// The name of the instance uniform. It is the same for all structs, which then share its index.
pub(crate) const EXTRAS_START: &str = "mmbuf_start";

/// With no texture bound, a shader gets the engine's default array, whose texels are not zero. The
/// shader knows that array by its smaller width, and returns zeroes instead.
pub(crate) const LEAST_EXTRAS_WIDTH: usize = 8;

/// The name of the texture's uniform.
pub(crate) fn extras_uniform<T: MultiMeshInstance>() -> String {
    format!("mmbuf_{}_extras", prefix::<T>())
}

/// The name of the uniform that is true for a shared texture. In a texture that is not shared the
/// words start at 0, whatever start an earlier uploader has left on the node.
pub(crate) fn is_shared_uniform<T: MultiMeshInstance>() -> String {
    format!("mmbuf_{}_extras_are_shared", prefix::<T>())
}

/// The name of the function that reads one word.
pub(super) fn word_function<T: MultiMeshInstance>() -> String {
    format!("mmbuf_{}_word", prefix::<T>())
}

/// The uniforms and the function that reads them, if `T` has extras.
pub(super) fn declarations<T: MultiMeshInstance>() -> String {
    if extra_words::<T>() == 0 {
        return String::new();
    }
    let texture = extras_uniform::<T>();
    let is_shared = is_shared_uniform::<T>();
    let function = word_function::<T>();
    let words = extra_words::<T>();
    format!(
        "
#ifndef MMBUF_START
#define MMBUF_START
instance uniform int {EXTRAS_START} : instance_index(15) = 0;
#endif

uniform highp sampler2DArray {texture} : hint_default_black, filter_nearest;
uniform bool {is_shared} = false;

uint {function}(int mmbuf_instance_id, int mmbuf_offset) {{
\tint mmbuf_index = ({is_shared} ? {EXTRAS_START} : 0) + mmbuf_instance_id * {words} + mmbuf_offset;
\tivec3 mmbuf_size = textureSize({texture}, 0);
\tif (mmbuf_size.x < {LEAST_EXTRAS_WIDTH}) {{
\t\treturn 0u;
\t}}
\tint mmbuf_row = mmbuf_index / mmbuf_size.x;
\tivec3 mmbuf_texel = ivec3(mmbuf_index % mmbuf_size.x, mmbuf_row % mmbuf_size.y, mmbuf_row / mmbuf_size.y);
\tuvec4 mmbuf_bytes = uvec4(round(texelFetch({texture}, mmbuf_texel, 0) * 255.0));
\treturn mmbuf_bytes.r | (mmbuf_bytes.g << 8u) | (mmbuf_bytes.b << 16u) | (mmbuf_bytes.a << 24u);
}}
"
    )
}

pub(super) fn accessors<T: MultiMeshInstance>() -> impl Iterator<Item = Accessor> {
    let mut offsets = 0..;
    T::__DESCRIPTION.fields.extras.into_iter().flatten().map(move |field| {
        let (scalar, decode) = match field.kind {
            LaneKind::Float => ("float", "uintBitsToFloat"),
            LaneKind::Unsigned => ("uint", ""),
            LaneKind::Signed => ("int", "int"),
            LaneKind::Bool => ("bool", "bool"),
        };
        let components = Vec::from_iter(offsets.by_ref().take(field.width).map(|offset| {
            let word = format!("{}(mmbuf_instance_id, {offset})", word_function::<T>());
            if decode.is_empty() { word } else { format!("{decode}({word})") }
        }));
        let output = type_name(scalar, field.width);
        let value = match components.as_slice() {
            [scalar] => scalar.clone(),
            _ => format!("{output}(\n\t\t{})", components.join(",\n\t\t")),
        };
        let parameter = "int mmbuf_instance_id";
        Accessor { field: field.name, suffix: "extra", output, parameter, value }
    })
}
