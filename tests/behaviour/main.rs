//! What users see, with no engine.

/// Packs one instance of a struct made of these fields, and gives its record.
macro_rules! record {
    ($(mmbuf($($option:tt)*);)? $($(#[$attribute:meta])+ $type:ty = $value:expr),*) => {{
        #[derive(mmbuf::MultiMeshInstance)]
        $(#[mmbuf($($option)*)])?
        struct Item($($(#[$attribute])+ $type),*);

        mmbuf::MultiMeshInstance::pack(&Item($($value),*))
    }};
}

/// The same, as floats.
macro_rules! floats {
    ($($fields:tt)*) => { mmbuf::as_floats(&[record!($($fields)*)]).to_vec() };
}

/// The record of these fields beside a transform that does not matter.
macro_rules! data {
    ($($fields:tt)*) => { record!(#[transform2d(scale)] f32 = 1., $($fields)*) };
}

mod allocations;
mod awkward;
mod bounds;
mod bulk;
mod color;
mod custom;
mod errors;
mod extras;
mod from;
mod game_types;
mod known_values;
mod math_libraries;
mod shader;
mod structs;
mod up;

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32) {
    let close = actual.len() == expected.len()
        && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close, "{actual:?} is not within {tolerance} of {expected:?}");
}

fn random<const N: usize>(rng: &mut fastrand::Rng, size: f32) -> [f32; N] {
    std::array::from_fn(|_| (rng.f32() * 2. - 1.) * size)
}
