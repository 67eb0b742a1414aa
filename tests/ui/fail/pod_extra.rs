use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance, Clone, Copy)]
#[mmbuf(pod)]
#[repr(C)]
struct Boid {
    #[transform3d]
    transform: Rows3d,
    #[extra] // mistake
    seed: u32,
}

fn main() {}
