use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance)]
struct Boid {
    #[transform3d]
    transform: Rows3d,
    #[custom(x, wrap)] // mistake
    phase: f32,
    #[custom(y, snap, wrap = 1.0)] // mistake
    both: f32,
    #[custom(z, snap = true)] // mistake
    frame: f32,
    #[color(wrap = 1.0)] // mistake
    hue: [f32; 3],
}

const _: () = assert!(Boid::STRIDE >= 8 && size_of::<BoidPacked>() == Boid::STRIDE_BYTES);

fn main() {
    mmbuf::shader::include::<Boid>();
}
