use godot::classes::{
    Camera3D, IMultiMeshInstance3D, InputEvent, InputEventMouseButton, MultiMeshInstance3D,
};
use godot::global::MouseButton;
use godot::prelude::*;
use mmbuf::MultiMeshInstance;
use mmbuf::godot::Chunks;

/// In metres.
const SIDE: f32 = 4000.0;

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
    fn random(rng: &mut fastrand::Rng) -> Option<Self> {
        let place = Vector2::new(rng.f32() - 0.5, rng.f32() - 0.5) * SIDE;
        let wave = |across: f32, along: f32| (across / 47.0 + 2.0 * (along / 83.0).sin()).sin();
        let grove = wave(place.x, place.y) * wave(place.y, place.x);
        let height = 0.8 + 0.35 * grove + 0.5 * rng.f32();
        let autumn = (rng.f32().powi(9) * 170.0) as u8;
        (grove > rng.f32() * 0.5 - 0.6).then(|| Self {
            place,
            girth: height * (0.8 + 0.3 * rng.f32()),
            height,
            yaw: rng.f32() * 7.0,
            leaves: [rng.u8(30..70) + autumn, rng.u8(95..145), rng.u8(45..70)],
        })
    }
}

/// This node draws the near crowns. Its children draw their trunks, and the far trees.
#[derive(GodotClass)]
#[class(init, base = MultiMeshInstance3D)]
struct Forest {
    #[export]
    #[init(val = 1_000_000)]
    count: u32,
    #[init(node = "../Camera")]
    camera: OnReady<Gd<Camera3D>>,
    #[init(val = OnReady::manual())]
    trees: OnReady<Chunks<Tree>>,
    seconds: f32,
    base: Base<MultiMeshInstance3D>,
}

#[godot_api]
impl IMultiMeshInstance3D for Forest {
    fn ready(&mut self) {
        let mut trees = Chunks::new(self.to_gd());
        for name in ["Trunks", "Far"] {
            trees.add_node(self.base().get_node_as::<MultiMeshInstance3D>(name));
        }
        let mut rng = fastrand::Rng::with_seed(1);
        let planted = std::iter::repeat_with(|| Tree::random(&mut rng)).flatten();
        trees.extend(planted.take(self.count as usize));
        self.trees.init(trees);
    }

    fn process(&mut self, delta: f32) {
        self.seconds += delta;
        let angle = self.seconds * 0.01;
        self.camera.set_position(Vector3::new(angle.cos() * 900.0, 30.0, -angle.sin() * 900.0));
        self.camera.set_rotation(Vector3::new(-0.24, angle, 0.0));
        // In most frames nothing has changed, and this sends nothing.
        if let Err(error) = self.trees.upload() {
            godot_error!("{error}");
        }
    }

    fn unhandled_input(&mut self, event: Gd<InputEvent>) {
        let Ok(click) = event.try_cast::<InputEventMouseButton>() else { return };
        if click.is_pressed() && click.get_button_index() == MouseButton::LEFT {
            // The forest is at the origin, so the world's space is its own.
            let from = self.camera.project_ray_origin(click.get_position());
            let direction = self.camera.project_ray_normal(click.get_position());
            if let Some((tree, _)) = self.trees.raycast(from.to_array(), direction.to_array()) {
                self.trees.remove(tree);
            }
        }
    }
}
