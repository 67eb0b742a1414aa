//! A 2D strategy game's units: from an ECS query, sorted by Y, with team and sprite row as custom data.

use bevy_ecs::prelude::{Component, World};
use godot::classes::{IMultiMeshInstance2D, MultiMesh, MultiMeshInstance2D, QuadMesh};
use godot::prelude::*;
use mmbuf::MultiMeshInstance;
use mmbuf::godot::Uploader;

#[derive(Component)]
struct Position(Vector2);

#[derive(Component, Clone, Copy)]
enum Team {
    Red,
    Blue,
}

impl Team {
    fn index(&self) -> u8 {
        *self as u8
    }
}

#[derive(Component)]
struct SpriteRow(u16);

/// The components are apart, so a small struct brings together what is drawn.
#[derive(MultiMeshInstance)]
#[mmbuf(flip_y)]
struct Unit {
    #[transform2d(position)]
    position: Vector2,
    #[custom(x, with = Team::index)]
    team: Team,
    #[custom(y, cast)]
    row: u16,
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
        self.world.spawn_batch((0..2000).map(|_| {
            let position = Vector2::new(fastrand::f32() * 1100.0, fastrand::f32() * 600.0);
            let team = if position.x < 550.0 { Team::Red } else { Team::Blue };
            (Position(position), team, SpriteRow(fastrand::u16(..4)))
        }));
        let (mut multimesh, mut quad) = (MultiMesh::new_gd(), QuadMesh::new_gd());
        quad.set_size(Vector2::new(16.0, 24.0));
        multimesh.set_mesh(&quad);
        self.base_mut().set_multimesh(&multimesh);
        self.base_mut().set_material(&crate::material::<Unit>("shader_type canvas_item;", SHADER));
        self.uploader.init(Uploader::new(multimesh));
    }

    fn process(&mut self, _delta: f32) {
        // Later instances are drawn on top, so the lowest on the screen goes last.
        let mut query = self.world.query::<(&Position, &Team, &SpriteRow)>();
        let units = query
            .iter(&self.world)
            .sort_by::<&Position>(|a, b| a.0.y.total_cmp(&b.0.y))
            .map(|(position, &team, row)| Unit { position: position.0, team, row: row.0 });
        if let Err(error) = self.uploader.upload_iter(units) {
            godot_error!("{error}");
        }
    }
}
