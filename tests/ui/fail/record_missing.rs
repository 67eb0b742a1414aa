use mmbuf::{Layout, MultiMeshInstance, TransformFormat};

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Floats([f32; 8]);

unsafe impl bytemuck::Zeroable for Floats {}
unsafe impl bytemuck::Pod for Floats {}

struct Tile;

impl MultiMeshInstance for Tile {
    type Packed = Floats; // mistake
    const LAYOUT: Layout =
        Layout { transform: TransformFormat::Transform2d, color: None, custom: None };

    fn pack(&self) -> Floats {
        Floats([0.0; 8])
    }
}

fn main() {}
