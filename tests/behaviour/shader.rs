//! The text of the generated code. The engine tests compile and run it.

use mmbuf::{MultiMeshInstance, Rows2d, shader};

fn functions(source: &str) -> Vec<&str> {
    source.lines().filter_map(|line| line.strip_suffix("(vec4 custom) {")).collect()
}

#[test]
fn accessors_are_typed_and_named_after_their_fields() {
    #[derive(MultiMeshInstance)]
    struct HTTPFishTank<'a> {
        #[transform2d]
        rows: &'a Rows2d,
        #[custom(w, with = Option::is_some)]
        r#type: Option<u8>,
        #[custom(x)]
        #[custom(y)]
        health: f64,
        #[custom(z, cast)]
        _frame: u64,
    }
    let include = shader::include::<HTTPFishTank<'_>>();
    assert_eq!(
        functions(&include),
        [
            "float http_fish_tank_health",
            "float http_fish_tank_health_y",
            "int http_fish_tank_frame",
            "bool http_fish_tank_type"
        ]
    );
    assert!(include.contains("return int(round(custom.z));"));
    assert_eq!(shader::include::<HTTPFishTankPacked>(), include);
    assert_eq!(shader::include::<&HTTPFishTank<'_>>(), include);
}

#[test]
fn bytes_are_scaled_back_to_their_numbers() {
    #[derive(MultiMeshInstance)]
    struct Gl(
        #[transform2d] Rows2d,
        #[custom(u8, xy)] [u8; 2],
        #[custom(u8, z)] i8,
        #[custom(u8, w)] f32,
    );

    let include = shader::include::<Gl>();
    assert_eq!(functions(&include), ["ivec2 mm_gl_1", "int mm_gl_2", "float mm_gl_3"]);
    assert!(include.contains("ivec2(round(custom.xy * 255.0))"));
    assert!(include.contains("int(mod(round(custom.z * 255.0) + 128.0, 256.0) - 128.0)"));
}

#[test]
fn pod_structs_have_accessors_too() {
    #[derive(MultiMeshInstance, Clone, Copy)]
    #[mmbuf(pod)]
    #[repr(C)]
    struct Spark(#[transform2d] Rows2d, #[custom] [f32; 4]);

    assert_eq!(functions(&shader::include::<Spark>()), ["vec4 spark_1"]);
    assert!(
        shader::glsl::<Spark>()
            .contains("struct SparkRecord {\n\tvec4 row0;\n\tvec4 row1;\n\tvec4 custom;\n};")
    );
}
