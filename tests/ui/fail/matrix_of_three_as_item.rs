use mmbuf::MultiMeshInstance;

fn send(_item: impl MultiMeshInstance) {}

fn main() {
    send(glam::Mat3::IDENTITY); // mistake
}
