//! The generated shader code, compiled and run by the engines.

use mmbuf::{Format, MultiMeshInstance, Rows2d, Rows3d, TransformFormat, shader};
use serde_json::{Value, json};

use crate::project::Project;

const GREEN: &str = "00ff00";
const RED: &str = "ff0000";

/// Global names that a shader may well have, and that generated parameters and locals must avoid.
const GLOBALS: &str = "uniform vec4 custom; uniform int instance_id; const int index = 0;
    uniform float width; uniform float offset; uniform float bytes; uniform float texel;";

fn hex<T: MultiMeshInstance>(items: &[T]) -> String {
    to_hex(bytemuck::cast_slice(&mmbuf::pack(items)))
}

fn to_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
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

/// A case whose shader has `include`, and paints each instance green where `condition` holds and
/// otherwise red. In `condition`, `c` is the custom data.
fn case<T: MultiMeshInstance>(include: &str, items: &[T], condition: &str) -> Value {
    let spatial = T::LAYOUT.transform == TransformFormat::Transform3d;
    let (kind, output) = if spatial {
        ("spatial; render_mode unshaded", "ALBEDO")
    } else {
        ("canvas_item", "COLOR.rgb")
    };
    let shader = format!(
        "shader_type {kind};
        {GLOBALS}
        varying vec3 verdict;
        {include}
        void vertex() {{
            vec4 c = INSTANCE_CUSTOM;
            verdict = ({condition}) ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0);
        }}
        void fragment() {{ {output} = verdict; }}"
    );
    json!({
        "spatial": spatial, "colors": false, "custom": T::LAYOUT.custom.is_some(),
        "count": items.len(), "buffer": hex(items), "shader": shader,
    })
}

/// A `case` that includes a file, twice.
fn painted<T: MultiMeshInstance>(
    project: &Project,
    name: &str,
    items: &[T],
    condition: &str,
) -> Value {
    shader::write_include::<T>(project.path(&format!("{name}.gdshaderinc"))).unwrap();
    case(&format!("#include \"res://{name}.gdshaderinc\"\n").repeat(2), items, condition)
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

/// The extremes, NaNs and denormals as floats, and bytes that sRGB or premultiplying would change.
const AWKWARD_WORDS: [u32; 10] = [
    u32::MAX,
    0,
    1,
    0x8000_0000,
    0x7f80_0001,
    0xffc1_2345,
    0x807f_ffff,
    0x7f80_0000,
    0x00fe_8040,
    0x3dcc_cccd,
];

/// An instance for each word, and one more that differs from what is expected in one bit.
fn extras_case<T: MultiMeshInstance>(
    project: &Project,
    name: &str,
    item: fn(f32, u32) -> T,
) -> Value {
    let given = AWKWARD_WORDS.into_iter().chain([1 << 30]);
    let items = Vec::from_iter((0u8..).zip(given).map(|(x, word)| item(x.into(), word)));
    let expected = (0..).zip(AWKWARD_WORDS).map(|(id, word)| format!("id == {id} ? {word}u : "));
    // A second struct's include shares the instance uniform.
    #[derive(MultiMeshInstance)]
    struct Other(#[transform2d] Rows2d, #[extra] u8);
    let include = shader::include::<T>() + &shader::include::<Other>();
    let source = format!(
        "{include}
        bool is_right(int id) {{
            uint w = {}0u;
            return {name}_unsigned(id) == w && {name}_signed(id) == int(w)
                && floatBitsToUint({name}_float(id)) == w
                && {name}_odd(id) == ((w & 1u) == 1u)
                && {name}_small(id) == ivec2(int(w) >> 16, int(w) >> 24)
                && {name}_words(id) == uvec4(w, ~w, 7u, w >> 1u)
                && {name}_floats(id) == vec3(0.1, -1e30, float(id))
                && {name}_bools(id) == bvec2(false, w != 0u);
        }}",
        String::from_iter(expected)
    );
    project.write(&format!("{name}.gdshaderinc"), source);

    // Instances straddle the rows and the layers of a texture of this size.
    let (width, height) = (9, 4);
    let mut words = vec![
        0;
        (items.len() * T::__DESCRIPTION.fields.extra_words())
            .next_multiple_of(width * height)
    ];
    for (item, words) in items.iter().zip(words.chunks_mut(T::__DESCRIPTION.fields.extra_words())) {
        item.__extras(words);
    }
    let bytes = Vec::from_iter(words.into_iter().flat_map(u32::to_le_bytes));
    let include = format!("#include \"res://{name}.gdshaderinc\"");
    let mut case = case(&include, &items, "is_right(INSTANCE_ID)");
    case["extras"] = json!({ "uniform": format!("mmbuf_{name}_extras"), "width": width, "height": height, "bytes": to_hex(&bytes) });
    case
}

fn extras_are_exact(renderer: &str) {
    macro_rules! carrier {
        ($name:ident, $transform:ident, $position:expr) => {
            #[derive(MultiMeshInstance)]
            #[$transform(position, from = $position)]
            #[extra(name = signed, from = self.1 as i32)]
            #[extra(name = float, from = f32::from_bits(self.1))]
            #[extra(name = odd, from = self.1 % 2 == 1)]
            #[extra(name = small, from = [(self.1 >> 16) as i16, ((self.1 >> 24) as i8).into()])]
            #[extra(name = words, from = glam::uvec4(self.1, !self.1, 7, self.1 >> 1))]
            #[extra(name = floats, from = glam::vec3(0.1, -1e30, self.0))]
            #[extra(name = bools, from = [false, self.1 != 0])]
            struct $name(f32, #[extra(name = unsigned)] u32);
        };
    }
    carrier!(Solid, transform3d, [self.0, 0., 0.]);
    carrier!(Flat, transform2d, [self.0, 0.]);

    let project = Project::new(4);
    let unbound =
        case(&shader::include::<Solid>(), &[Solid(0., 7)], "solid_unsigned(INSTANCE_ID) == 0u");
    let cases = json!([
        extras_case(&project, "solid", Solid),
        extras_case(&project, "flat", Flat),
        unbound
    ]);
    let pixels = project.ask("draw.gd", &["--rendering-method", renderer], &cases);
    let expected = [[GREEN; AWKWARD_WORDS.len()].as_slice(), &[RED]].concat();
    assert_eq!(pixels, json!([expected, expected, [GREEN]]));
}

#[test]
fn extras_are_exact_on_forward_plus() {
    extras_are_exact("forward_plus");
}

#[test]
fn extras_are_exact_on_mobile() {
    extras_are_exact("mobile");
}

#[test]
fn extras_are_exact_on_compatibility() {
    extras_are_exact("gl_compatibility");
}

fn accessors_draw_in_godot_3(driver: &str) {
    fn pasted<T: MultiMeshInstance>(items: &[T], condition: &str) -> Value {
        let mut case = case(&shader::include::<T>(), items, condition);
        case["bytes"] = json!(T::LAYOUT.custom == Some(Format::U8));
        case
    }
    let mut cases = Vec::new();
    macro_rules! cases {
        ($($transform:ident $size:literal $format:ident),*) => {$({
            #[derive(MultiMeshInstance)]
            #[$transform(position, from = std::array::from_fn::<f32, $size, _>(|axis| [self.0, 0., 0.][axis]))]
            struct Hint(f32, #[custom($format, x, name = color)] u8, #[custom($format, y)] i8,
                #[custom($format, z)] bool, #[custom($format, w)] f32);

            #[derive(MultiMeshInstance)]
            #[$transform(scale, from = 1)]
            #[custom($format, xy, from = [-128_i8, 127])]
            #[custom($format, zw, from = [true, false])]
            struct Pair;

            let hints = [Hint(0., 201, -3, true, 0.2), Hint(1., 200, -3, true, 0.2), Hint(2., 201, -4, true, 0.2)];
            cases.push(pasted(&hints, "hint_color_x(c) == 201 && hint_2(c) == -3 && hint_3(c) && abs(hint_4(c) - 0.2) < 0.001"));
            cases.push(pasted(&[Pair], "pair_xy(c) == ivec2(-128, 127) && pair_zw(c) == bvec2(true, false)"));
        })*};
    }
    cases!(transform3d 3 f32, transform3d 3 u8, transform2d 2 f32, transform2d 2 u8);
    let pixels = Project::new(3).ask("draw3.gd", &["--video-driver", driver], &json!(cases));
    assert_eq!(pixels, json!([[GREEN, RED, RED].as_slice(), &[GREEN]].repeat(4)));
}

#[test]
fn accessors_draw_on_gles3_in_godot_3() {
    accessors_draw_in_godot_3("GLES3");
}

#[test]
fn accessors_draw_on_gles2_in_godot_3() {
    accessors_draw_in_godot_3("GLES2");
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
        ($transform:ident: $rows:ty = $value:expr, $arguments:expr; $($part:ident $format:ident),*) => {{
            #[derive(MultiMeshInstance)]
            struct Buffer { #[$transform] r#struct: $rows, $(#[$part($format)] $part: [f32; 4],)* }

            let items: Vec<Buffer> = (0..COUNT).map(f32::from).map(|i| Buffer {
                r#struct: $value(i),
                $($part: if stringify!($part) == "color" { [0.125, 0.5, i / 4., 1.] } else { [i, -1., 0.75, 0.25] },)*
            }).collect();
            let (basis, origin) = $arguments;
            let setters: &[&str] = &[$(concat!("buffer_set_", stringify!($part), "(records[id], ", stringify!($part), ");")),*];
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
        ($([$($parts:tt)*])*) => {$(
            case!(transform3d: Rows3d = |i| Rows3d::from_axes([1., 2., 3.], [4., 5., 6.], [7., 8., i], [10., 11., 12. + i]),
                ("mat3(1, 2, 3, 4, 5, 6, 7, 8, i)", "vec3(10, 11, 12 + i)"); $($parts)*);
            case!(transform2d: Rows2d = |i| Rows2d::from_axes([1., 2.], [3., i], [5., 6. + i]),
                ("mat2(1, 2, 3, i)", "vec2(5, 6 + i)"); $($parts)*);
        )*};
    }
    layouts!([] [color f32] [custom f32] [color f32, custom f32] [color u8] [custom u8] [color u8, custom u8] [color u8, custom f32] [color f32, custom u8]);
    assert_eq!(Project::new(4).ask("compute.gd", &[], &json!(cases)), json!(expected));
}
