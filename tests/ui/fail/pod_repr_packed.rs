use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance, Clone, Copy)]
#[mmbuf(pod)]
#[repr(C)]
#[repr(packed)] // mistake
struct Boid {
    #[transform3d]
    transform: Rows3d,
}

fn upload(boids: &[Boid]) -> &[f32] {
    assert_eq!(Boid::STRIDE_BYTES, size_of::<Boid>());
    bytemuck::cast_slice(boids)
}

fn main() {}
