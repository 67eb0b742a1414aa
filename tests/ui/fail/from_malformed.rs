use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
#[transform3d(position, from)] // mistake
#[transform3d(scale, from = )] // mistake
#[transform3d(yaw, from(self.angle))] // mistake
#[color(r, from = "self.angle")] // mistake
#[color(g, form = self.angle)] // mistake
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
