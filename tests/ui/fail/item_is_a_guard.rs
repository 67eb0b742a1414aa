use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
struct Bullet(#[transform2d(position)] [f32; 2]);

fn send(_item: impl MultiMeshInstance) {}

fn main() {
    let bullets = [std::cell::RefCell::new(Bullet([0.0; 2]))];
    let guard = bullets[0].borrow_mut();
    send(guard); // mistake
}
