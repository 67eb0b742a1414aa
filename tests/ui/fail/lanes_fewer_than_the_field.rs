use glam::{Vec3, Vec4};
use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance)]
struct Boid {
    #[transform3d]
    transform: Rows3d,
    #[custom(xy)]
    seed: Vec3, // mistake
    #[color(rg)]
    tint: Vec4, // mistake
}

const _: () = assert!(Boid::STRIDE >= 8 && size_of::<BoidPacked>() == Boid::STRIDE_BYTES);

fn upload(boids: &[Boid]) -> Vec<f32> {
    let packed: Vec<BoidPacked> = mmbuf::pack(boids);
    println!("{:?}", packed[0].transform.origin());
    bytemuck::cast_slice(&packed).to_vec()
}

fn main() {}
