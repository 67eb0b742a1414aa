use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance)]
struct Boid {
    #[transform3d]
    transform: Rows3d,
    #[custom(x, wrap = PERIOD)] // mistake
    phase: f32,
}

const _: () = assert!(Boid::STRIDE >= 8 && size_of::<BoidPacked>() == Boid::STRIDE_BYTES);

fn main() {
    mmbuf::shader::include::<Boid>();
}
