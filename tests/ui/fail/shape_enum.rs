use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance)]
enum Boid {
    Alive(#[transform3d] Rows3d), // mistake
    Dead,
}

const _: () = assert!(Boid::STRIDE >= 8 && size_of::<BoidPacked>() == Boid::STRIDE_BYTES);

fn upload(boids: &[Boid]) -> Vec<f32> {
    let packed: Vec<BoidPacked> = mmbuf::pack(boids);
    println!("{:?}", packed[0].transform.origin());
    bytemuck::cast_slice(&packed).to_vec()
}

fn main() {}
