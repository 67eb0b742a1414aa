use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
#[transform3d(position, from = self.position?)] // mistake
#[custom(x, from = if self.position.is_none() { return 0.0 } else { 1.0 })] // mistake
struct Boid {
    position: Option<[f32; 3]>,
}

const _: () = assert!(Boid::STRIDE >= 8 && size_of::<BoidPacked>() == Boid::STRIDE_BYTES);

fn upload(boids: &[Boid]) -> Vec<f32> {
    let packed: Vec<BoidPacked> = mmbuf::pack(boids);
    println!("{}", mmbuf::shader::include::<Boid>());
    bytemuck::cast_slice(&packed).to_vec()
}

fn main() {}
