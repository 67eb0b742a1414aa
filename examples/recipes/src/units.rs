//! A 2D strategy game's units, from an ECS that ticks at 20 Hz: they spawn and die, are blended by
//! their entities, and are sorted by Y. Team and sprite row are custom data.

use bevy_ecs::prelude::{Component, Entity, World};
use godot::classes::{Engine, IMultiMeshInstance2D, MultiMesh, MultiMeshInstance2D, QuadMesh};
use godot::prelude::*;
use mmbuf::godot::Uploader;
use mmbuf::{MultiMeshInstance, Order};

const FIELD: Vector2 = Vector2::new(1100.0, 600.0);

#[derive(Clone, Copy)]
enum Team {
    Red,
    Blue,
}

#[derive(Component, MultiMeshInstance)]
#[mmbuf(flip_y)]
#[custom(x, name = team, from = self.team as u8)]
struct Unit {
    #[transform2d(position)]
    position: Vector2,
    velocity: Vector2,
    team: Team,
    #[custom(y)]
    row: u8,
    seconds_left: f32,
}

impl Unit {
    fn random() -> Self {
        let position = Vector2::new(fastrand::f32(), fastrand::f32()) * FIELD;
        let (team, speed) =
            if position.x < FIELD.x / 2.0 { (Team::Red, 40.0) } else { (Team::Blue, -40.0) };
        let velocity = Vector2::new(speed, fastrand::f32() * 30.0 - 15.0);
        Self {
            position,
            velocity,
            team,
            row: fastrand::u8(..4),
            seconds_left: fastrand::f32() * 10.0,
        }
    }
}

const SHADER: &str = "
void vertex() {
    UV.y = (UV.y + float(unit_row(INSTANCE_CUSTOM))) / 4.0;
    COLOR = unit_team(INSTANCE_CUSTOM) == 0 ? vec4(1.0, 0.3, 0.3, 1.0) : vec4(0.3, 0.5, 1.0, 1.0);
}
void fragment() {
    COLOR.rgb *= 1.0 - UV.y * 0.8; // stands in for a sprite sheet
}";

#[derive(GodotClass)]
#[class(init, base = MultiMeshInstance2D)]
struct Units {
    world: World,
    #[init(val = OnReady::manual())]
    uploader: OnReady<Uploader<Unit>>,
    base: Base<MultiMeshInstance2D>,
}

#[godot_api]
impl IMultiMeshInstance2D for Units {
    fn ready(&mut self) {
        // A game would set these two in its project settings.
        Engine::singleton().set_physics_ticks_per_second(20);
        self.base().get_tree().set_physics_interpolation_enabled(true);

        let (mut multimesh, mut quad) = (MultiMesh::new_gd(), QuadMesh::new_gd());
        quad.set_size(Vector2::new(16.0, 24.0));
        multimesh.set_mesh(&quad);
        self.base_mut().set_multimesh(&multimesh);
        self.base_mut().set_material(&crate::material::<Unit>("shader_type canvas_item;", SHADER));
        let mut uploader = Uploader::for_node(self.to_gd());
        // Later instances are drawn on top, so the lowest on the screen goes last.
        uploader.set_order(Order::Y);
        self.uploader.init(uploader);
        self.world.spawn_batch((0..2000).map(|_| Unit::random()));
    }

    fn physics_process(&mut self, delta: f32) {
        let mut dead = Vec::new();
        for (entity, mut unit) in
            self.world.query::<(Entity, &mut Unit)>().iter_mut(&mut self.world)
        {
            unit.position = unit.position + unit.velocity * delta;
            unit.seconds_left -= delta;
            dead.extend((unit.seconds_left < 0.0).then_some(entity));
        }
        for entity in dead {
            self.world.despawn(entity);
        }
        self.world.spawn_batch((0..20).map(|_| Unit::random()));

        let mut query = self.world.query::<(Entity, &Unit)>();
        let units = query.iter(&self.world).map(|(entity, unit)| (entity.to_bits(), unit));
        if let Err(error) = self.uploader.upload_keyed(units) {
            godot_error!("{error}");
        }
    }
}
