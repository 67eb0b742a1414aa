//! The sRGB transfer function.

use super::math::{Math, Scalar};

/// One channel of one instance, for a color that the kernel cannot convert as a whole.
#[inline]
pub(crate) fn srgb_to_linear(channel: f32) -> f32 {
    channel_to_linear(Scalar, channel)
}

/// Converts red, green and blue, and leaves alpha.
#[inline(always)]
pub(super) fn to_linear<M: Math>(math: M, [r, g, b, a]: [M::F; 4]) -> [M::F; 4] {
    [channel_to_linear(math, r), channel_to_linear(math, g), channel_to_linear(math, b), a]
}

#[inline(always)]
fn channel_to_linear<M: Math>(math: M, channel: M::F) -> M::F {
    const KNEE: f32 = 0.04045;
    // The limits keep the unused branch finite and free of slow subnormals. The upper limit
    // is high enough that its result still overflows.
    let limited = math.min(math.max(channel, math.splat(KNEE)), math.splat(1e17));
    let curve = power_2_4(math, (limited - 1.) * (1. / 1.055) + 1.);
    let on_curve = math.less(math.splat(KNEE.next_down()), channel);
    math.select(on_curve, curve, channel * (1. / 12.92))
}

/// `x` to the power 2.4, as the cube of `x * x^(-1/5)`, to a relative 1e-6.
#[inline(always)]
fn power_2_4<M: Math>(math: M, x: M::F) -> M::F {
    // The bits of a float are close to its logarithm, so scaling them guesses a root to 4%.
    const GUESS_OFFSET: f32 = 1.2 * (127. - 0.045) * (1 << 23) as f32;
    let mut root = math.number_as_bits(math.bits_as_number(x) * -0.2 + GUESS_OFFSET);
    for _newton_step in 0..3 {
        let square = root * root;
        root = root - (x * root * (square * square) - 1.) * (root * 0.2);
    }
    let base = x * root;
    base * base * base
}
