//! The game itself: components and systems that know nothing of drawing.

use bevy_ecs::prelude::*;
use godot::builtin::Vector2;

/// In seconds.
pub(super) const TICK: f32 = 1.0 / 20.0;

/// In metres.
const FIELD: Vector2 = Vector2::new(700.0, 700.0);

/// The armies meet in a strip this wide.
const FRONT: f32 = 12.0;

#[derive(Component)]
pub(super) struct Position(pub(super) Vector2);

#[derive(Component)]
pub(super) struct Velocity(pub(super) Vector2);

/// How far through its two steps a soldier is, from 0 to 1.
#[derive(Component)]
pub(super) struct Gait(pub(super) f32);

#[derive(Component)]
pub(super) struct Health(pub(super) f32);

#[derive(Component, Clone, Copy)]
pub(super) enum Team {
    Red,
    Blue,
}

#[derive(Component)]
pub(super) struct Selected;

/// A soldier who is `depth` of the way from the front to the rear.
fn recruit(team: Team, depth: f32) -> (Team, Position, Velocity, Gait, Health) {
    let side = match team {
        Team::Red => -1.0,
        Team::Blue => 1.0,
    };
    let position = Vector2::new(side * depth * 0.5, fastrand::f32() - 0.5) * FIELD;
    let velocity = Vector2::new(-side * (1.2 + 0.5 * fastrand::f32()), 0.4 * fastrand::f32() - 0.2);
    (team, Position(position), Velocity(velocity), Gait(fastrand::f32()), Health(1.0))
}

fn march(mut soldiers: Query<(&mut Position, &mut Gait, &Velocity)>) {
    for (mut position, mut gait, velocity) in &mut soldiers {
        position.0 += velocity.0 * TICK;
        gait.0 = (gait.0 + 0.7 * velocity.0.length() * TICK).fract();
    }
}

fn fight(mut soldiers: Query<(&mut Health, &Position)>) {
    for (mut health, position) in &mut soldiers {
        if position.0.x.abs() < FRONT {
            health.0 -= 0.3 * fastrand::f32() * TICK;
        }
    }
}

fn replace_the_dead(mut commands: Commands, soldiers: Query<(Entity, &Health, &Team)>) {
    for (entity, _, &team) in soldiers.iter().filter(|(_, health, _)| health.0 <= 0.0) {
        commands.entity(entity).despawn();
        commands.spawn(recruit(team, 1.0));
    }
}

pub(super) struct Battle {
    pub(super) world: World,
    schedule: Schedule,
}

impl Battle {
    pub(super) fn new(soldiers: u32) -> Self {
        let mut world = World::new();
        let teams = [Team::Red, Team::Blue].into_iter().cycle().take(soldiers as usize);
        world.spawn_batch(teams.map(|team| recruit(team, fastrand::f32())));
        let mut schedule = Schedule::default();
        schedule.add_systems((march, fight, replace_the_dead).chain());
        Self { world, schedule }
    }

    pub(super) fn tick(&mut self) {
        self.schedule.run(&mut self.world);
    }

    pub(super) fn select_only(&mut self, entities: impl Iterator<Item = Entity>) {
        let mut selected = self.world.query_filtered::<Entity, With<Selected>>();
        for entity in Vec::from_iter(selected.iter(&self.world)) {
            self.world.entity_mut(entity).remove::<Selected>();
        }
        for entity in entities {
            // A soldier of the last frame may have died since.
            if let Ok(mut soldier) = self.world.get_entity_mut(entity) {
                soldier.insert(Selected);
            }
        }
    }
}
