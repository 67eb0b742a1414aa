//! Keyed uploads, with six frames to a tick.

use godot::prelude::*;
use mmbuf::godot::Uploader;
use mmbuf::{Error, Order};

use crate::stage::*;

tests![
    keys_blend_in_any_order_and_new_ones_snap,
    a_snapped_key_does_not_streak,
    a_repeated_key_changes_nothing
];

const COLORS: [Color; 3] = [Color::RED, Color::GREEN, Color::BLUE];

/// Uploads a cube in its key's color at each X.
fn upload(uploader: &mut Uploader<Cube>, keyed: &[(u64, i32)]) -> Result<(), Error> {
    uploader.upload_keyed(
        keyed.iter().map(|&(key, x)| (key, painted(COLORS[key as usize], [x]).remove(0))),
    )
}

/// The cells that each key passes through in the next five frames.
async fn paths(stage: &Stage) -> [Vec<i32>; 3] {
    let mut paths = [const { Vec::new() }; 3];
    for _ in 0..5 {
        for (cell, color) in stage.colors().await {
            paths[COLORS.iter().position(|&known| known == color).unwrap()].push(cell);
        }
    }
    paths.iter_mut().for_each(Vec::dedup);
    paths
}

async fn keys_blend_in_any_order_and_new_ones_snap() {
    tree().set_physics_interpolation_enabled(true);
    for order in [Order::AsGiven, Order::Along([-1., 0., 0.])] {
        let mut stage = Stage::solid().colored();
        let mut uploader = stage.uploader();
        uploader.set_order(order);
        tick().await;
        upload(&mut uploader, &[(0, 0), (1, 7)]).unwrap();
        assert_eq!(paths(&stage).await, [vec![0], vec![7], vec![]]);
        tick().await;
        // The second upload of a tick blends from the earlier tick too.
        upload(&mut uploader, &[(0, 5)]).unwrap();
        upload(&mut uploader, &[(2, 4), (1, 5), (0, 2)]).unwrap();
        let [red, green, blue] = paths(&stage).await;
        assert!(
            red.starts_with(&[0, 1]) && green.starts_with(&[7, 6]) && blue == [4],
            "{red:?} {green:?} {blue:?}"
        );
        tick().await;
        assert_eq!(paths(&stage).await, [[2], [5], [4]]);
        tick().await;
        upload(&mut uploader, &[(0, 0)]).unwrap();
        let [red, green, _] = paths(&stage).await;
        assert!(red.starts_with(&[2, 1]) && green.is_empty(), "{red:?} {green:?}");
    }
}

async fn a_snapped_key_does_not_streak() {
    tree().set_physics_interpolation_enabled(true);
    let mut stage = Stage::solid().colored();
    let mut uploader = stage.uploader();
    upload(&mut uploader, &[(0, 0)]).unwrap();
    uploader.snap(0);
    tick().await;
    upload(&mut uploader, &[(0, 7)]).unwrap();
    assert_eq!(paths(&stage).await[0], [7]);
    tick().await;
    upload(&mut uploader, &[(0, 0)]).unwrap();
    assert!(paths(&stage).await[0].len() >= 4);
}

async fn a_repeated_key_changes_nothing() {
    tree().set_physics_interpolation_enabled(true);
    let mut stage = Stage::solid().colored();
    let mut uploader = stage.uploader();
    upload(&mut uploader, &[(0, 0)]).unwrap();
    tick().await;
    upload(&mut uploader, &[(0, 7)]).unwrap();
    assert_eq!(
        upload(&mut uploader, &[(1, 3), (0, 2), (1, 4)]),
        Err(Error::RepeatedKey { key: 1, index: 2 })
    );
    let [red, green, _] = paths(&stage).await;
    assert!(red.len() >= 4 && red.is_sorted() && green.is_empty(), "{red:?} {green:?}");
}
