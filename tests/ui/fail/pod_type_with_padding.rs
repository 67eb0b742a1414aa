use glam::Affine3A;
use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance, Clone, Copy)]
#[mmbuf(pod)]
#[repr(C)]
struct Boid {
    #[transform3d]
    transform: Affine3A, // mistake
}

fn upload(boids: &[Boid]) -> &[f32] {
    assert_eq!(Boid::STRIDE_BYTES, size_of::<Boid>());
    bytemuck::cast_slice(boids)
}

fn main() {}
