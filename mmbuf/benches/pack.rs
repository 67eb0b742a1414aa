//! Times of the main cases: mmbuf, a careful glam loop, and a copy of the output.

mod cases;

use divan::Bencher;
use divan::counter::ItemsCount;
use std::hint::black_box;

use cases::rival::{self, Case, MESH};
use cases::{Angle2d, Parts3d, Whole3d};

const COUNTS: [usize; 3] = [1_000, 10_000, 100_000];

fn main() {
    divan::main();
}

fn time<T: Case, R>(bencher: Bencher<'_, '_>, count: usize, pack: impl Fn(&[T], &mut [f32]) -> R) {
    let items = rival::items(count);
    let mut out = vec![1.; count * T::STRIDE];
    bencher
        .counter(ItemsCount::new(count))
        .bench_local(|| pack(black_box(&items), black_box(&mut out)));
}

#[divan::bench(types = [Parts3d, Angle2d, Whole3d], args = COUNTS)]
fn mmbuf<T: Case>(bencher: Bencher<'_, '_>, count: usize) {
    time::<T, _>(bencher, count, mmbuf::pack_into);
}

#[divan::bench(types = [Parts3d, Angle2d, Whole3d], args = COUNTS)]
fn mmbuf_with_bounds<T: Case>(bencher: Bencher<'_, '_>, count: usize) {
    time::<T, _>(bencher, count, |items, out| mmbuf::pack_with_bounds(items, out, black_box(MESH)));
}

#[divan::bench(types = [Parts3d, Angle2d, Whole3d], args = COUNTS)]
fn glam<T: Case>(bencher: Bencher<'_, '_>, count: usize) {
    time::<T, _>(bencher, count, |items, out| rival::pack_into(items, out));
}

#[divan::bench(types = [Parts3d, Angle2d, Whole3d], args = COUNTS)]
fn glam_with_bounds<T: Case>(bencher: Bencher<'_, '_>, count: usize) {
    time::<T, _>(bencher, count, |items, out| rival::pack_with_bounds(items, out, black_box(MESH)));
}

#[divan::bench(types = [Parts3d, Angle2d, Whole3d], args = COUNTS)]
fn copy<T: Case>(bencher: Bencher<'_, '_>, count: usize) {
    let ready = mmbuf::pack(&rival::items::<T>(count));
    time::<T, _>(bencher, count, |_, out| out.copy_from_slice(mmbuf::as_floats(&ready)));
}
