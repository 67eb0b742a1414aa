//! Reading the custom data.

use super::names::{Accessor, type_name};
use crate::convert::custom::LaneKind;
use crate::description::Field;
use crate::instance::MultiMeshInstance;
use crate::layout::Format;

pub(super) fn accessors<T: MultiMeshInstance>() -> impl Iterator<Item = Accessor> {
    let fields = T::__DESCRIPTION.fields.custom.into_iter().flatten().enumerate();
    fields.filter_map(|(start, custom)| Some(accessor(custom?.field, start, T::LAYOUT.custom)))
}

fn accessor(field: Field, start: usize, format: Option<Format>) -> Accessor {
    let scalar = match field.kind {
        LaneKind::Float => "float",
        LaneKind::Unsigned | LaneKind::Signed => "int",
        LaneKind::Bool => "bool",
    };
    let output = type_name(scalar, field.width);
    let suffix = &"xyzw"[start..start + field.width];
    let lanes = format!("mmbuf_custom.{suffix}");
    // A byte reaches the shader divided by 255.
    let value = match (field.kind, format) {
        (LaneKind::Float, _) => lanes,
        (LaneKind::Unsigned, Some(Format::U8)) => format!("{output}(round({lanes} * 255.0))"),
        (LaneKind::Signed, Some(Format::U8)) => {
            format!("{output}(mod(round({lanes} * 255.0) + 128.0, 256.0) - 128.0)")
        }
        _ => format!("{output}(round({lanes}))"),
    };
    Accessor { field: field.name, suffix, output, parameter: "vec4 mmbuf_custom", value }
}
