//! Every entry point gives the bits of one instance at a time.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::{Condvar, Mutex};
use std::thread::ThreadId;
use std::time::Duration;

use fastrand::Rng;
use mmbuf::{Aabb, MultiMeshInstance, Rows3d};

use crate::random;

const MESH: Aabb = Aabb { min: [-1., -2., -3.], max: [3., 2., 1.] };

#[derive(MultiMeshInstance, Clone)]
pub(crate) struct Parts {
    #[transform3d(position)]
    position: [f32; 3],
    #[transform3d(euler)]
    euler: [f32; 3],
    #[color(srgb_to_linear)]
    color: [f32; 4],
    #[custom(u8, y)]
    byte: u8,
}

pub(crate) fn parts(rng: &mut Rng) -> Parts {
    Parts {
        position: random(rng, 99.),
        euler: random(rng, 9.),
        color: random(rng, 1.),
        byte: rng.u8(..),
    }
}

fn check<T: MultiMeshInstance + Clone + Sync>(
    counts: impl IntoIterator<Item = usize>,
    random: impl Fn(&mut Rng) -> T,
) {
    let mut rng = Rng::with_seed(3);
    for count in counts {
        let items: Vec<T> = (0..count).map(|_| random(&mut rng)).collect();
        let singles: Vec<T::Packed> = items.iter().map(T::pack).collect();
        let same = |way: &str, bytes: &[u8]| {
            assert!(bytes == bytemuck::cast_slice::<_, u8>(&singles), "{way} of {count}")
        };
        let unsized_items = || items.iter().filter(|_| true);
        same("pack", bytemuck::cast_slice(&mmbuf::pack(&items)));
        same("par_pack", bytemuck::cast_slice(&mmbuf::par_pack(&items)));
        same("values", bytemuck::cast_slice(&mmbuf::pack_iter(items.clone())));
        same("filter", bytemuck::cast_slice(&mmbuf::pack_iter(unsized_items())));

        let filled = |way: &str, spare: usize, fill: &mut dyn FnMut(&mut [f32])| {
            let mut out = vec![7.; (count + spare) * T::STRIDE];
            fill(&mut out);
            let (front, rest) = out.split_at(count * T::STRIDE);
            same(way, bytemuck::cast_slice(front));
            assert!(rest.iter().all(|&float| float == 7.), "{way} of {count} wrote too far");
        };
        let mut bounds = None;
        filled("pack_into", 0, &mut |out| mmbuf::pack_into(&items, out).unwrap());
        filled("par_pack_into", 0, &mut |out| mmbuf::par_pack_into(&items, out).unwrap());
        filled("pack_with_bounds", 0, &mut |out| {
            bounds = mmbuf::pack_with_bounds(&items, out, MESH).unwrap()
        });
        assert_eq!(bounds.is_some(), count > 0);
        filled("par_pack_with_bounds", 0, &mut |out| {
            assert_eq!(mmbuf::par_pack_with_bounds(&items, out, MESH), Ok(bounds))
        });
        for spare in [0, 200] {
            filled("pack_iter_into", spare, &mut |out| {
                assert_eq!(mmbuf::pack_iter_into(unsized_items(), out), Ok(count))
            });
            filled("pack_iter_with_bounds", spare, &mut |out| {
                assert_eq!(
                    mmbuf::pack_iter_with_bounds(items.clone(), out, MESH),
                    Ok((count, bounds))
                );
            });
        }
    }
}

fn around_blocks_and_runs() -> impl Iterator<Item = usize> {
    (0..=35).chain(126..=131).chain(255..=259)
}

#[test]
fn parts_in_3d() {
    check(around_blocks_and_runs(), parts);
}

#[test]
fn enough_for_threads() {
    check([33_001], parts);
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn large_inputs_really_use_a_second_thread() {
    #[derive(MultiMeshInstance, Clone)]
    struct Meeting<'a>(
        #[transform2d(rotation, with = meet)] &'a (Mutex<HashSet<ThreadId>>, Condvar),
    );

    /// Holds the first thread until another has come.
    fn meet((threads, arrival): &(Mutex<HashSet<ThreadId>>, Condvar)) -> f32 {
        let mut threads = threads.lock().unwrap();
        if threads.insert(std::thread::current().id()) {
            arrival.notify_all();
            drop(
                arrival.wait_timeout_while(threads, Duration::from_secs(20), |threads| {
                    threads.len() < 2
                }),
            );
        }
        0.
    }
    let place = Default::default();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    pool.install(|| mmbuf::par_pack(&vec![Meeting(&place); 40_000]));
    assert_eq!(place.0.lock().unwrap().len(), 2);
}

#[test]
fn ready_records() {
    check(around_blocks_and_runs(), |rng| parts(rng).pack());
}

#[test]
fn whole_transforms() {
    #[derive(MultiMeshInstance, Clone)]
    struct Whole(#[transform3d] Rows3d);

    check(around_blocks_and_runs(), |rng| Whole(bytemuck::cast(random::<12>(rng, 5.))));
}

#[test]
fn unturned_in_2d() {
    #[derive(MultiMeshInstance, Clone)]
    struct Tile(#[transform2d(position)] [f32; 2], #[color] [u8; 3]);

    check(around_blocks_and_runs(), |rng| Tile(random(rng, 5.), [rng.u8(..); 3]));
}

#[test]
fn large_items() {
    #[derive(MultiMeshInstance, Clone)]
    struct Fat(#[transform2d(rotation)] f32, #[allow(dead_code)] [u8; 500]);

    check(around_blocks_and_runs(), |rng| Fat(rng.f32(), [0; 500]));
}

#[test]
fn each_item_converts_once_and_in_order() {
    #[derive(MultiMeshInstance)]
    struct Counted<'a>(#[transform2d(rotation)] f32, #[custom(x, with = next)] &'a Cell<u8>);

    fn next(counter: &Cell<u8>) -> u8 {
        counter.replace(counter.get() + 1)
    }
    let counter = Cell::new(0);
    let items: Vec<Counted<'_>> = (0..70).map(|_| Counted(1., &counter)).collect();
    let records = [mmbuf::pack(&items), mmbuf::pack_iter(&items)].concat();
    assert!(records.iter().map(|record| record.custom[0]).eq((0..140_u8).map(f32::from)));
}

#[test]
fn an_iterator_is_believed_over_its_size_hint_and_left_at_its_first_none() {
    struct Odd(usize, usize);

    impl Iterator for Odd {
        type Item = Parts;

        fn next(&mut self) -> Option<Parts> {
            self.0 += 1;
            (self.0 != 150).then(|| parts(&mut Rng::with_seed(0)))
        }
        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }
    for hint in [0, 3, 1000] {
        assert_eq!(mmbuf::pack_iter(Odd(0, hint)).len(), 149);
        assert_eq!(mmbuf::pack_iter_into(Odd(0, hint), &mut [0.; 400 * Parts::STRIDE]), Ok(149));
    }
}

#[test]
fn a_vec_of_more_than_32_mib_is_packed_to_its_end() {
    #[derive(MultiMeshInstance)]
    struct Dot(#[transform2d(position)] [u32; 2], #[color] [f32; 4], #[custom] [f32; 4]);

    let dots = Vec::from_iter((0..524_301).map(|x| Dot([x, 1], [0.5; 4], [2.; 4])));
    let records = mmbuf::pack(&dots);
    assert!(size_of_val(&records[..]) > 32 << 20);
    assert!(records.into_iter().eq(dots.iter().map(Dot::pack)));
}
