use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance, Clone, Copy)]
#[mmbuf(pod)]
#[repr(C)]
#[transform3d(from = self.transform)] // mistake
struct Boid {
    transform: Rows3d,
}

fn main() {}
