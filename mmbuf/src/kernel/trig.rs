//! Sine and cosine, to about 1e-7 for every finite angle.

use std::f64::consts::{FRAC_PI_2, TAU};

use super::math::Math;

/// Up to here the quarter turns in an angle fit 13 bits, which keeps the products below exact.
const LARGE_ANGLE: f32 = 12_000.;

// A quarter turn as a sum, whose first two terms have 8 and 11 significant bits.
const QUARTER_HIGH: f64 = 201. / 128.;
const QUARTER_MIDDLE: f64 = 2029. / 4_194_304.;
const QUARTER_LOW: f64 = FRAC_PI_2 - QUARTER_HIGH - QUARTER_MIDDLE;

#[inline(always)]
pub(super) fn sin_cos<M: Math>(math: M, mut angle: M::F) -> [M::F; 2] {
    if math.any(math.less(math.splat(LARGE_ANGLE), math.abs(angle))) {
        let mut wrapped = angle;
        wrap_large(math.each(&mut wrapped));
        angle = wrapped;
    }
    let quarters = round::<M>(angle * std::f32::consts::FRAC_2_PI);
    let rest = angle
        - quarters * QUARTER_HIGH as f32
        - quarters * QUARTER_MIDDLE as f32
        - quarters * QUARTER_LOW as f32;

    // Taylor series, on an eighth of a turn either way. Their terms are summed in pairs, so that
    // fewer operations wait for each other.
    let square = rest * rest;
    let fourth = square * square;
    let sin = (square * (1. / 362_880.) - 1. / 5040.) * fourth + (square * (1. / 120.) - 1. / 6.);
    let sin = sin * (square * rest) + rest;
    let cos = (square * (1. / 40_320.) - 1. / 720.) * fourth + (square * (1. / 24.) - 0.5);
    let cos = cos * square + 1.;

    // Add back the quarter turns that were taken off. The quadrant counts them from -2 to 2.
    let quadrant = quarters - round::<M>(quarters * 0.25) * 4.;
    let quadrant_cos = math.splat(1.) - math.abs(quadrant);
    let quadrant_sin = quadrant * (quadrant_cos + 1.);
    [sin * quadrant_cos + cos * quadrant_sin, cos * quadrant_cos - sin * quadrant_sin]
}

/// The nearest integer, for values below 2^22: the sum has no bits left for a fraction.
#[inline(always)]
fn round<M: Math>(value: M::F) -> M::F {
    const SHIFT: f32 = (3_u32 << 22) as f32;
    value + SHIFT - SHIFT
}

#[cold]
fn wrap_large(angles: &mut [f32]) {
    for angle in angles.iter_mut().filter(|angle| angle.abs() > LARGE_ANGLE) {
        *angle = wrap_angle(f64::from(*angle));
    }
}

/// The same angle within half a turn of zero, where an `f32` holds it well.
#[inline]
pub(crate) fn wrap_angle(angle: f64) -> f32 {
    const SHIFT: f64 = (3_u64 << 51) as f64;
    if angle.abs() < 1e9 {
        let turns = angle * (1. / TAU) + SHIFT - SHIFT;
        (angle - turns * TAU) as f32
    } else {
        // `TAU` is too coarse from here on, while the standard library reduces exactly.
        angle.sin().atan2(angle.cos()) as f32
    }
}
