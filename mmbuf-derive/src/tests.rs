//! The macro never panics, whatever the attributes say.

use fastrand::Rng;

const ATTRIBUTES: [&str; 5] = ["transform3d", "transform2d", "color", "custom", "mmbuf"];
const ARGUMENTS: &str = "position rotation euler yaw direction scale u8 f32 x yz xyzw rgb a cast \
    srgb_to_linear with=f with=f::<A,B> with pod pod flip_y godot=4 godot=99999999999999999999 \
    packed=Item packed=\"1\" crate=a::b crate= r#type é _ 1 'a = , () \"\"";

fn attribute(rng: &mut Rng, names: &[&str]) -> String {
    let arguments: Vec<&str> = ARGUMENTS.split(' ').collect();
    let list: Vec<&str> =
        (0..rng.usize(..3)).map(|_| arguments[rng.usize(..arguments.len())]).collect();
    format!("#[{}({})]", names[rng.usize(..names.len())], list.join(","))
}

#[test]
fn random_attributes_expand_to_code_or_to_errors() {
    let rng = &mut Rng::with_seed(11);
    let mut accepted = 0;
    for _ in 0..5000 {
        let options: String = (0..rng.usize(..2)).map(|_| attribute(rng, &["mmbuf"])).collect();
        let fields: String = (0..rng.usize(..6))
            .map(|_| attribute(rng, &ATTRIBUTES) + ["", "T,"][rng.usize(..4).min(1)])
            .collect();
        let source = format!("{options} #[repr(C)] struct Item({fields} T);");
        let expansion = super::derive(&syn::parse_str(&source).unwrap()).to_string();
        assert!(expansion.contains("MultiMeshInstance for Item"), "{source}");
        accepted += usize::from(!expansion.contains("compile_error"));
    }
    assert!(accepted > 50, "only {accepted} were valid");
}
