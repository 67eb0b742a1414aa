use glam::{Quat, Vec2, Vec4};
use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
#[mmbuf(flip_y)] // mistake
struct Boid {
    #[transform3d(position)]
    position: Vec2, // mistake
    #[transform3d(rotate)] // mistake
    rotation: Quat,
    #[color(f16)] // mistake
    tint: Vec4,
    #[custom(x)]
    frame: u32, // mistake
    #[custom(xy)] // mistake
    uv: Vec2,
}

const _: () = assert!(Boid::STRIDE >= 8 && size_of::<BoidPacked>() == Boid::STRIDE_BYTES);

fn upload(boids: &[Boid]) -> Vec<f32> {
    let packed: Vec<BoidPacked> = mmbuf::pack(boids);
    println!("{:?}", packed[0].transform.origin());
    bytemuck::cast_slice(&packed).to_vec()
}

fn main() {}
