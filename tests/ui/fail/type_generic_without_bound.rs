use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
struct Boid<P> {
    #[transform3d(position)]
    position: P, // mistake
}

fn main() {}
