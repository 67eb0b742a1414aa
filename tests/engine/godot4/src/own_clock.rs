//! A game that keeps its own time, and lanes that wrap or snap.

use godot::prelude::*;
use mmbuf::MultiMeshInstance;
use mmbuf::godot::read;

use crate::stage::*;

tests![
    frames_are_drawn_at_the_games_fraction,
    an_unchanged_fraction_sends_nothing,
    snap_all_shows_every_instance_in_place,
    lanes_wrap_and_snap,
];

async fn frames_are_drawn_at_the_games_fraction() {
    for engine_interpolates in [false, true] {
        tree().set_physics_interpolation_enabled(engine_interpolates);
        let mut stage = Stage::solid();
        let mut uploader = stage.uploader::<Cube>();
        uploader.set_interpolation_fraction(Some(0.5));
        // Three of the game's ticks in one frame.
        for x in [-40, 1, 5] {
            uploader.upload_keyed([(9, &cubes([x])[0])]).unwrap();
        }
        for (fraction, x) in [(0.5, 3), (0.25, 2), (-1., 1), (7., 5), (0.75, 4), (f32::NAN, 5)] {
            uploader.set_interpolation_fraction(Some(fraction));
            assert_eq!([stage.drawn().await, stage.drawn().await], [[x]; 2], "{fraction}");
        }
        uploader.set_interpolation_fraction(Some(0.5));
        uploader.upload_interpolated(&cubes([7]), &cubes([5])).unwrap();
        tick().await;
        assert_eq!(stage.drawn().await, [6]);
        uploader.set_interpolation_fraction(None);
        assert_eq!(stage.drawn().await, [7]);
    }
}

/// A frame that sent anything would undo the setter.
async fn an_unchanged_fraction_sends_nothing() {
    let mut stage = Stage::solid().colored();
    let mut uploader = stage.uploader();
    uploader.set_interpolation_fraction(Some(0.5));
    uploader.upload_interpolated(&cubes([4]), &cubes([0])).unwrap();
    frame().await;
    stage.multimesh.set_instance_color(0, Color::RED);
    uploader.set_interpolation_fraction(Some(0.5));
    assert_eq!(stage.colors().await, [(2, Color::RED)]);
    uploader.set_interpolation_fraction(Some(0.75));
    assert_eq!(stage.colors().await, [(3, Color::WHITE)]);
}

async fn snap_all_shows_every_instance_in_place() {
    let mut stage = Stage::solid();
    let mut uploader = stage.uploader::<Cube>();
    uploader.set_interpolation_fraction(Some(0.5));
    uploader.upload_keyed((0..).zip(cubes([1000, 1002]))).unwrap();
    uploader.snap_all();
    uploader.upload_keyed((0..).zip(cubes([0, 2]))).unwrap();
    assert_eq!((stage.drawn().await, stage.multimesh.get_aabb()), (vec![0, 2], span(0, 2)));
    uploader.upload_keyed((0..).zip(cubes([2, 6]))).unwrap();
    assert_eq!(stage.drawn().await, [1, 4]);
}

async fn lanes_wrap_and_snap() {
    #[derive(MultiMeshInstance)]
    #[transform3d(scale, from = 1)]
    #[custom(x, wrap = 1.0, from = self.0)]
    #[custom(y, snap, from = self.0)]
    #[custom(z, from = self.0)]
    struct Walker(f32);

    let mut stage = Stage::solid();
    let mut uploader = stage.uploader();
    uploader.set_interpolation_fraction(Some(0.25));
    uploader.upload_interpolated(&[Walker(0.125)], &[Walker(0.875)]).unwrap();
    frame().await;
    assert_eq!(read::<Walker>(&stage.multimesh).unwrap()[0].custom, [0.9375, 0.125, 0.6875, 0.]);
}
