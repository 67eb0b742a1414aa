//! The sRGB transfer function.

use super::lanes::{Lanes, Single};

/// One channel of one instance, for a record that has no room to stage it.
#[inline]
pub(crate) fn srgb_to_linear(channel: f32) -> f32 {
    channel_to_linear(Single, channel)
}

/// Converts red, green and blue, and leaves alpha.
#[inline(always)]
pub(super) fn to_linear<L: Lanes>(lanes: L, [r, g, b, a]: [L::F; 4]) -> [L::F; 4] {
    [channel_to_linear(lanes, r), channel_to_linear(lanes, g), channel_to_linear(lanes, b), a]
}

#[inline(always)]
fn channel_to_linear<L: Lanes>(lanes: L, channel: L::F) -> L::F {
    const KNEE: f32 = 0.04045;
    // The limits keep the unused branch finite and free of slow subnormals. 1e17 still overflows.
    let limited = lanes.min(lanes.max(channel, lanes.splat(KNEE)), lanes.splat(1e17));
    let curve = power_2_4(lanes, (limited - 1.) * (1. / 1.055) + 1.);
    let on_curve = lanes.less(lanes.splat(KNEE.next_down()), channel);
    lanes.select(on_curve, curve, channel * (1. / 12.92))
}

/// `x` to the power 2.4, as the cube of `x * x^(-1/5)`, to a relative 1e-6.
#[inline(always)]
fn power_2_4<L: Lanes>(lanes: L, x: L::F) -> L::F {
    // The bits of a float are close to its logarithm, so scaling them guesses a root to 4%.
    const GUESS_OFFSET: f32 = 1.2 * (127. - 0.045) * (1 << 23) as f32;
    let mut root = lanes.number_as_bits(lanes.bits_as_number(x) * -0.2 + GUESS_OFFSET);
    for _newton_step in 0..3 {
        let square = root * root;
        root = root - (x * root * (square * square) - 1.) * (root * 0.2);
    }
    let base = x * root;
    base * base * base
}
