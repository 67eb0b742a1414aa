//! Moves a few thousand boids and packs them, with no engine: `cargo run --example boids`.

use glam::Vec3;
use mmbuf::{Aabb, MultiMeshInstance};

#[derive(MultiMeshInstance)]
struct Boid {
    #[transform3d(position)]
    position: Vec3,
    #[transform3d(direction)]
    velocity: Vec3,
    #[color]
    tint: [u8; 4],
    #[custom(x)]
    health: f32,
    /// Game state with no attribute is not packed.
    pull: f32,
}

fn main() -> Result<(), mmbuf::Error> {
    let mut boids: Vec<Boid> = (0..5000_u16)
        .map(|index| {
            let (sin, cos) = f32::from(index).sin_cos();
            Boid {
                position: Vec3::new(cos, f32::from(index) / 5000.0, sin) * 10.0,
                velocity: Vec3::new(-sin, 0.0, cos) * 4.0,
                tint: [255, index as u8, 64, 255],
                health: 1.0,
                pull: 0.2,
            }
        })
        .collect();

    // Each frame packs into the same buffer, and gets the bounds in the same pass.
    let mesh = Aabb { min: [-0.5; 3], max: [0.5; 3] };
    let mut buffer = vec![0.0; boids.len() * Boid::STRIDE];
    let mut bounds = None;
    for _frame in 0..60 {
        for boid in &mut boids {
            boid.velocity -= boid.position * boid.pull / 60.0;
            boid.position += boid.velocity / 60.0;
        }
        bounds = mmbuf::pack_with_bounds(&boids, &mut buffer, mesh)?;
    }

    // Or pack into typed records, which cast to that same buffer.
    let packed = mmbuf::pack(&boids);
    assert_eq!(bytemuck::cast_slice::<BoidPacked, f32>(&packed), buffer);

    println!("layout: {}", Boid::LAYOUT);
    println!(
        "stride: {} floats, color at {:?}, custom data at {:?}",
        Boid::STRIDE,
        Boid::COLOR_OFFSET,
        Boid::CUSTOM_OFFSET
    );
    println!("buffer: {} floats for {} boids", buffer.len(), boids.len());
    println!("bounds: {bounds:.2?}");
    println!("first record:");
    for (name, row) in
        ["row x", "row y", "row z", "color", "custom"].into_iter().zip(buffer.chunks(4))
    {
        println!("  {name:6} {row:7.3?}");
    }
    Ok(())
}
