use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance)]
struct Boid {
    #[transform3d]
    transform: Rows3d,
    #[custom(x, wrap = 8)] // mistake
    frame: u8,
}

const _: () = assert!(Boid::STRIDE >= 8 && size_of::<BoidPacked>() == Boid::STRIDE_BYTES);

fn main() {
    mmbuf::shader::include::<Boid>();
}
