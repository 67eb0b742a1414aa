//! The generated shader code, compiled and run by Godot 4.

use mmbuf::{MultiMeshInstance, Rows2d, Rows3d, shader};
use serde_json::{Value, json};

use crate::project::Project;

const GREEN: &str = "00ff00";
const RED: &str = "ff0000";

fn hex<T: MultiMeshInstance>(items: &[T]) -> String {
    bytemuck::cast_slice::<_, u8>(&mmbuf::pack(items))
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// Its fields are keywords in Rust, in GLSL or in both.
#[derive(MultiMeshInstance)]
struct Unit {
    #[transform3d(position)]
    position: [f32; 3],
    #[custom(x)]
    float: f32,
    #[custom(y, cast)]
    r#in: u32,
    #[custom(z)]
    r#true: bool,
    #[custom(w)]
    __uniform: i8,
}

#[derive(MultiMeshInstance)]
struct Sprite(#[transform2d(position)] [f32; 2], #[custom(xy)] [u8; 2], #[custom(zw)] [bool; 2]);

/// `instance_index` is a keyword of the shading language.
#[derive(MultiMeshInstance)]
struct Instance {
    #[transform2d(position)]
    position: [f32; 2],
    #[custom(x)]
    index: u8,
    #[custom(yzw)]
    größe: [f32; 3],
}

/// A case that paints each instance green where `condition` holds, and otherwise red.
fn painted<T: MultiMeshInstance>(
    project: &Project,
    name: &str,
    items: &[T],
    condition: &str,
) -> Value {
    project.write(&format!("{name}.gdshaderinc"), shader::include::<T>());
    let spatial = T::LAYOUT.transform == mmbuf::TransformFormat::Transform3d;
    let (kind, output) = if spatial {
        ("spatial; render_mode unshaded", "ALBEDO")
    } else {
        ("canvas_item", "COLOR.rgb")
    };
    let shader = format!(
        "shader_type {kind};
        #include \"res://{name}.gdshaderinc\"
        #include \"res://{name}.gdshaderinc\"
        varying flat vec4 c;
        void vertex() {{ c = INSTANCE_CUSTOM; }}
        void fragment() {{ {output} = ({condition}) ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0); }}"
    );
    json!({ "spatial": spatial, "colors": false, "count": items.len(), "buffer": hex(items), "shader": shader })
}

fn accessors_draw(renderer: &str) {
    let project = Project::new(4);
    // The first of each meets the condition, and each of the others differs in one field.
    let units = [
        (0.25, 2047, true, -128),
        (0.5, 2047, true, -128),
        (0.25, 2046, true, -128),
        (0.25, 2047, false, -128),
        (0.25, 2047, true, -127),
    ];
    let units: Vec<Unit> = (0u8..)
        .zip(units)
        .map(|(x, (float, r#in, r#true, __uniform))| Unit {
            position: [x.into(), 0., 0.],
            float,
            r#in,
            r#true,
            __uniform,
        })
        .collect();
    let sprites = [
        Sprite([0., 0.], [255, 7], [false, true]),
        Sprite([1., 0.], [7, 255], [false, true]),
        Sprite([2., 0.], [255, 7], [true, true]),
    ];
    let instances = [3, 4].map(|index| Instance {
        position: [f32::from(index - 3), 0.],
        index,
        größe: [1., 2., 0.5],
    });
    let cases = json!([
        painted(
            &project,
            "unit",
            &units,
            "unit_float(c) == 0.25 && unit_in(c) == 2047 && unit_true(c) && unit_uniform(c) == -128"
        ),
        painted(
            &project,
            "sprite",
            &sprites,
            "sprite_1(c) == ivec2(255, 7) && sprite_2(c) == bvec2(false, true)"
        ),
        painted(
            &project,
            "instance",
            &instances,
            "instance_index_x(c) == 3 && instance_gruf6udfe(c) == vec3(1.0, 2.0, 0.5)"
        ),
    ]);
    let pixels = project.ask("draw.gd", &["--rendering-method", renderer], &cases);
    assert_eq!(pixels, json!([[GREEN, RED, RED, RED, RED], [GREEN, RED, RED], [GREEN, RED]]));
}

#[test]
fn accessors_draw_on_forward_plus() {
    accessors_draw("forward_plus");
}

#[test]
fn accessors_draw_on_mobile() {
    accessors_draw("mobile");
}

#[test]
fn accessors_draw_on_compatibility() {
    accessors_draw("gl_compatibility");
}

/// What the docs tell users to do about custom data with no color.
#[test]
fn a_white_color_mends_color_on_compatibility() {
    #[derive(MultiMeshInstance)]
    struct Bare(#[transform3d] Rows3d, #[custom] [f32; 4]);
    #[derive(MultiMeshInstance)]
    struct White(#[transform3d] Rows3d, #[custom] [f32; 4], #[color(a)] f32);

    let shader =
        "shader_type spatial; render_mode unshaded; void fragment() { ALBEDO = COLOR.rgb; }";
    let case = |colors: bool, buffer: String| json!({ "spatial": true, "colors": colors, "count": 1, "buffer": buffer, "shader": shader });
    let custom = [0.1, 0.2, 0.3, 0.4];
    let cases = json!([
        case(false, hex(&[Bare(Rows3d::IDENTITY, custom)])),
        case(true, hex(&[White(Rows3d::IDENTITY, custom, 1.)]))
    ]);
    let pixels =
        Project::new(4).ask("draw.gd", &["--rendering-method", "gl_compatibility"], &cases);
    assert_ne!(pixels[0][0], "ffffff", "the engine's fault is gone, so the docs can drop it");
    assert_eq!(pixels[1][0], "ffffff");
}

#[test]
fn compute_shaders_write_the_same_buffer() {
    const COUNT: u8 = 5;
    let (mut cases, mut expected) = (Vec::new(), Vec::new());
    macro_rules! case {
        ($transform:ident: $rows:ty = $value:expr, $arguments:expr; $($slot:ident $format:ident),*) => {{
            #[derive(MultiMeshInstance)]
            struct Buffer { #[$transform] r#struct: $rows, $(#[$slot($format)] $slot: [f32; 4],)* }

            let items: Vec<Buffer> = (0..COUNT).map(f32::from).map(|i| Buffer {
                r#struct: $value(i),
                $($slot: if stringify!($slot) == "color" { [0.125, 0.5, i / 4., 1.] } else { [i, -1., 0.75, 0.25] },)*
            }).collect();
            let (basis, origin) = $arguments;
            let setters: &[&str] = &[$(concat!("buffer_set_", stringify!($slot), "(records[id], ", stringify!($slot), ");")),*];
            let shader = format!(
                "#version 450\n{}
                layout(local_size_x = 1) in;
                layout(std430, set = 0, binding = 0) buffer Records {{ BufferRecord records[]; }};
                void main() {{
                    uint id = gl_GlobalInvocationID.x;
                    float i = float(id);
                    vec4 color = vec4(0.125, 0.5, i / 4.0, 1.0), custom = vec4(i, -1.0, 0.75, 0.25);
                    buffer_set_transform(records[id], {basis}, {origin} * float(id % 2));
                    if (id % 2 == 0) buffer_set_origin(records[id], {origin});
                    {}
                }}",
                shader::glsl::<Buffer>(),
                setters.concat(),
            );
            cases.push(json!({ "shader": shader, "count": COUNT, "bytes": items.len() * Buffer::STRIDE_BYTES }));
            expected.push(hex(&items));
        }};
    }
    macro_rules! layouts {
        ($([$($slots:tt)*])*) => {$(
            case!(transform3d: Rows3d = |i| Rows3d::from_axes([1., 2., 3.], [4., 5., 6.], [7., 8., i], [10., 11., 12. + i]),
                ("mat3(1, 2, 3, 4, 5, 6, 7, 8, i)", "vec3(10, 11, 12 + i)"); $($slots)*);
            case!(transform2d: Rows2d = |i| Rows2d::from_axes([1., 2.], [3., i], [5., 6. + i]),
                ("mat2(1, 2, 3, i)", "vec2(5, 6 + i)"); $($slots)*);
        )*};
    }
    layouts!([] [color f32] [custom f32] [color f32, custom f32] [color u8] [custom u8] [color u8, custom u8] [color u8, custom f32] [color f32, custom u8]);
    assert_eq!(Project::new(4).ask("compute.gd", &[], &json!(cases)), json!(expected));
}
