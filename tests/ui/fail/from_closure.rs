use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
#[transform2d(position, from = |bullet| bullet.at)] // mistake
struct Bullet {
    at: [f32; 2],
}

fn main() {}
