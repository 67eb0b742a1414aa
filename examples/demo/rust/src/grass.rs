//! Grass that exists only near the camera, streamed in and out by square regions.

use godot::classes::{Camera3D, IMultiMeshInstance3D, MultiMeshInstance3D};
use godot::prelude::*;
use mmbuf::godot::Chunks;
use mmbuf::{Aabb, MultiMeshInstance};

/// In metres.
const REGION: f32 = 32.0;

/// So many regions to each side of the camera's have grass, which reaches past its visibility range.
const REACH: i32 = 2;

const BLADES_PER_REGION: usize = 9000;

#[derive(MultiMeshInstance)]
#[mmbuf(godot = 4)]
struct Blade {
    #[transform3d(position)]
    position: Vector3,
    #[transform3d(euler)]
    lean: Vector3,
    #[color(srgb_to_linear)]
    color: [u8; 3],
}

/// A region has the same blades whenever it comes back.
fn blades(region: Vector2i) -> impl Iterator<Item = Blade> {
    let mut rng =
        fastrand::Rng::with_seed((i64::from(region.x) << 32 ^ i64::from(region.y)) as u64);
    let [x, _, z] = aabb_of(region).min;
    (0..BLADES_PER_REGION).map(move |_| Blade {
        position: Vector3::new(x + rng.f32() * USED, rng.f32() * 0.2, z + rng.f32() * USED),
        lean: Vector3::new(rng.f32() * 0.5, rng.f32() * 7.0, 0.0),
        color: [rng.u8(105..165), rng.u8(145..185), rng.u8(55..80)],
    })
}

/// An AABB holds its faces, so a region's stops just short of the next.
const USED: f32 = REGION - 0.01;

fn aabb_of(region: Vector2i) -> Aabb {
    let corner = region.to_vector2() * REGION;
    Aabb { min: [corner.x, -1.0, corner.y], max: [corner.x + USED, 1.0, corner.y + USED] }
}

#[derive(GodotClass)]
#[class(init, base = MultiMeshInstance3D)]
struct Grass {
    #[init(node = "../Camera")]
    camera: OnReady<Gd<Camera3D>>,
    #[init(val = OnReady::manual())]
    blades: OnReady<Chunks<Blade>>,
    regions: Vec<Vector2i>,
    base: Base<MultiMeshInstance3D>,
}

#[godot_api]
impl IMultiMeshInstance3D for Grass {
    fn ready(&mut self) {
        let blades = Chunks::new(self.to_gd());
        self.blades.init(blades);
    }

    fn process(&mut self, _delta: f32) {
        let eye = self.camera.get_position();
        let middle = (Vector2::new(eye.x, eye.z) / REGION).floor().to_vector2i();
        let offsets =
            (-REACH..=REACH).flat_map(|x| (-REACH..=REACH).map(move |y| Vector2i::new(x, y)));
        let wanted = Vec::from_iter(offsets.map(|offset| middle + offset));
        for &region in self.regions.iter().filter(|region| !wanted.contains(region)) {
            self.blades.remove_within(aabb_of(region));
        }
        for &region in wanted.iter().filter(|region| !self.regions.contains(region)) {
            self.blades.extend(blades(region));
        }
        self.regions = wanted;
        if let Err(error) = self.blades.upload() {
            godot_error!("{error}");
        }
    }
}
