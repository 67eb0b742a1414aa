use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
#[transform3d(position, from = self.target.map(|x| [x; 3]))] // mistake
#[color(from = self.target)] // mistake
#[custom(x, from = self.frame + 1)] // mistake
#[extra(name = frame, from = self.frame)] // mistake
struct Boid {
    target: Option<f32>,
    frame: u64,
}

const _: () = assert!(Boid::STRIDE >= 8 && size_of::<BoidPacked>() == Boid::STRIDE_BYTES);

fn upload(boids: &[Boid]) -> Vec<f32> {
    let packed: Vec<BoidPacked> = mmbuf::pack(boids);
    println!("{}", mmbuf::shader::include::<Boid>());
    bytemuck::cast_slice(&packed).to_vec()
}

fn main() {}
