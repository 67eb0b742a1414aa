use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance)]
#[custom(x, name = health, from = self.health * 2.0)] // mistake
#[custom(z, name = seed, from = 1.0)]
struct Boid {
    #[transform3d]
    transform: Rows3d,
    #[custom(y)]
    health: f32,
    #[extra(name = seed)] // mistake
    id: u32,
}

const _: () = assert!(Boid::STRIDE >= 8 && size_of::<BoidPacked>() == Boid::STRIDE_BYTES);

fn upload(boids: &[Boid]) -> Vec<f32> {
    let packed: Vec<BoidPacked> = mmbuf::pack(boids);
    println!("{}", mmbuf::shader::include::<Boid>());
    bytemuck::cast_slice(&packed).to_vec()
}

fn main() {}
