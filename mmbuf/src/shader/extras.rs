//! Reading the texture of extras.
//!
//! It is RGBA8, with one little-endian word in each texel. The words of one instance follow those
//! of the one before, and wrap from row to row.

use super::{Accessor, prefix, type_name};
use crate::convert::custom::LaneKind;
use crate::instance::{MultiMeshInstance, extra_words};

/// The name of the texture's uniform.
pub(crate) fn extras_uniform<T: MultiMeshInstance>() -> String {
    format!("mmbuf_{}_extras", prefix::<T>())
}

/// The name of the function that reads one word.
pub(super) fn word_function<T: MultiMeshInstance>() -> String {
    format!("mmbuf_{}_word", prefix::<T>())
}

/// The uniform and the function that reads it, if `T` has extras.
pub(super) fn declarations<T: MultiMeshInstance>() -> String {
    if extra_words::<T>() == 0 {
        return String::new();
    }
    let (texture, function, words) =
        (extras_uniform::<T>(), word_function::<T>(), extra_words::<T>());
    format!(
        "
uniform highp sampler2D {texture} : hint_default_transparent, filter_nearest;

uint {function}(int mmbuf_instance_id, int mmbuf_offset) {{
\tint mmbuf_index = mmbuf_instance_id * {words} + mmbuf_offset;
\tint mmbuf_width = textureSize({texture}, 0).x;
\tivec2 mmbuf_texel = ivec2(mmbuf_index % mmbuf_width, mmbuf_index / mmbuf_width);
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
