#![forbid(unsafe_code)]

#[derive(mmbuf::MultiMeshInstance)]
struct Boid(#[transform3d] glam::Affine3A);

fn main() {
    let packed: Vec<BoidPacked> = mmbuf::pack(&[Boid(glam::Affine3A::IDENTITY)]);
    assert_eq!(bytemuck::cast_slice::<_, f32>(&packed).len(), 12);
}
