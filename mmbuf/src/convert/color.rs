//! Colors, as floats or as bytes.

/// Gives a trait the error for a value that is no color.
macro_rules! explaining_colors {
    ($definition:item) => {
        #[diagnostic::on_unimplemented(
            message = "`{Self}` cannot be packed into exactly {N} of a color's lanes",
            label = "this `#[color]` cannot pack it",
            note = "a whole color is 3 or 4 floats or bytes, such as `[u8; 4]`, `[f32; 3]`, `Vec4` or `Color`",
            note = "named lanes, such as `rgb` or `a`, take one `f32`, `f64` or `u8` each, and one lane also takes a `bool`",
            note = "a whole number could be a float or a byte, so write `1.0` for full, or `255_u8`",
            note = "for an `Option`, an enum or a nested value, put the attribute on the struct and end it with `from = EXPRESSION`",
            note = "if it is a type named here, it is from another version of glam, or from a library whose feature is off: turn on mmbuf's `glam-032`, `glam-033`, `glam-034`, `nalgebra` or `godot`, or pass an array by `from`"
        )]
        $definition
    };
}

explaining_colors! {
    /// A field for `N` lanes of `#[color]`: 4 for all of it, or as many as the attribute names.
    pub trait ToColor<const N: usize> {
        /// The lanes as floats, where 1 is full.
        fn to_color(&self) -> [f32; N];

        /// The lanes for the `u8` format. Override it if you already hold bytes.
        #[inline(always)]
        fn to_color_bytes(&self) -> [u8; N] {
            let floats = self.to_color();
            map_lanes!(floats, |lane| to_byte(lane))
        }
    }
}

forward_references!(ToColor<N>);

/// Times 255, clamped and truncated, with NaN as 0. Godot 3 multiplies in `f64`, and an `f32`
/// product would round some values up into the next byte.
#[inline(always)]
pub(crate) fn to_byte(lane: f32) -> u8 {
    // Unlike a cast, this vectorises: adding `SHIFT` rounds to the nearest integer and leaves it
    // in the low bits, and taking off just under a half first makes that a truncation.
    const SHIFT: f64 = (3_u64 << 51) as f64;
    let lane = if lane > 0. { lane } else { 0. };
    let lane = if lane < 1. { lane } else { 1. };
    (lane as f64 * 255. - (0.5 - 1e-12) + SHIFT).to_bits() as u8
}

macro_rules! channels {
    ($($channel:ty: $full:literal, |$lane:ident| $float:expr $(, $bytes:item)?;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<const N: usize> ToColor<N> for [$channel; N] {
            #[inline(always)]
            fn to_color(&self) -> [f32; N] {
                map_lanes!(self, |$lane| $float)
            }

            $(#[inline(always)] $bytes)?
        }

        forward!([] ToColor<1> for $channel as [$channel; 1], |alpha| &[*alpha]);
        forward!([] ToColor<4> for [$channel; 3] as [$channel; 4], |rgb| &[rgb[0], rgb[1], rgb[2], $full]);
    )*};
}

channels! {
    f32: 1., |lane| lane;
    f64: 1., |lane| lane as f32;
    u8: 255, |lane| lane as f32 / 255., fn to_color_bytes(&self) -> [u8; N] { *self };
}

forward!([] ToColor<1> for bool as f32, |is_full| &f32::from(*is_full));
