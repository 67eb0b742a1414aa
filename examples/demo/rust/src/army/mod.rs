//! An army from an ECS with a tick of its own, drawn and selected through a `Crowd`.

mod battle;

use bevy_ecs::prelude::{Entity, Has};
use godot::classes::{
    Control, IMultiMeshInstance3D, InputEvent, InputEventMouse, InputEventMouseButton,
    MultiMeshInstance3D,
};
use godot::global::MouseButton;
use godot::prelude::*;
use mmbuf::MultiMeshInstance;
use mmbuf::godot::Crowd;

use battle::{Battle, Gait, Health, Position, Selected, TICK, Team, Velocity};

/// Godot centres its meshes, so this is how far a soldier reaches below its origin.
const HALF_HEIGHT: f32 = 0.9;

/// In pixels. A shorter drag is a click.
const LEAST_DRAG: f32 = 6.0;

/// What is drawn of an entity: a view over several of its components.
#[derive(MultiMeshInstance)]
#[mmbuf(godot = 4)]
pub(crate) struct Soldier {
    #[transform3d(position)]
    position: [f32; 3],
    #[transform3d(direction)]
    heading: [f32; 3],
    #[color(srgb_to_linear)]
    uniform: [u8; 3],
    /// Between ticks this goes on from 0.9 to 0.1, rather than back through 0.5.
    #[custom(x, wrap = 1.0)]
    gait: f32,
    #[custom(y)]
    health: f32,
    #[custom(z)]
    is_selected: bool,
}

/// This node draws the near soldiers. Its children draw the other levels and the health bars.
#[derive(GodotClass)]
#[class(init, base = MultiMeshInstance3D)]
struct Army {
    #[export]
    #[init(val = 100_000)]
    count: u32,
    #[init(node = "../Rig")]
    camera_rig: OnReady<Gd<Node3D>>,
    #[init(node = "../Box")]
    selection_box: OnReady<Gd<Control>>,
    #[init(val = OnReady::manual())]
    battle: OnReady<Battle>,
    #[init(val = OnReady::manual())]
    crowd: OnReady<Crowd<Soldier>>,
    seconds_into_tick: f32,
    drag_start: Option<Vector2>,
    base: Base<MultiMeshInstance3D>,
}

#[godot_api]
impl IMultiMeshInstance3D for Army {
    fn ready(&mut self) {
        let mut crowd = Crowd::new(self.to_gd());
        for name in ["Middle", "Far", "HealthBars"] {
            crowd.add_node(self.base().get_node_as::<MultiMeshInstance3D>(name));
        }
        // From now on each upload is a tick, whatever the engine's clock says.
        crowd.set_interpolation_fraction(Some(0.0));
        self.crowd.init(crowd);
        self.battle.init(Battle::new(self.count));
        self.upload();
    }

    fn process(&mut self, delta: f32) {
        // A slow frame must not pile up ticks.
        self.seconds_into_tick += delta.min(0.2);
        while self.seconds_into_tick >= TICK {
            self.seconds_into_tick -= TICK;
            self.battle.tick();
            self.upload();
        }
        self.crowd.set_interpolation_fraction(Some(self.seconds_into_tick / TICK));
        self.camera_rig.rotate_y(0.04 * delta);
    }

    fn unhandled_input(&mut self, event: Gd<InputEvent>) {
        let Ok(mouse) = event.try_cast::<InputEventMouse>() else { return };
        let point = mouse.get_position();
        if let Ok(button) = mouse.try_cast::<InputEventMouseButton>()
            && button.get_button_index() == MouseButton::LEFT
        {
            if button.is_pressed() {
                self.drag_start = Some(point);
            } else if let Some(start) = self.drag_start.take() {
                self.select(Rect2::from_position_end(start, point));
            }
        }
        let dragged = Rect2::from_position_end(self.drag_start.unwrap_or(point), point).abs();
        self.selection_box.set_position(dragged.position);
        self.selection_box.set_size(dragged.size);
    }
}

impl Army {
    /// Hands over every soldier. The crowd finds out which of them each frame needs.
    fn upload(&mut self) {
        let world = &mut self.battle.world;
        let mut query =
            world.query::<(Entity, &Position, &Velocity, &Team, &Gait, &Health, Has<Selected>)>();
        let soldiers = query.iter(world).map(
            |(entity, position, velocity, team, gait, health, is_selected)| {
                let soldier = Soldier {
                    position: [position.0.x, HALF_HEIGHT, position.0.y],
                    heading: [velocity.0.x, 0.0, velocity.0.y],
                    uniform: match team {
                        Team::Red => [200, 60, 45],
                        Team::Blue => [55, 105, 205],
                    },
                    gait: gait.0,
                    health: health.0,
                    is_selected,
                };
                (entity.to_bits(), soldier)
            },
        );
        if let Err(error) = self.crowd.upload_keyed(soldiers) {
            godot_error!("{error}");
        }
    }

    fn select(&mut self, dragged: Rect2) {
        let keys = if dragged.size.length() < LEAST_DRAG {
            Vec::from_iter(self.crowd.pick(dragged.end()).map(|(key, _distance)| key))
        } else {
            self.crowd.pick_rect(dragged)
        };
        self.battle.select_only(keys.into_iter().map(Entity::from_bits));
    }
}
