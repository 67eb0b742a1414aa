use mmbuf::MultiMeshInstance;

struct Name(String);

fn length(name: Name) -> f32 {
    name.0.len() as f32
}

#[derive(MultiMeshInstance)]
struct Sign(
    #[transform2d(position)] [f32; 2],
    #[custom(x, with = length)] Name, // mistake
);

fn main() {}
