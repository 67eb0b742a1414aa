//! Every way of packing, on every case, against its rival and against a copy of the output.
//!
//! Arguments pick cases, ways and counts: `cargo bench -p mmbuf-packing-bench -- Parts3d bounds 1000`.

#[path = "../cases/mod.rs"]
mod cases;
mod race;

use std::hint::black_box;

use bytemuck::{cast_slice, cast_slice_mut};
use glam_034::Affine3A;
use mmbuf::Aabb;

use cases::judge::assert_agree;
use cases::rival::{self, Case, MESH, living};
use cases::*;
use race::race;

const COUNTS: [usize; 7] = [1, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];
const WAYS: [&str; 7] = ["slice", "bounds", "vec", "single", "iter", "filter", "threads"];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let ways = chosen(&arguments, WAYS.to_vec());
    let mut counts: Vec<usize> =
        arguments.iter().filter_map(|argument| argument.parse().ok()).collect();
    if counts.is_empty() {
        counts = COUNTS.to_vec();
    }
    println!("Nanoseconds per instance. The rival of `threads` is mmbuf on one thread.");
    println!(
        "{:14}{:8}{:>9}{:>9}{:>9}{:>9}{:>9}{:>9}",
        "case", "way", "count", "mmbuf", "rival", "copy", "speedup", "of copy"
    );
    macro_rules! run {
        ($($case:ident),*) => {
            let cases = chosen(&arguments, vec![$(stringify!($case)),*]);
            $(if cases.contains(&stringify!($case)) {
                counts.iter().for_each(|&count| measure::<$case>(stringify!($case), &ways, count));
            })*
        };
    }
    run!(
        Parts3d,
        Lean3d,
        Fat3d,
        Double3d,
        Euler3d,
        Yaw3d,
        Facing3d,
        Srgb3d,
        Whole3d,
        Matrix3d,
        WholeDouble3d,
        Ready3d,
        Angle2d,
        Facing2d,
        Tile2d,
        Whole2d,
        Bytes2d,
        Spark2d,
        Tree3d,
        Debris3d,
        Affine3A,
        Boxed3d
    );
}

/// The options that the arguments name, or all if they name none.
fn chosen<'a>(arguments: &[String], options: Vec<&'a str>) -> Vec<&'a str> {
    let named: Vec<&str> =
        options.iter().copied().filter(|option| arguments.iter().any(|a| a == option)).collect();
    if named.is_empty() { options } else { named }
}

fn measure<T: Case>(name: &str, ways: &[&str], count: usize) {
    let items = rival::items(count);
    let ready = mmbuf::pack(&items);
    // Nine in ten are alive, in a pattern that a branch predictor cannot learn at large counts.
    let mut rng = fastrand::Rng::with_seed(1);
    let alive: Vec<bool> = (0..count).map(|index| index == 0 || rng.u8(..10) > 0).collect();
    let mut out = vec![0.; count * T::STRIDE];
    for &way in ways {
        let [ours, theirs] = contenders::<T>(way);
        let [our_output, their_output] = [ours, theirs].map(|pack| {
            let mut out = vec![0.; out.len()];
            let (bounds, records) = pack(&items, &alive, &mut out);
            out.extend(bounds.min.iter().chain(&bounds.max).chain(cast_slice(&records)));
            out
        });
        assert_agree(&our_output, &their_output, 1e-4);
        drop((our_output, their_output));

        let times = race(3, count, |contender| match contender {
            2 => black_box(&mut out).copy_from_slice(cast_slice(black_box(&ready))),
            _ => drop([ours, theirs][contender](black_box(&items), &alive, black_box(&mut out))),
        });
        let [ours, theirs, copy] = [0, 1, 2].map(|contender| times[contender] / count as f64);
        println!(
            "{name:14}{way:8}{count:9}{ours:9.2}{theirs:9.2}{copy:9.2}{:9.2}{:9.2}",
            theirs / ours,
            ours / copy
        );
    }
}

/// Packs items, of which some are alive, into a buffer or into the `Vec` that it returns.
type Way<T> = fn(&[T], &[bool], &mut [f32]) -> (Aabb, Vec<<T as mmbuf::MultiMeshInstance>::Packed>);

fn contenders<T: Case>(way: &str) -> [Way<T>; 2] {
    fn nothing<R, P>(_: R) -> (Aabb, Vec<P>) {
        (MESH, Vec::new())
    }
    let plain: Way<T> = |items, _, out| {
        rival::pack_into(items, out);
        nothing(())
    };
    let bounds: Way<T> = |items, _, out| {
        (mmbuf::pack_with_bounds(items, out, black_box(MESH)).unwrap().unwrap(), Vec::new())
    };
    match way {
        "slice" => [|items, _, out| nothing(mmbuf::pack_into(items, out)), plain],
        "bounds" => [bounds, |items, _, out| {
            (rival::pack_with_bounds(items, out, black_box(MESH)), Vec::new())
        }],
        "vec" => [
            |items, _, _| (MESH, mmbuf::pack(items)),
            |items, _, _| (MESH, items.iter().map(T::by_hand).collect()),
        ],
        "single" => [
            |items, _, out| {
                items
                    .iter()
                    .zip(cast_slice_mut(out))
                    .for_each(|(item, record)| *record = item.pack());
                nothing(())
            },
            plain,
        ],
        "iter" => [
            |items, alive, out| {
                nothing(mmbuf::pack_iter_into(items.iter().zip(alive).map(|pair| pair.0), out))
            },
            plain,
        ],
        "filter" => [
            |items, alive, out| nothing(mmbuf::pack_iter_into(living(items, alive), out)),
            |items, alive, out| {
                rival::pack_into(living(items, alive), out);
                nothing(())
            },
        ],
        _ => [
            |items, _, out| {
                (
                    mmbuf::par_pack_with_bounds(items, out, black_box(MESH)).unwrap().unwrap(),
                    Vec::new(),
                )
            },
            bounds,
        ],
    }
}
