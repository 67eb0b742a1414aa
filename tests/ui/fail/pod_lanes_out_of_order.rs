use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance, Clone, Copy)]
#[mmbuf(pod)]
#[repr(C)]
struct Boid {
    #[transform3d]
    transform: Rows3d,
    #[custom(zw)] // mistake
    size: [f32; 2],
    #[custom(xy)]
    uv: [f32; 2],
}

fn upload(boids: &[Boid]) -> &[f32] {
    assert_eq!(Boid::STRIDE_BYTES, size_of::<Boid>());
    bytemuck::cast_slice(boids)
}

fn main() {}
