use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance, Clone, Copy)]
#[mmbuf(pod)]
#[repr(C)]
struct Boid<T> { // mistake
    #[transform3d]
    transform: T,
}

fn upload(boids: &[Boid<Rows3d>]) -> &[f32] {
    bytemuck::cast_slice(boids)
}

fn main() {}
