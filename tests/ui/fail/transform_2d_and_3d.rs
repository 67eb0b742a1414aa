use glam::Vec3;
use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
struct Boid {
    #[transform2d(scale)] // mistake
    scale: Vec3,
    #[transform3d(position)]
    position: Vec3,
    #[transform3d(yaw)]
    yaw: f32,
}

const _: () = assert!(Boid::STRIDE >= 8 && size_of::<BoidPacked>() == Boid::STRIDE_BYTES);

fn upload(boids: &[Boid]) -> Vec<f32> {
    let packed: Vec<BoidPacked> = mmbuf::pack(boids);
    println!("{:?}", packed[0].transform.origin());
    bytemuck::cast_slice(&packed).to_vec()
}

fn main() {}
