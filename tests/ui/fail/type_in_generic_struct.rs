use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
struct Boid<T: mmbuf::convert::ToAngle> {
    #[transform3d(yaw)]
    yaw: T,
    #[custom(x)]
    frame: u32, // mistake
}

fn main() {}
