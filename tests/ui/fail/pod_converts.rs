use mmbuf::{MultiMeshInstance, Rows2d};

#[derive(MultiMeshInstance, Clone, Copy)]
#[mmbuf(pod)]
#[repr(C)]
#[mmbuf(flip_y)] // mistake
struct Boid {
    #[transform2d(with = Clone::clone)] // mistake
    transform: Rows2d,
    #[color(srgb_to_linear)] // mistake
    tint: [f32; 4],
    #[custom(x, cast)] // mistake
    frame: u32,
    #[custom(yzw, with = Clone::clone)] // mistake
    seed: [f32; 3],
}

fn upload(boids: &[Boid]) -> &[f32] {
    assert_eq!(Boid::STRIDE_BYTES, size_of::<Boid>());
    bytemuck::cast_slice(boids)
}

fn main() {}
