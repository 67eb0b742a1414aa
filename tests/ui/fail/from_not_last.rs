use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
#[transform3d(from = self.angle, yaw)] // mistake
#[custom(x, from = self.angle * 2.0, name = turn)] // mistake
struct Boid {
    angle: f32,
}

const _: () = assert!(Boid::STRIDE >= 8 && size_of::<BoidPacked>() == Boid::STRIDE_BYTES);

fn upload(boids: &[Boid]) -> Vec<f32> {
    let packed: Vec<BoidPacked> = mmbuf::pack(boids);
    println!("{}", mmbuf::shader::include::<Boid>());
    bytemuck::cast_slice(&packed).to_vec()
}

fn main() {}
