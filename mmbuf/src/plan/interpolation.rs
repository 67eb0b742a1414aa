//! The records between two ticks.

use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4};

use super::slerp::slerp;
use super::slots::is_undrawn;
use super::stride::with_stride;
use crate::description::LaneMotion;
use crate::instance::MultiMeshInstance;
use crate::kernel::{Math, Rows, prefetch};
use crate::layout::vector::{cross, dot};
use crate::layout::{Layout, TransformFormat};

/// Records that are written between two checks: few enough to still be in the L1 cache.
const RUN: usize = 64;

/// In slots.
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
    /// Whether rotations keep their size, as with the engine's high quality.
    pub(crate) slerp: bool,
    pub(crate) fraction: f32,
    pub(crate) current: &'a [f32],
    pub(crate) previous: &'a [f32],
    /// The previous slot of each instance, or nothing if each has kept its slot.
    pub(crate) previous_slots: &'a [u32],
    /// Whether an earlier frame of the same two states has found only straight paths.
    pub(crate) is_straight: bool,
}

/// The paths that instances take between two states. From first to last, each is more work.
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
        for (start, out) in (first..).step_by(RUN).zip(out.chunks_mut(RUN)) {
            let (is_finite, must_wrap) = self.write_straight(simd, start, out);
            let is_straight = self.is_straight || is_finite && self.keeps_volume::<_, N>(simd, start, out.len());
            if must_wrap || self.slerp || !is_straight {
                paths = paths.max(self.correct(start, out));
            }
        }
        paths
    }

    /// The previous and the current record of a slot.
    #[inline(always)]
    fn states<const N: usize>(&self, slot: usize) -> [&[f32; N]; 2] {
        let now = &self.current.as_chunks().0[slot];
        let previous_slot = self.previous_slots.get(slot).map_or(slot, |&slot| slot as usize);
        [self.previous.as_chunks().0.get(previous_slot).unwrap_or(now), now]
    }

    /// Moves every float along a straight line. Returns whether all results are finite, and
    /// whether a lane has gone the long way round.
    #[inline(always)]
    fn write_straight<S: Simd, const N: usize>(
        &self,
        simd: S,
        start: usize,
        out: &mut [[f32; N]],
    ) -> (bool, bool) {
        let weights = f32x4::splat(simd, 1. - self.fraction);
        let moves = self.lanes.map(|lane| f32::from(lane != LaneMotion::Snap));
        let last_weights = weights * f32x4::simd_from(simd, moves);
        let half_periods = self.lanes.map(|lane| match lane {
            LaneMotion::Wrap(period) => period / 2.,
            LaneMotion::Linear | LaneMotion::Snap => f32::INFINITY,
        });
        let (mut total, mut longest) = (f32x4::splat(simd, 0.), f32x4::splat(simd, 0.));
        for (slot, out) in (start..).zip(out) {
            if slot + PREFETCH_DISTANCE < self.current.len() / N {
                for ahead in self.states::<N>(slot + PREFETCH_DISTANCE) {
                    prefetch(ahead);
                }
            }
            let [before, now] = self.states::<N>(slot);
            let mut sum = f32x4::splat(simd, -0.);
            for row in (0..N).step_by(4) {
                let now = f32x4::from_slice(simd, &now[row..row + 4]);
                let step = f32x4::from_slice(simd, &before[row..row + 4]) - now;
                // Starting from `now` keeps the bits of a float that stands still.
                let between = now + step * if row + 4 == N { last_weights } else { weights };
                between.store_slice(&mut out[row..row + 4]);
                sum += between;
                if row + 4 == N {
                    longest = longest.max_precise(step.abs());
                }
            }
            total += sum;
        }
        (total.is_finite().all_true(), longest.simd_gt(f32x4::simd_from(simd, half_periods)).any_true())
    }

    /// Whether no basis of so many slots is flat in either state, or mirrors the other state's.
    #[inline(always)]
    fn keeps_volume<M: Math, const N: usize>(&self, math: M, start: usize, count: usize) -> bool {
        let last = start + count - 1;
        let mut keeps_volume = true;
        for block in (start..=last).step_by(M::WIDTH) {
            let mut product = math.splat(1.);
            for state in 0..2 {
                let rows: Rows<M::F, 3> = math.load(
                    #[inline(always)]
                    |index| self.basis(self.states::<N>(last.min(block + index))[state]),
                );
                product = product * determinant(&rows);
            }
            keeps_volume &= math.all(math.less(math.splat(0.), product));
        }
        keeps_volume
    }

    /// The rows of a record's transform. In 2D the third is that of Z.
    #[inline(always)]
    fn basis<const N: usize>(&self, record: &[f32; N]) -> Rows<f32, 3> {
        let rows = record.as_chunks().0;
        let third = if self.is_2d() || N < 12 { &[0., 0., 1., 0.] } else { &rows[2] };
        [rows[0], rows[1], *third]
    }

    /// Mends the records that should not move along a straight line.
    #[inline(never)]
    fn correct<const N: usize>(&self, start: usize, out: &mut [[f32; N]]) -> Paths {
        let mut paths = Paths::Straight;
        for (slot, out) in (start..).zip(out) {
            let [before, now] = self.states::<N>(slot);
            self.wrap(&before[N - 4..], &now[N - 4..], &mut out[N - 4..]);
            if self.is_straight && !self.slerp {
                continue;
            }
            let [old, new] = [before, now].map(|record| determinant(&self.basis(record)));
            if !(old * new > 0. && out.iter().fold(true, |all, float| all & float.is_finite())) {
                // A mirror flip would pass through a size of zero.
                let flips = old < 0. && new > 0. || old > 0. && new < 0.;
                paths = paths.max(self.snap(before, now, flips, out));
            } else if self.slerp {
                slerp(before, now, self.fraction, self.is_2d(), out);
            }
        }
        paths
    }

    /// Takes the lanes that wrap the short way round.
    fn wrap(&self, before: &[f32], now: &[f32], out: &mut [f32]) {
        for (lane, motion) in self.lanes.into_iter().enumerate() {
            if let LaneMotion::Wrap(period) = motion
                && (before[lane] - now[lane]).abs() > period / 2.
            {
                out[lane] = short_way(before[lane], now[lane], period, self.fraction);
            }
        }
    }

    /// Undoes the part of an interpolation that would show what was never there.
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

/// The value between two on a circle. If both lie in the period that starts at zero, or in the one
/// around zero, so does the result.
fn short_way(before: f32, now: f32, period: f32, fraction: f32) -> f32 {
    let step = before - now;
    let between = now + (step - period * (step / period).round()) * (1. - fraction);
    let low = if before.min(now) < 0. { -period / 2. } else { 0. };
    let high = low + period;
    if before.min(now) < low || before.max(now) > high {
        between
    } else if between < low {
        // The sum may round up to `high`, where a frame's index would be one too many.
        (between + period).min(high.next_down())
    } else if between >= high {
        between - period
    } else {
        between
    }
}

#[inline(always)]
fn determinant<F>([x, y, z]: &Rows<F, 3>) -> F
where
    F: Copy + Add<Output = F> + Sub<Output = F> + Mul<Output = F>,
{
    dot([x[0], x[1], x[2]], cross([y[0], y[1], y[2]], [z[0], z[1], z[2]]))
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
        // The second frame relies on what the first has found, and is written a record at a time.
        interpolation.is_straight = interpolation.write(0, &mut out) == Paths::Straight;
        interpolation.fraction = 0.25;
        for (slot, record) in out.chunks_mut(T::STRIDE).enumerate() {
            interpolation.write(slot, record);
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
    fn slerp_turns_evenly_about_any_axis_and_keeps_sizes() {
        let rng = &mut fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let [x, y, z] = [(); 3].map(|()| rng.f32() - 0.5);
            let (start, angle) = (rng.f32() * 7., rng.f32() * 6.2 - 3.1);
            let mirror = if rng.bool() { -1. } else { 1. };
            let turned = |share: f32| {
                let (sin, cos) = ((start + angle * share) / 2.).sin_cos();
                let rotation = [x * sin, y * sin, z * sin, x.hypot(y).hypot(z) * cos];
                [Item { rotation, scale: [mirror, 2. + share, 3.], ..at(0.) }]
            };
            let between = quarter_way(&turned(0.), &turned(1.), &[], true);
            for (ours, expected) in between.iter().zip(as_floats(&pack(&turned(0.25)))) {
                assert!((ours - expected).abs() < 1e-4, "{between:?} at {angle}");
            }
        }
    }
}
