use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance)]
struct Boid(#[transform3d] Rows3d, #[extra] u32);

fn main() {
    mmbuf::shader::include::<BoidPacked>(); // mistake
}
