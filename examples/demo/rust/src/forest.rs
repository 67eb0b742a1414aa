use godot::classes::{Camera3D, InputEvent, InputEventMouseButton, MultiMeshInstance3D};
use godot::global::MouseButton;
use godot::prelude::*;
use mmbuf::MultiMeshInstance;
use mmbuf::godot::Chunks;

/// In metres.
const SIDE: f32 = 4000.0;

/// The radius of the ring that the camera follows.
const TRAIL: f32 = 900.0;

/// The node of each species, and the color of its leaves.
const SPECIES: [(&str, [u8; 3]); 3] =
    [("Pines", [25, 85, 50]), ("Oaks", [65, 110, 35]), ("Birches", [125, 160, 55])];

/// Godot centres its meshes, so this is how far a tree reaches below its origin.
const HALF_TRUNK: f32 = 5.0;

#[derive(MultiMeshInstance)]
#[mmbuf(godot = 4)]
#[transform3d(position, from = [self.place.x, self.height * HALF_TRUNK, self.place.y])]
#[transform3d(scale, from = [self.girth, self.height, self.girth])]
struct Tree {
    place: Vector2,
    girth: f32,
    height: f32,
    #[transform3d(yaw)]
    yaw: f32,
    #[color(srgb_to_linear)]
    leaves: [u8; 3],
}

impl Tree {
    /// Trees stand in groves, with clearings between them.
    fn random(rng: &mut fastrand::Rng, [red, green, blue]: [u8; 3]) -> Option<Self> {
        let place = Vector2::new(rng.f32() - 0.5, rng.f32() - 0.5) * SIDE;
        let wave = |across: f32, along: f32| (across / 47.0 + 2.0 * (along / 83.0).sin()).sin();
        let grove = wave(place.x, place.y) * wave(place.y, place.x);
        let height = 0.8 + 0.35 * grove + 0.5 * rng.f32();
        let autumn = (rng.f32().powi(9) * 90.0) as u8;
        let is_on_trail = (place.length() - TRAIL).abs() < 7.0;
        (grove > rng.f32() * 0.5 - 0.6 && !is_on_trail).then(|| Self {
            place,
            girth: height * (0.8 + 0.3 * rng.f32()),
            height,
            yaw: rng.f32() * 7.0,
            leaves: [red + rng.u8(..30) + autumn, green + rng.u8(..40), blue + rng.u8(..20)],
        })
    }
}

/// It has a child for each species, whose own children draw its three levels and its trunks.
#[derive(GodotClass)]
#[class(init, base = Node3D)]
struct Forest {
    #[export]
    #[init(val = 1_000_000)]
    count: u32,
    #[init(node = "../Camera")]
    camera: OnReady<Gd<Camera3D>>,
    species: Vec<Chunks<Tree>>,
    seconds: f32,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for Forest {
    fn ready(&mut self) {
        let mut rng = fastrand::Rng::with_seed(1);
        for (species, leaves) in SPECIES {
            let node =
                |name| self.base().get_node_as::<MultiMeshInstance3D>(&format!("{species}/{name}"));
            let mut trees = Chunks::new(node("Near"));
            for name in ["Middle", "Far", "Trunks"] {
                trees.add_node(node(name));
            }
            let planted = std::iter::repeat_with(|| Tree::random(&mut rng, leaves)).flatten();
            trees.extend(planted.take(self.count as usize / SPECIES.len()));
            self.species.push(trees);
        }
    }

    fn process(&mut self, delta: f32) {
        self.seconds += delta;
        let angle = self.seconds * 0.006;
        self.camera.set_position(Vector3::new(angle.cos() * TRAIL, 3.0, -angle.sin() * TRAIL));
        self.camera.set_rotation(Vector3::new(-0.02, angle, 0.0));
        // In most frames no tree has changed, and this sends nothing. Levels need no upload.
        for trees in &mut self.species {
            if let Err(error) = trees.upload() {
                godot_error!("{error}");
            }
        }
    }

    fn unhandled_input(&mut self, event: Gd<InputEvent>) {
        let Ok(click) = event.try_cast::<InputEventMouseButton>() else { return };
        if click.is_pressed() && click.get_button_index() == MouseButton::LEFT {
            self.fell(click.get_position());
        }
    }
}

impl Forest {
    /// Removes the nearest tree under a point, of whichever species.
    fn fell(&mut self, point: Vector2) {
        let hits = self.species.iter_mut().filter_map(|trees| Some((trees.pick(point)?, trees)));
        if let Some(((tree, _), trees)) = hits.min_by(|((_, a), _), ((_, b), _)| a.total_cmp(b)) {
            trees.remove(tree);
        }
    }
}
