//! The macro never panics, whatever the attributes say.

use fastrand::Rng;

const ATTRIBUTES: [&str; 6] = ["transform3d", "transform2d", "color", "custom", "extra", "mmbuf"];
const ARGUMENTS: &str = "position rotation euler yaw direction basis up scale u8 f32 x yz xyzw rgb \
    a gb ba cast srgb_to_linear with=f with=f::<A,B> with pod pod flip_y godot=4 \
    godot=99999999999999999999 packed=Item packed=\"1\" crate=a::b crate= name=x name=type name=1 \
    from from=self.0 r#type é _ 1 'a = , () \"\"";
const EXPRESSIONS: &str = "self.0 self.0 1.0 f::<A,B>(self) |a,b|{return} self::X self.0? (self,) \
    self. self,x , \"self\" ()";

fn pick(rng: &mut Rng, words: &'static str) -> &'static str {
    rng.choice(Vec::from_iter(words.split(' '))).unwrap()
}

fn attribute(rng: &mut Rng, names: &[&str], from: bool) -> String {
    let mut list = Vec::from_iter((0..rng.usize(..3)).map(|_| pick(rng, ARGUMENTS).to_owned()));
    list.extend(from.then(|| format!("from={}", pick(rng, EXPRESSIONS))));
    format!("#[{}({})]", rng.choice(names).unwrap(), list.join(","))
}

#[test]
fn random_attributes_expand_to_code_or_to_errors() {
    let rng = &mut Rng::with_seed(11);
    let (mut accepted, mut with_from, mut with_extras) = (0, 0, 0);
    for _ in 0..20_000 {
        let options: String =
            (0..rng.usize(..2)).map(|_| attribute(rng, &["mmbuf"], false)).collect();
        let values: String =
            (0..rng.usize(..3)).map(|_| attribute(rng, &ATTRIBUTES, true)).collect();
        let fields: String = (0..rng.usize(..5))
            .map(|_| attribute(rng, &ATTRIBUTES, false) + ["", "T,"][rng.usize(..4).min(1)])
            .collect();
        let item = match rng.u8(..6) {
            0 => format!("enum Item {{ A({fields} T), B }}"),
            1 => "struct Item;".to_owned(),
            2 => format!("struct Item<T>({fields} T);"),
            _ => format!("struct Item({fields} T);"),
        };
        let source = format!("{options} {values} #[repr(C)] {item}");
        let expansion = super::derive(&syn::parse_str(&source).unwrap()).to_string();
        assert!(expansion.contains("MultiMeshInstance for Item"), "{source}");
        if !expansion.contains("compile_error") {
            accepted += 1;
            with_from += usize::from(expansion.contains("__mmbuf_from"));
            with_extras += usize::from(expansion.contains("__extras"));
        }
    }
    assert!(
        accepted > 100 && with_from > 50 && with_extras > 10,
        "too few were valid: {accepted}, {with_from} with `from` and {with_extras} with extras"
    );
}
