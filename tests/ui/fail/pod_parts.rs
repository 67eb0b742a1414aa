use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance, Clone, Copy)]
#[mmbuf(pod)]
#[repr(C)]
struct Boid {
    #[transform3d(position)] // mistake
    position: [f32; 3],
    #[transform3d(scale)]
    scale: f32,
}

fn upload(boids: &[Boid]) -> &[f32] {
    assert_eq!(Boid::STRIDE_BYTES, size_of::<Boid>());
    bytemuck::cast_slice(boids)
}

fn main() {}
