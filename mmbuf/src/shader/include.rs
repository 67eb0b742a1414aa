use super::{guarded, prefix, snake_case};
use crate::convert::custom::LaneKind;
use crate::instance::{CustomField, MultiMeshInstance};
use crate::layout::Format;

/// A `.gdshaderinc` with one accessor for each custom field of `T`.
///
/// An accessor takes `INSTANCE_CUSTOM` and is named after the struct and the field, or the field's
/// index in a tuple struct. It returns `float`, `int` or `bool`, or a vector of them.
///
/// ```
/// #[derive(mmbuf::MultiMeshInstance)]
/// struct Boid {
///     #[transform3d(position)] position: [f32; 3],
///     #[custom(x)] health: f32,
///     #[custom(y)] frame: u8,
/// }
///
/// let include = mmbuf::shader::include::<Boid>();
/// assert!(include.contains("float boid_health(vec4 custom)"));
/// assert!(include.contains("int boid_frame(vec4 custom)"));
/// ```
pub fn include<T: MultiMeshInstance>() -> String {
    let mut names = Vec::new();
    let mut body = String::new();
    for (start, field) in T::__custom_fields().into_iter().enumerate() {
        let Some(field) = field else { continue };
        let lanes = &"xyzw"[start..start + field.width];
        let mut name = snake_case(&format!("{}_{}", prefix::<T>(), field.name));
        // One field may fill lanes twice, and `_a` and `a` read the same here.
        while names.contains(&name) || KEYWORDS.split(' ').any(|keyword| keyword == name) {
            name = format!("{name}_{lanes}");
        }
        let (output, value) = decode(field, T::LAYOUT.custom, &format!("custom.{lanes}"));
        body += &format!("\n{output} {name}(vec4 custom) {{\n\treturn {value};\n}}\n");
        names.push(name);
    }
    guarded::<T>("INCLUDE", &body)
}

/// The reserved words of Godot's shading language that a struct and a field could spell together.
const KEYWORDS: &str = "color_conversion_disabled filter_linear filter_linear_mipmap \
    filter_linear_mipmap_anisotropic filter_nearest filter_nearest_mipmap \
    filter_nearest_mipmap_anisotropic group_uniforms hint_anisotropy hint_default_black \
    hint_default_transparent hint_default_white hint_depth_texture hint_enum hint_normal \
    hint_normal_roughness_texture hint_range hint_roughness_a hint_roughness_b hint_roughness_g \
    hint_roughness_gray hint_roughness_normal hint_roughness_r hint_screen_texture instance_index \
    render_mode repeat_disable repeat_enable shader_type source_color stencil_mode";

/// The accessor's type, and the expression that gets it from the lanes as a shader sees them.
fn decode(field: CustomField, format: Option<Format>, lanes: &str) -> (String, String) {
    let of_width = |scalar: &str, vector: &str| match field.width {
        1 => scalar.to_owned(),
        width => format!("{vector}{width}"),
    };
    let integer = of_width("int", "ivec");
    // A byte reaches the shader divided by 255.
    match (field.kind, format) {
        (LaneKind::Float, _) => (of_width("float", "vec"), lanes.to_owned()),
        (LaneKind::Bool, _) => {
            let boolean = of_width("bool", "bvec");
            let value = format!("{boolean}(round({lanes}))");
            (boolean, value)
        }
        (LaneKind::Unsigned, Some(Format::U8)) => {
            (integer.clone(), format!("{integer}(round({lanes} * 255.0))"))
        }
        (LaneKind::Signed, Some(Format::U8)) => (
            integer.clone(),
            format!("{integer}(mod(round({lanes} * 255.0) + 128.0, 256.0) - 128.0)"),
        ),
        (LaneKind::Unsigned | LaneKind::Signed, _) => {
            (integer.clone(), format!("{integer}(round({lanes}))"))
        }
    }
}
