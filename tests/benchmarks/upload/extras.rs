//! An upload with 16 bytes of extras, against a plain upload beside a texture made by hand.

use std::time::Instant;

use glam_034::{Quat, Vec3};
use godot::classes::image::Format;
use godot::classes::{BoxMesh, Image, ImageTexture, MultiMesh};
use godot::prelude::*;
use mmbuf::MultiMeshInstance;
use mmbuf::godot::Uploader;

use crate::cases::Random;
use crate::cases::judge::median;
use crate::{frame, time_before_draw};

#[derive(MultiMeshInstance)]
struct Plain {
    #[transform3d(position)]
    position: Vec3,
    #[transform3d(rotation)]
    rotation: Quat,
    numbers: [u32; 4],
}

#[derive(MultiMeshInstance)]
#[transform3d(position, from = self.0.position)]
#[transform3d(rotation, from = self.0.rotation)]
#[extra(from = self.0.numbers)]
struct Marked(Plain);

/// The same instances through `from`, which should cost nothing.
#[derive(MultiMeshInstance)]
#[transform3d(position, from = self.0.position)]
#[transform3d(rotation, from = self.0.rotation)]
struct Nested(Plain);

fn uploader<T: MultiMeshInstance>(count: usize, wrap: fn(Plain) -> T) -> (Uploader<T>, Vec<T>) {
    let (mut multimesh, rng) = (MultiMesh::new_gd(), &mut fastrand::Rng::with_seed(1));
    multimesh.set_mesh(&BoxMesh::new_gd());
    let plain = |_| Plain {
        position: Random::random(rng),
        rotation: Random::random(rng),
        numbers: Random::random(rng),
    };
    (Uploader::new(multimesh), (0..count).map(plain).map(wrap).collect())
}

pub(crate) async fn measure(count: usize) {
    let (mut plain, mut marked, mut nested) =
        (uploader(count, |plain| plain), uploader(count, Marked), uploader(count, Nested));
    let (width, mut texels) = (count.isqrt().next_power_of_two() * 2, PackedByteArray::new());
    let height = (count * 4).div_ceil(width);
    texels.resize(width * height * 4);
    let image = |texels: &PackedByteArray| {
        Image::create_from_data(width as i32, height as i32, false, Format::RGBA8, texels).unwrap()
    };
    let mut texture = ImageTexture::create_from_image(&image(&texels)).unwrap();

    // Extras are sent just before the frame is drawn.
    let (about_to_draw, connection) = time_before_draw();
    let names = ["fields", "from", "extras by hand", "#[extra]"];
    let mut samples = names.map(|_| Vec::new());
    for _round in 0..10 {
        for (contender, samples) in samples.iter_mut().enumerate() {
            for step in 0..7 {
                let start = Instant::now();
                match contender {
                    0 | 2 => plain.0.upload(&plain.1),
                    1 => nested.0.upload(&nested.1),
                    _ => marked.0.upload(&marked.1),
                }
                .unwrap();
                if contender == 2 {
                    for (item, bytes) in plain.1.iter().zip(texels.as_mut_slice().as_chunks_mut().0)
                    {
                        *bytes = bytemuck::cast::<_, [u8; 16]>(item.numbers);
                    }
                    texture.update(&image(&texels));
                }
                frame().await;
                let time = about_to_draw.get() - start;
                samples.extend((step >= 3).then(|| time.as_secs_f64() * 1e9 / count as f64));
            }
        }
    }
    connection.disconnect();
    for (name, samples) in names.into_iter().zip(samples) {
        println!("Extras    {count:9}  {name:36}{:9.2}", median(samples));
    }
}
