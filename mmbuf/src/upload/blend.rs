//! Physics interpolation: the records between two ticks.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4};

use super::slerp::slerp;
use super::slots::is_undrawn;
use super::with_stride;
use crate::convert::custom::LaneKind;
use crate::instance::MultiMeshInstance;
use crate::kernel::prefetch;
use crate::layout::{Layout, TransformFormat};

/// In place of a previous slot, for an instance that has none.
pub(crate) const SNAPS: u32 = u32::MAX;

/// The lanes of custom data that hold integers or flags, which must not blend.
pub(crate) fn discrete_lanes<T: MultiMeshInstance>() -> [bool; 4] {
    const {
        assert!(
            T::__DESCRIPTION.fields.custom.is_some(),
            "the record of a generic struct does not know"
        )
    };
    let mut discrete = [false; 4];
    for (start, custom) in T::__DESCRIPTION.fields.custom.into_iter().flatten().enumerate() {
        if let Some(custom) = custom.filter(|custom| custom.field.kind != LaneKind::Float) {
            discrete[start..start + custom.field.width].fill(true);
        }
    }
    discrete
}

/// Two states of the same instances.
pub(crate) struct Blend<'a> {
    pub(crate) layout: Layout,
    pub(crate) discrete: [bool; 4],
    /// Whether rotations keep their size, as with the engine's high quality.
    pub(crate) slerp: bool,
    pub(crate) current: &'a [f32],
    pub(crate) previous: &'a [f32],
    /// The previous slot of each instance, or nothing if each has kept its slot.
    pub(crate) previous_slots: &'a [u32],
    /// Whether an earlier frame has found that every float just blends.
    pub(crate) is_plain: bool,
}

/// What a frame has found. From first to last, each is more work.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Found {
    /// Every float just blends.
    Plain,
    /// Some snap, but all stay within the box around both states.
    Snaps,
    /// Some may reach outside that box.
    Curves,
}

impl Blend<'_> {
    /// Writes the records at `fraction` of the way.
    pub(crate) fn write(&self, fraction: f32, out: &mut [f32]) -> Found {
        with_stride!(self.layout.stride(), N => {
            dispatch!(Level::new(), simd => self.write_records::<_, N>(simd, fraction, out.as_chunks_mut().0))
        })
    }

    #[inline(always)]
    fn write_records<S: Simd, const N: usize>(
        &self,
        simd: S,
        fraction: f32,
        out: &mut [[f32; N]],
    ) -> Found {
        let (current, previous) =
            (self.current.as_chunks::<N>().0, self.previous.as_chunks::<N>().0);
        let weights = f32x4::splat(simd, 1. - fraction);
        let last_weights =
            weights * f32x4::simd_from(simd, self.discrete.map(|held| f32::from(!held)));
        let (flat, slots) =
            (self.layout.transform == TransformFormat::Transform2d, self.previous_slots);
        let mut found = if self.slerp { Found::Curves } else { Found::Plain };
        for (slot, (now, out)) in current.iter().zip(out).enumerate() {
            if let Some(ahead) = slots.get(slot + 16).and_then(|&slot| previous.get(slot as usize))
            {
                prefetch(ahead);
                prefetch(&ahead[N - 1]);
            }
            let before =
                previous.get(slots.get(slot).map_or(slot, |&slot| slot as usize)).unwrap_or(now);
            let mut sum = f32x4::splat(simd, 0.);
            for row in (0..N).step_by(4) {
                let now = f32x4::from_slice(simd, &now[row..row + 4]);
                let step = f32x4::from_slice(simd, &before[row..row + 4]) - now;
                // From `now`, so that a float which stands still keeps its bits.
                let blended = now + step * if row + 4 == N { last_weights } else { weights };
                blended.store_slice(&mut out[row..row + 4]);
                sum += blended;
            }
            if self.is_plain && !self.slerp {
                continue;
            }
            let product = determinant(before, flat) * determinant(now, flat);
            if !(product > 0. && sum.is_finite().all_true()) {
                found = found.max(self.snap(before, now, out));
            } else if self.slerp {
                slerp(before, now, fraction, flat, out);
            }
        }
        found
    }

    /// Undoes the part of a blend that would show what was never there.
    #[cold]
    fn snap(&self, before: &[f32], now: &[f32], out: &mut [f32]) -> Found {
        let is_undrawn = is_undrawn(before, self.layout) || is_undrawn(now, self.layout);
        for (blended, &now) in out.iter_mut().zip(now) {
            if is_undrawn || !blended.is_finite() {
                *blended = now;
            }
        }
        let flat = self.layout.transform == TransformFormat::Transform2d;
        let (a, b) = (determinant(before, flat), determinant(now, flat));
        // A mirror flip would pass through nothing.
        let flips = a < 0. && b > 0. || a > 0. && b < 0.;
        if flips {
            for row in (0..self.layout.transform.floats()).step_by(4) {
                out[row..row + 3].copy_from_slice(&now[row..row + 3]);
            }
        }
        if flips { Found::Curves } else { Found::Snaps }
    }
}

#[inline(always)]
fn determinant(m: &[f32], flat: bool) -> f32 {
    if flat || m.len() < 12 {
        return m[0] * m[5] - m[1] * m[4];
    }
    m[0] * (m[5] * m[10] - m[6] * m[9])
        + m[1] * (m[6] * m[8] - m[4] * m[10])
        + m[2] * (m[4] * m[9] - m[5] * m[8])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::upload::slots::collapse_non_finite;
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

    fn blend(before: &[Item], now: &[Item], previous_slots: &[u32], slerp: bool) -> Vec<f32> {
        let [mut previous, mut current] = [before, now].map(|all| as_floats(&pack(all)).to_vec());
        collapse_non_finite(&mut previous, Item::LAYOUT);
        collapse_non_finite(&mut current, Item::LAYOUT);
        let (current, previous, discrete) = (&current, &previous, discrete_lanes::<Item>());
        let mut out = vec![0.; current.len()];
        let (layout, is_plain) = (Item::LAYOUT, false);
        let mut blend =
            Blend { layout, discrete, slerp, current, previous, previous_slots, is_plain };
        // The second frame relies on what the first has found.
        blend.is_plain = blend.write(0., &mut out) == Found::Plain;
        blend.write(0.25, &mut out);
        out
    }

    #[test]
    fn floats_blend_from_their_previous_slot_and_integers_do_not() {
        let expected = [Item { frame: 8, ..at(5.) }, at(3.), Item { frame: 4, ..at(1.) }];
        assert_eq!(
            blend(&[at(0.), at(4.)], &[at(8.), at(3.), at(4.)], &[1, SNAPS, 0], false),
            as_floats(&pack(&expected))
        );
    }

    #[test]
    fn a_mirror_flips_at_once_and_keeps_moving_but_a_scale_of_zero_grows() {
        let scaled = |x, scale| Item { scale, frame: 0, ..at(x) };
        let (before, now) = ([[1.; 3], [0.; 3]], [[-1., 1., 1.], [4.; 3]]);
        assert_eq!(
            blend(&before.map(|s| scaled(0., s)), &now.map(|s| scaled(4., s)), &[], false),
            as_floats(&pack(&[scaled(1., [-1., 1., 1.]), scaled(1., [1.; 3])]))
        );
    }

    #[test]
    fn an_instance_that_was_not_finite_does_not_streak_from_another() {
        let now = [at(9.), at(2.)];
        assert_eq!(blend(&[at(9.), at(f32::NAN)], &now, &[], false), as_floats(&pack(&now)));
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
            let blended = blend(&turned(0.), &turned(1.), &[], true);
            for (ours, expected) in blended.iter().zip(as_floats(&pack(&turned(0.25)))) {
                assert!((ours - expected).abs() < 1e-4, "{blended:?} at {angle}");
            }
        }
    }
}
