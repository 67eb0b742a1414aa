use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
#[transform3d(position, from = [0.0; 3])]
#[custom(xy, from = [0.0; 2])]
struct Boid {
    #[transform3d(position)] // mistake
    position: [f32; 3],
    #[custom(y)] // mistake
    health: f32,
}

const _: () = assert!(Boid::STRIDE >= 8 && size_of::<BoidPacked>() == Boid::STRIDE_BYTES);

fn upload(boids: &[Boid]) -> Vec<f32> {
    let packed: Vec<BoidPacked> = mmbuf::pack(boids);
    println!("{}", mmbuf::shader::include::<Boid>());
    bytemuck::cast_slice(&packed).to_vec()
}

fn main() {}
