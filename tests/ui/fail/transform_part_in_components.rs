use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
struct Bullet {
    #[transform2d(position)]
    x: f32,
    #[transform2d(position)] // mistake
    y: f32,
}

fn main() {}
