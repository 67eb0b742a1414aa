use super::names::{Accessor, heading, prefix, snake_case};
use super::{custom, extras};
use crate::instance::MultiMeshInstance;

/// A `.gdshaderinc` with one accessor for each `#[custom]` and `#[extra]` value of `T`.
///
/// An accessor is named after the struct and the field, or the attribute's `name`. It takes
/// `INSTANCE_CUSTOM` for custom data, and `INSTANCE_ID` for an extra. Without extras, the text
/// also compiles in Godot 3.
///
/// ```
/// #[derive(mmbuf::MultiMeshInstance)]
/// struct Boid {
///     #[transform3d(position)] position: [f32; 3],
///     #[custom(x)] health: f32,
///     #[custom(y)] frame: u8,
///     #[extra] seed: u32,
/// }
///
/// let include = mmbuf::shader::include::<Boid>();
/// assert!(include.contains("float boid_health(vec4 "));
/// assert!(include.contains("int boid_frame(vec4 "));
/// assert!(include.contains("uint boid_seed(int "));
/// ```
pub fn include<T: MultiMeshInstance>() -> String {
    const {
        assert!(
            T::__DESCRIPTION.fields.custom.is_some(),
            "this record cannot know the types of its generic struct's custom data: pass the struct itself, as in `include::<Unit<f32>>()`"
        );
        assert!(
            T::__DESCRIPTION.fields.extras.is_some(),
            "a record leaves out its struct's extras: pass the struct itself, as in `include::<Unit>()`"
        );
    }
    // The whole text has no guard: Godot 3 has no preprocessor, and Godot 4 includes a file only once.
    let mut text = heading::<T>() + &extras::declarations::<T>();
    let mut names = vec![
        extras::EXTRAS_START.to_owned(),
        extras::extras_uniform::<T>(),
        extras::is_shared_uniform::<T>(),
        extras::word_function::<T>(),
    ];
    for accessor in custom::accessors::<T>().chain(extras::accessors::<T>()) {
        let Accessor { field, suffix, output, parameter, value } = accessor;
        let mut name = snake_case(&format!("{}_{field}", prefix::<T>()));
        // One field may have several accessors, and `_a` and `a` read the same here.
        while names.contains(&name) || KEYWORDS.split(' ').any(|keyword| keyword == name) {
            name = format!("{name}_{suffix}");
        }
        text += &format!("\n{output} {name}({parameter}) {{\n\treturn {value};\n}}\n");
        names.push(name);
    }
    text
}

/// The reserved words of Godot 3's and 4's shaders that a struct and a field could spell together.
const KEYWORDS: &str = "color_conversion_disabled filter_linear filter_linear_mipmap \
    filter_linear_mipmap_anisotropic filter_nearest filter_nearest_mipmap \
    filter_nearest_mipmap_anisotropic group_uniforms hint_albedo hint_aniso hint_anisotropy hint_black hint_black_albedo hint_color \
    hint_transparent hint_white hint_default_black \
    hint_default_transparent hint_default_white hint_depth_texture hint_enum hint_normal \
    hint_normal_roughness_texture hint_range hint_roughness_a hint_roughness_b hint_roughness_g \
    hint_roughness_gray hint_roughness_normal hint_roughness_r hint_screen_texture instance_index \
    render_mode repeat_disable repeat_enable shader_type source_color stencil_mode";
