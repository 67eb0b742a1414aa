use mmbuf::MultiMeshInstance;

#[derive(Clone, Copy)]
struct Rows3d([char; 12]);

#[derive(MultiMeshInstance, Clone, Copy)]
#[mmbuf(pod)]
#[repr(C)]
struct Boid {
    #[transform3d]
    transform: Rows3d, // mistake
}

fn upload(boids: &[Boid]) -> &[f32] {
    assert_eq!(Boid::STRIDE_BYTES, size_of::<Boid>());
    bytemuck::cast_slice(boids)
}

fn main() {}
