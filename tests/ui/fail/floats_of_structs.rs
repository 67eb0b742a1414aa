use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
struct Bullet(#[transform2d(position)] [f32; 2]);

fn main() {
    mmbuf::as_floats(&[Bullet([0.0; 2])]); // mistake
}
