use mmbuf::{MultiMeshInstance, Rows3d};

#[derive(MultiMeshInstance)]
struct Boid<T: mmbuf::convert::ToCustom<1>>(#[transform3d] Rows3d, #[custom(x)] T);

fn main() {
    mmbuf::shader::include::<BoidPacked>(); // mistake
}
