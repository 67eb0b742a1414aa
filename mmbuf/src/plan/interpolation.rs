//! Computes the records of a frame between two ticks.

use std::slice;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4};

use super::slerp::slerp;
use super::slots::is_undrawn;
use super::stride::with_stride;
use crate::description::LaneMotion;
use crate::instance::MultiMeshInstance;
use crate::kernel::{Math, Rows, Scalar, prefetch, prefetch_after};
use crate::layout::vector::{cross, dot};
use crate::layout::{Layout, TransformFormat};

/// How many records are written before they are checked: few enough to still be in the L1 cache.
const RUN: usize = 32;

/// How many slots ahead records are prefetched.
const PREFETCH_DISTANCE: usize = 16;

/// How the last four floats of a record are interpolated.
pub(crate) type Lanes = [LaneMotion; 4];

pub(crate) const fn lanes_of<T: MultiMeshInstance>() -> Lanes {
    let Some(custom) = T::__DESCRIPTION.fields.custom else {
        panic!(
            "the record of a generic struct does not know how its lanes are interpolated: name the struct as the `Uploader`'s type"
        );
    };
    let mut lanes = [LaneMotion::Linear; 4];
    let mut start = 0;
    while start < 4 && T::LAYOUT.custom.is_some() {
        if let Some(custom) = custom[start] {
            let mut lane = start;
            while lane < start + custom.field.width {
                lanes[lane] = custom.motion;
                lane += 1;
            }
        }
        start += 1;
    }
    lanes
}

/// Two states of the same instances, and how far a frame is from the first to the second.
pub(crate) struct Interpolation<'a> {
    pub(crate) layout: Layout,
    pub(crate) lanes: Lanes,
    /// Whether a basis keeps its scale while it rotates, as with the engine's high quality.
    pub(crate) slerp: bool,
    pub(crate) fraction: f32,
    pub(crate) current: &'a [f32],
    pub(crate) previous: &'a [f32],
    /// The previous slot of each instance. Empty if every instance has kept its slot.
    pub(crate) previous_slots: &'a [u32],
    /// Whether an earlier frame between the same two states found only straight paths.
    pub(crate) is_straight: bool,
}

/// The paths that instances take between two states, ordered from the least work to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Paths {
    Straight,
    /// Some instances snap, but all stay within the AABB around both states.
    Snapped,
    /// Some instances may reach outside that AABB.
    Curved,
}

impl Interpolation<'_> {
    /// Fills `out` with the records from slot `first` on.
    pub(crate) fn write(&self, first: usize, out: &mut [f32]) -> Paths {
        with_stride!(self.layout.stride(), N => {
            dispatch!(Level::new(), simd => self.write_records::<_, N>(simd, first, out.as_chunks_mut().0))
        })
    }

    #[inline(always)]
    fn write_records<S: Simd, const N: usize>(
        &self,
        simd: S,
        first: usize,
        out: &mut [[f32; N]],
    ) -> Paths {
        let mut paths = if self.slerp { Paths::Curved } else { Paths::Straight };
        let weights = Weights::new(simd, self.fraction, self.lanes);
        let mut gathered = [[0.; N]; RUN];
        for (start, out) in (first..).step_by(RUN).zip(out.chunks_mut(RUN)) {
            let now = &self.current.as_chunks().0[start..start + out.len()];
            let before = match self.unbroken_run(start, now.len()) {
                Some(before) => {
                    for ((before, now), out) in before.iter().zip(now).zip(&mut *out) {
                        prefetch_after(before, PREFETCH_DISTANCE);
                        weights.write_straight(before, now, out);
                    }
                    before
                }
                None => self.write_gathered(weights, start, now, &mut gathered, out),
            };
            self.wrap(before, now, out);
            if self.slerp || !(self.is_straight || self.is_run_straight(simd, before, now, out)) {
                paths = paths.max(self.correct(before, now, out));
            }
        }
        paths
    }

    /// The previous records of `count` slots from `start` on, if those records are consecutive too.
    #[inline(always)]
    fn unbroken_run<const N: usize>(&self, start: usize, count: usize) -> Option<&[[f32; N]]> {
        let previous = self.previous.as_chunks().0;
        let Some(slots) = self.previous_slots.get(start..start + count) else {
            return Some(&previous[start..start + count]);
        };
        let is_unbroken =
            slots.windows(2).fold(true, |all, pair| all & (pair[0].wrapping_add(1) == pair[1]));
        previous.get(slots[0] as usize..).filter(|_| is_unbroken)?.get(..count)
    }

    /// Writes a run whose previous records are scattered, and returns a copy of the previous
    /// records.
    #[inline(always)]
    fn write_gathered<'a, S: Simd, const N: usize>(
        &self,
        weights: Weights<S>,
        start: usize,
        now: &[[f32; N]],
        gathered: &'a mut [[f32; N]; RUN],
        out: &mut [[f32; N]],
    ) -> &'a [[f32; N]] {
        let previous = self.previous.as_chunks::<N>().0;
        let slots = &self.previous_slots[start..];
        let mut ahead = slots.iter().skip(PREFETCH_DISTANCE);
        for (((&slot, now), copy), out) in slots.iter().zip(now).zip(&mut *gathered).zip(out) {
            if let Some(ahead) = ahead.next().and_then(|&slot| previous.get(slot as usize)) {
                // A record may straddle one more cache line than its size suggests.
                prefetch(ahead);
                prefetch(&ahead[N - 1]);
            }
            let before = previous.get(slot as usize).unwrap_or(now);
            *copy = *before;
            weights.write_straight(before, now, out);
        }
        &gathered[..now.len()]
    }

    /// Interpolates each lane that wraps along the shorter way around its period.
    #[inline(always)]
    fn wrap<const N: usize>(&self, before: &[[f32; N]], now: &[[f32; N]], out: &mut [[f32; N]]) {
        for (index, motion) in (N - 4..N).zip(self.lanes) {
            let LaneMotion::Wrap(period) = motion else { continue };
            for ((before, now), out) in before.iter().zip(now).zip(&mut *out) {
                if (before[index] - now[index]).abs() > period / 2. {
                    out[index] = short_way(before[index], now[index], period, self.fraction);
                }
            }
        }
    }

    /// Quickly tests whether a whole run can skip [`correct`](Self::correct). It may return false
    /// for a straight run, but never true for a run that needs correcting.
    #[inline(always)]
    fn is_run_straight<S: Simd, const N: usize>(
        &self,
        simd: S,
        before: &[[f32; N]],
        now: &[[f32; N]],
        out: &[[f32; N]],
    ) -> bool {
        let (Ok(before), Ok(now)) = (<&[_; RUN]>::try_from(before), <&[_; RUN]>::try_from(now))
        else {
            return false;
        };
        let mut sums = [S::f32s::splat(simd, 0.); 4];
        for vectors in out.as_flattened().chunks_exact(4 * S::WIDTH) {
            for (sum, floats) in sums.iter_mut().zip(vectors.chunks_exact(S::WIDTH)) {
                *sum += S::f32s::from_slice(simd, floats);
            }
        }
        let mut is_straight = (sums[0] + sums[1] + sums[2] + sums[3]).is_finite().all_true();
        for (before, now) in before.chunks_exact(S::WIDTH).zip(now.chunks_exact(S::WIDTH)) {
            let product = self.determinants(simd, before) * self.determinants(simd, now);
            is_straight &= product.simd_gt(0.).all_true();
        }
        is_straight
    }

    /// The determinant of the basis of each of `M::WIDTH` records.
    #[inline(always)]
    fn determinants<M: Math, const N: usize>(&self, math: M, records: &[[f32; N]]) -> M::F {
        if self.is_2d() || N < 12 {
            let [x, y] = load_rows(math, records);
            return x[0] * y[1] - x[1] * y[0];
        }
        let [x, y, z] = load_rows(math, records);
        dot([x[0], x[1], x[2]], cross([y[0], y[1], y[2]], [z[0], z[1], z[2]]))
    }

    /// Corrects the records that should not move along a straight line.
    #[inline(never)]
    fn correct<const N: usize>(
        &self,
        before: &[[f32; N]],
        now: &[[f32; N]],
        out: &mut [[f32; N]],
    ) -> Paths {
        let mut paths = Paths::Straight;
        for ((before, now), out) in before.iter().zip(now).zip(out) {
            let [old, new] =
                [before, now].map(|record| self.determinants(Scalar, slice::from_ref(record)));
            if !(old * new > 0. && out.iter().fold(true, |all, float| all & float.is_finite())) {
                // Interpolating to a mirrored basis would pass through a scale of zero.
                let flips = old < 0. && new > 0. || old > 0. && new < 0.;
                paths = paths.max(self.snap(before, now, flips, out));
            } else if self.slerp {
                slerp(before, now, self.fraction, self.is_2d(), out);
            }
        }
        paths
    }

    /// Snaps to `now` wherever interpolating would show something that neither state has: the whole
    /// record if either state is undrawn, any float that is not finite, and a basis that `flips`.
    #[cold]
    fn snap(&self, before: &[f32], now: &[f32], flips: bool, out: &mut [f32]) -> Paths {
        let is_undrawn = is_undrawn(before, self.layout) || is_undrawn(now, self.layout);
        for (between, &now) in out.iter_mut().zip(now) {
            if is_undrawn || !between.is_finite() {
                *between = now;
            }
        }
        if flips {
            for row in (0..self.layout.transform.floats()).step_by(4) {
                out[row..row + 3].copy_from_slice(&now[row..row + 3]);
            }
        }
        if flips { Paths::Curved } else { Paths::Snapped }
    }

    #[inline(always)]
    fn is_2d(&self) -> bool {
        self.layout.transform == TransformFormat::Transform2d
    }
}

/// The weight of the previous state in each row of a record.
#[derive(Clone, Copy)]
struct Weights<S: Simd> {
    simd: S,
    rows: f32x4<S>,
    /// Zero in the lanes that snap.
    last_row: f32x4<S>,
}

impl<S: Simd> Weights<S> {
    #[inline(always)]
    fn new(simd: S, fraction: f32, lanes: Lanes) -> Self {
        let rows = f32x4::splat(simd, 1. - fraction);
        let moves = lanes.map(|lane| f32::from(lane != LaneMotion::Snap));
        Self { simd, rows, last_row: rows * f32x4::simd_from(simd, moves) }
    }

    #[inline(always)]
    fn write_straight<const N: usize>(self, before: &[f32; N], now: &[f32; N], out: &mut [f32; N]) {
        prefetch_after(now, PREFETCH_DISTANCE);
        for row in (0..N).step_by(4) {
            let now = f32x4::from_slice(self.simd, &now[row..row + 4]);
            let step = f32x4::from_slice(self.simd, &before[row..row + 4]) - now;
            // Starting from `now` preserves the exact bits of a float that has not changed.
            let between = now + step * if row + 4 == N { self.last_row } else { self.rows };
            between.store_slice(&mut out[row..row + 4]);
        }
    }
}

/// Interpolates the shorter way between two values that wrap at `period`. If both values lie in the
/// period that starts at zero, or both in the period centred on zero, so does the result.
fn short_way(before: f32, now: f32, period: f32, fraction: f32) -> f32 {
    let step = before - now;
    let between = now + (step - period * (step / period).round()) * (1. - fraction);
    let low = if before.min(now) < 0. { -period / 2. } else { 0. };
    let high = low + period;
    if before.min(now) < low || before.max(now) > high {
        between
    } else if between < low {
        // The sum may round up to `high`, which as an animation frame's index would be out of
        // range.
        (between + period).min(high.next_down())
    } else if between >= high {
        between - period
    } else {
        between
    }
}

#[inline(always)]
fn load_rows<M: Math, const N: usize, const ROWS: usize>(
    math: M,
    records: &[[f32; N]],
) -> Rows<M::F, ROWS> {
    math.load(
        #[inline(always)]
        |index| std::array::from_fn(|row| records[index].as_chunks().0[row]),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::keys::NO_SLOT;
    use crate::plan::slots::hide_non_finite;
    use crate::{as_floats, pack};

    #[derive(crate::MultiMeshInstance, Clone, Copy)]
    #[mmbuf(crate = crate)]
    struct Item {
        #[transform3d(position)]
        position: [f32; 3],
        #[transform3d(rotation)]
        rotation: [f32; 4],
        #[transform3d(scale)]
        scale: [f32; 3],
        #[custom(x)]
        level: f32,
        #[custom(y)]
        frame: u8,
    }

    fn at(x: f32) -> Item {
        Item { position: [x, 0.1, 0.], rotation: [0.; 4], scale: [1.; 3], level: x, frame: x as u8 }
    }

    fn quarter_way<T: MultiMeshInstance>(
        before: &[T],
        now: &[T],
        previous_slots: &[u32],
        slerp: bool,
    ) -> Vec<f32> {
        in_pieces(before, now, previous_slots, slerp, 1)
    }

    fn in_pieces<T: MultiMeshInstance>(
        before: &[T],
        now: &[T],
        previous_slots: &[u32],
        slerp: bool,
        count: usize,
    ) -> Vec<f32> {
        let [previous, current] = &[before, now].map(|all| {
            let mut floats = as_floats(&pack(all)).to_vec();
            hide_non_finite(&mut floats, T::LAYOUT, |_, _| {});
            floats
        });
        let mut out = vec![0.; current.len()];
        let mut interpolation = Interpolation {
            layout: T::LAYOUT,
            lanes: lanes_of::<T>(),
            slerp,
            fraction: 0.,
            current,
            previous,
            previous_slots,
            is_straight: false,
        };
        // The second frame relies on what the first has found.
        for fraction in [0., 0.25] {
            interpolation.fraction = fraction;
            let pieces = (0..).step_by(count).zip(out.chunks_mut(count * T::STRIDE));
            let paths = pieces.map(|(first, piece)| interpolation.write(first, piece)).max();
            interpolation.is_straight = paths == Some(Paths::Straight);
        }
        out
    }

    #[test]
    fn lanes_wrap_the_short_way_or_snap() {
        #[derive(crate::MultiMeshInstance)]
        #[mmbuf(crate = crate)]
        #[transform2d(scale, from = 1)]
        struct Walker(#[custom(xy, wrap = 8)] [f32; 2], #[custom(z, snap)] f32, #[custom(w)] f32);

        for (before, now, expected) in [
            (1., 3., 1.5),
            (7., 1., 7.5),
            (7.5, 2.5, 0.25),
            (0., 6., 7.5),
            (3., -3., 3.5),
            (-3.5, 1.5, 3.75),
            (17., 19., 17.5),
            (7., 17., 15.5),
        ] {
            let [before, now] = [before, now].map(|value| [Walker([value; 2], value, value)]);
            let straight = before[0].2 * 0.75 + now[0].2 * 0.25;
            let custom = &quarter_way(&before, &now, &[], false)[8..];
            assert_eq!(custom, [expected, expected, now[0].1, straight]);
        }
    }

    /// Only whole runs take the quick test, and only runs in slot order are read in place.
    #[test]
    fn many_records_at_once_give_what_each_gives_alone() {
        let rng = &mut fastrand::Rng::with_seed(6);
        for round in 0..200 {
            let [mut before, mut now] =
                [(); 2].map(|()| Vec::from_iter((0..100).map(|_| at(rng.f32() * 9.))));
            let odd = &mut [&mut before, &mut now][round % 2][rng.usize(..100)];
            match rng.u8(..4) {
                0 => odd.scale[rng.usize(..3)] = -1.,
                1 => odd.level = f32::INFINITY,
                2 => odd.position[1] = f32::NAN,
                _ => {}
            }
            let mut slots = Vec::from_iter(0..100);
            slots.rotate_left(rng.usize(..3));
            slots[rng.usize(..100)] = NO_SLOT;
            slots.truncate(if round % 3 == 0 { 0 } else { 100 });
            let [alone, at_once] =
                [1, 100].map(|count| in_pieces(&before, &now, &slots, false, count));
            assert_eq!(alone, at_once);
        }
    }

    #[test]
    fn a_wrapped_lane_stays_in_its_period() {
        let rng = &mut fastrand::Rng::with_seed(5);
        for _ in 0..10_000 {
            let (before, now) = (rng.f32().powi(20) * 0.2, 0.8 + rng.f32() * 0.19);
            let between = short_way(before, now, 1., rng.f32().powi(20));
            assert!((0. ..=before + 1e-6).contains(&between) || (now..1.).contains(&between));
        }
    }

    #[test]
    fn an_impl_by_hand_interpolates_as_its_record_does() {
        struct Shared(std::sync::Arc<Item>);

        impl MultiMeshInstance for Shared {
            type Packed = ItemPacked;
            const LAYOUT: Layout = Item::LAYOUT;

            fn pack(&self) -> ItemPacked {
                self.0.pack()
            }
        }
        let [before, now] = [0., 8.].map(|x| [Shared(at(x).into())]);
        assert_eq!(quarter_way(&before, &now, &[], false)[12..14], [2., 8.]);
    }

    #[test]
    fn floats_interpolate_from_their_previous_slot_and_integers_do_not() {
        let expected = [Item { frame: 8, ..at(5.) }, at(3.), Item { frame: 4, ..at(1.) }];
        assert_eq!(
            quarter_way(&[at(0.), at(4.)], &[at(8.), at(3.), at(4.)], &[1, NO_SLOT, 0], false),
            as_floats(&pack(&expected))
        );
    }

    #[test]
    fn a_mirror_flips_at_once_and_keeps_moving_but_a_scale_of_zero_grows() {
        let scaled = |x, scale| Item { scale, frame: 0, ..at(x) };
        let (before, now) = ([[1.; 3], [0.; 3]], [[-1., 1., 1.], [4.; 3]]);
        assert_eq!(
            quarter_way(&before.map(|s| scaled(0., s)), &now.map(|s| scaled(4., s)), &[], false),
            as_floats(&pack(&[scaled(1., [-1., 1., 1.]), scaled(1., [1.; 3])]))
        );
    }

    #[test]
    fn an_instance_that_was_not_finite_does_not_streak_from_another() {
        let now = [at(9.), at(2.)];
        assert_eq!(quarter_way(&[at(9.), at(f32::NAN)], &now, &[], false), as_floats(&pack(&now)));
    }

    #[test]
    fn slerp_rotates_evenly_about_any_axis_and_keeps_sizes() {
        let rng = &mut fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let [x, y, z] = [(); 3].map(|()| rng.f32() - 0.5);
            let start = rng.f32() * 7.;
            let angle = rng.f32() * 6.2 - 3.1;
            let mirror = if rng.bool() { -1. } else { 1. };
            let rotated = |share: f32| {
                let (sin, cos) = ((start + angle * share) / 2.).sin_cos();
                let rotation = [x * sin, y * sin, z * sin, x.hypot(y).hypot(z) * cos];
                [Item { rotation, scale: [mirror, 2. + share, 3.], ..at(0.) }]
            };
            let between = quarter_way(&rotated(0.), &rotated(1.), &[], true);
            for (ours, expected) in between.iter().zip(as_floats(&pack(&rotated(0.25)))) {
                assert!((ours - expected).abs() < 1e-4, "{between:?} at {angle}");
            }
        }
    }
}
