use mmbuf::MultiMeshInstance;

#[derive(MultiMeshInstance)]
#[transform2d(scale, from = 1)]
#[color(a, from = if self.0 { 1 } else { 0 })] // mistake
struct Blinker(bool);

#[derive(MultiMeshInstance)]
#[transform2d(scale, from = 1)]
#[color(from = [1, 0, 0, 1])] // mistake
struct Red;

#[derive(MultiMeshInstance)]
#[transform2d(scale, from = 1)]
#[color(rgb, from = (0, 1, 0))] // mistake
struct Green;

fn main() {}
