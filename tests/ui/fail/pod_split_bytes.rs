use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance, Clone, Copy)]
#[mmbuf(pod)]
#[repr(C)]
struct Boid {
    #[transform3d]
    transform: Rows3d,
    #[color(u8, rgb)] // mistake
    tint: [u8; 3],
    #[color(u8, a)]
    alpha: u8,
}

fn upload(boids: &[Boid]) -> &[f32] {
    assert_eq!(Boid::STRIDE_BYTES, size_of::<Boid>());
    bytemuck::cast_slice(boids)
}

fn main() {}
