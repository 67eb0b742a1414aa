//! The text of the generated code. The engine tests compile and run it.

use mmbuf::{MultiMeshInstance, Rows2d, shader};

fn functions(source: &str) -> Vec<&str> {
    source.lines().filter_map(|line| line.strip_suffix("(vec4 mmbuf_custom) {")).collect()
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
    assert!(include.contains("return int(round(mmbuf_custom.z));"));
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
    assert!(include.contains("ivec2(round(mmbuf_custom.xy * 255.0))"));
    assert!(include.contains("int(mod(round(mmbuf_custom.z * 255.0) + 128.0, 256.0) - 128.0)"));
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

#[test]
fn name_or_the_lanes_name_an_accessor_and_extras_are_typed() {
    #[derive(MultiMeshInstance)]
    #[transform2d(scale, from = 1)]
    #[custom(x, name = health, from = self.tick > 0)]
    #[custom(yz, from = [self.level; 2])]
    #[extra(name = type, from = -1_i8)]
    #[extra(from = [0.5; 3])]
    struct Unit {
        #[custom(w)]
        #[extra]
        level: u8,
        #[extra(name = born)]
        tick: u32,
    }

    let include = shader::include::<Unit>();
    assert_eq!(functions(&include), ["bool unit_health", "ivec2 unit_yz", "int unit_level"]);
    let extras = include.lines().filter_map(|line| line.strip_suffix("(int mmbuf_instance_id) {"));
    assert_eq!(
        Vec::from_iter(extras),
        ["int unit_type", "vec3 unit_extra_1", "uint unit_level_extra", "uint unit_born"]
    );
    assert_eq!(shader::include::<&Unit>(), include);
}

#[test]
fn a_generic_record_knows_the_fields_that_no_parameter_decides() {
    use mmbuf::convert::{CastToCustom, ToCustom, ToVector};

    #[derive(MultiMeshInstance)]
    struct Known<P: ToVector<2>, I: CastToCustom<1>>(
        #[transform2d(position)] P,
        #[custom(xy)] [bool; 2],
        #[custom(z, cast)] I,
    );
    #[derive(MultiMeshInstance)]
    struct Unknown<C: ToCustom<1>>(#[transform2d] Rows2d, #[custom(x)] C);

    let include = shader::include::<KnownPacked>();
    assert_eq!(functions(&include), ["bvec2 known_1", "int known_2"]);
    assert_eq!(shader::include::<Known<[f32; 2], u32>>(), include);
    let described = [KnownPacked::__DESCRIPTION, UnknownPacked::__DESCRIPTION];
    assert_eq!(described.map(|it| it.fields.custom.is_some()), [true, false]);
    assert_eq!(functions(&shader::include::<Unknown<u8>>()), ["int unknown_1"]);
}

#[test]
#[cfg(not(target_family = "wasm"))]
fn an_include_is_written_only_when_it_differs() {
    use std::fs;

    #[derive(MultiMeshInstance)]
    struct Fish(#[transform2d] Rows2d, #[custom(x)] f32);

    let folder = tempfile::tempdir().unwrap();
    let (path, include) = (folder.path().join("fish.gdshaderinc"), shader::include::<Fish>());
    let write = || shader::write_include::<Fish>(&path).unwrap();
    assert_eq!([write(), write()], [true, false]);
    fs::write(&path, include.replace('\n', "\r\n")).unwrap();
    assert!(!write());
    fs::write(&path, include.replace("float", "int")).unwrap();
    assert!(write());
    assert_eq!(fs::read_to_string(&path).unwrap(), include);
    assert!(shader::write_include::<Fish>(folder.path().join("missing/fish.gdshaderinc")).is_err());
}
