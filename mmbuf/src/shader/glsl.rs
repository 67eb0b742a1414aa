use super::names::{heading, prefix};
use crate::instance::MultiMeshInstance;
use crate::layout::{Format, TransformFormat};

/// GLSL for a compute shader that writes the buffer of `T`: its std430 record, and setters.
///
/// For a struct `Boid`, the record is `BoidRecord`. Each setter takes one as `inout`:
///
/// | Setter | Other arguments |
/// |---|---|
/// | `boid_set_transform` | 3D: `mat3 basis, vec3 origin`. 2D: `mat2 basis, vec2 origin` |
/// | `boid_set_origin` | `vec3 origin` or `vec2 origin` |
/// | `boid_set_color`, `boid_set_custom` | `vec4 value` |
///
/// The setters store what they are given: `flip_y` and `srgb_to_linear` are not applied. std430
/// would pad a `vec4` beside a `u8` format, so such a layout is written with float arrays instead.
///
/// ```
/// # #[derive(mmbuf::MultiMeshInstance)]
/// # struct Boid(#[transform3d(position)] [f32; 3]);
/// let source = format!(
///     "#version 450
///     {}
///     layout(local_size_x = 1) in;
///     layout(std430, binding = 0) buffer Boids {{ BoidRecord boids[]; }};
///     void main() {{
///         uint i = gl_GlobalInvocationID.x;
///         boid_set_transform(boids[i], mat3(1.0), vec3(i, 0.0, 0.0));
///     }}",
///     mmbuf::shader::glsl::<Boid>(),
/// );
/// assert!(source.contains("struct BoidRecord"));
/// ```
pub fn glsl<T: MultiMeshInstance>() -> String {
    let prefix = prefix::<T>();
    let record =
        prefix.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect::<String>()
            + "Record";
    let aligned = T::LAYOUT.fits_godot4();
    let four_floats =
        |name: &str| if aligned { format!("vec4 {name}") } else { format!("float {name}[4]") };
    let assign = |member: &str, [x, y, z, w]: [&str; 4]| {
        let constructor = if aligned { "vec4" } else { "float[4]" };
        format!("record.{member} = {constructor}({x}, {y}, {z}, {w});")
    };
    let setter = |name: &str, arguments: &str, lines: &[String]| {
        format!(
            "\nvoid {prefix}_set_{name}(inout {record} record, {arguments}) {{\n\t{}\n}}\n",
            lines.join("\n\t")
        )
    };

    let size = match T::LAYOUT.transform {
        TransformFormat::Transform2d => 2,
        TransformFormat::Transform3d => 3,
    };
    let mut members = Vec::new();
    let mut set_rows = Vec::new();
    let mut set_origin = Vec::new();
    for row in 0..size {
        let [x, y, z] = [0, 1, 2].map(|axis| {
            if axis < size { format!("basis[{axis}][{row}]") } else { "0.0".to_owned() }
        });
        members.push(four_floats(&format!("row{row}")));
        set_rows.push(assign(&format!("row{row}"), [&x, &y, &z, &format!("origin[{row}]")]));
        set_origin.push(format!("record.row{row}[3] = origin[{row}];"));
    }
    let mut setters = setter("transform", &format!("mat{size} basis, vec{size} origin"), &set_rows);
    setters += &setter("origin", &format!("vec{size} origin"), &set_origin);

    for (name, format) in [("color", T::LAYOUT.color), ("custom", T::LAYOUT.custom)] {
        let (member, line) = match format {
            Some(Format::F32) => {
                (four_floats(name), assign(name, ["value.x", "value.y", "value.z", "value.w"]))
            }
            // Truncated, as the engine's own setter does it.
            Some(Format::U8) => (
                format!("uint {name}"),
                format!("record.{name} = packUnorm4x8(floor(value * 255.0) / 255.0);"),
            ),
            None => continue,
        };
        members.push(member);
        setters += &setter(name, "vec4 value", &[line]);
    }
    let members = members.join(";\n\t");
    let guard = format!("MMBUF_{}_GLSL", prefix.to_uppercase());
    format!(
        "{}#ifndef {guard}\n#define {guard}\n\nstruct {record} {{\n\t{members};\n}};\n{setters}\n#endif\n",
        heading::<T>()
    )
}
