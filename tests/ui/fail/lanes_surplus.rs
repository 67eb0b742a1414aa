use glam::Vec3;
use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance)]
struct Boid {
    #[transform3d]
    transform: Rows3d,
    #[custom(xyz)]
    seed: Vec3,
    #[custom(w)]
    age: f32,
    #[custom(w)] // mistake
    health: f32,
}

const _: () = assert!(Boid::STRIDE >= 8 && size_of::<BoidPacked>() == Boid::STRIDE_BYTES);

fn upload(boids: &[Boid]) -> Vec<f32> {
    let packed: Vec<BoidPacked> = mmbuf::pack(boids);
    println!("{:?}", packed[0].transform.origin());
    bytemuck::cast_slice(&packed).to_vec()
}

fn main() {}
