use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance)]
#[mmbuf(crate = nowhere)] // mistake
struct Boid {
    #[transform3d]
    transform: Rows3d,
    #[custom(x)]
    health: f32,
}

fn main() {}
