use allocation_counter::measure;
use mmbuf::{Aabb, MultiMeshInstance};

use crate::bulk::{Parts, parts};

#[test]
fn only_a_new_vec_allocates_and_only_once() {
    let mut rng = fastrand::Rng::with_seed(0);
    for count in [1, 128, 129, 1000] {
        let items: Vec<Parts> = (0..count).map(|_| parts(&mut rng)).collect();
        let mut out = vec![0.; count * Parts::STRIDE];
        let in_place = measure(|| {
            mmbuf::pack_into(&items, &mut out).unwrap();
            mmbuf::pack_with_bounds(&items, &mut out, Aabb::default()).unwrap();
            mmbuf::pack_iter_with_bounds(items.iter().filter(|_| true), &mut out, Aabb::default())
                .unwrap();
        });
        assert_eq!(in_place.count_total, 0);
        for made in
            [measure(|| drop(mmbuf::pack(&items))), measure(|| drop(mmbuf::pack_iter(&items)))]
        {
            assert_eq!(
                (made.count_total, made.bytes_total),
                (1, (count * Parts::STRIDE_BYTES) as u64)
            );
        }
    }
}
