use glam::{Vec3, Vec4};
use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
struct Boid {
    #[transform3d = "position"] // mistake
    position: Vec3,
    #[color("u8")] // mistake
    tint: Vec4,
    #[custom(f32 x)] // mistake
    health: f32,
    #[custom(y, cast = true)] // mistake
    frame: u32,
    #[custom(z, z)] // mistake
    age: f32,
    #[custom(,)] // mistake
    rest: f32,
}

const _: () = assert!(Boid::STRIDE >= 8 && size_of::<BoidPacked>() == Boid::STRIDE_BYTES);

fn upload(boids: &[Boid]) -> Vec<f32> {
    let packed: Vec<BoidPacked> = mmbuf::pack(boids);
    println!("{:?}", packed[0].transform.origin());
    bytemuck::cast_slice(&packed).to_vec()
}

fn main() {}
