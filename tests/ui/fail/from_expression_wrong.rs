use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
#[transform3d(position, from = self.positon)] // mistake
#[custom(x, from = if self.level { self.health } else { 0.0 })] // mistake
#[custom(y, from = self.name.unwrap().is_empty())] // mistake
#[extra(name = seed, from = missing(self))] // mistake
struct Boid {
    position: [f32; 3],
    health: f32,
    level: u8,
    name: Option<String>,
}

const _: () = assert!(Boid::STRIDE >= 8 && size_of::<BoidPacked>() == Boid::STRIDE_BYTES);

fn upload(boids: &[Boid]) -> Vec<f32> {
    let packed: Vec<BoidPacked> = mmbuf::pack(boids);
    println!("{}", mmbuf::shader::include::<Boid>());
    bytemuck::cast_slice(&packed).to_vec()
}

fn main() {}
