//! The cases that the real engines judge, shared with the tests of their recorded answers.

use std::collections::BTreeMap;

use fastrand::Rng;
use glam::{Affine2, Affine3A, Mat3, Quat, Vec2, Vec3, Vec4};
use mmbuf::{Layout, MultiMeshInstance};
use serde::{Deserialize, Serialize};

/// One instance, in every form that a case may take it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sample {
    axes: [[f32; 3]; 3],
    position: [f32; 3],
    quaternion: [f32; 4],
    /// Euler angles or a direction. Its first component is also the lone angle.
    turn: [f32; 3],
    basis: [[f32; 3]; 3],
    up: [f32; 3],
    /// The direction that goes with `up`.
    ahead: [f32; 3],
    scale: [f32; 3],
    color: [f32; 4],
    custom: [f32; 4],
}

/// `up`, `ahead`, and a factor for `basis`.
const AWKWARD: [([f32; 3], [f32; 3], f32); 8] = [
    ([0., 0., 0.], [1., 2., 3.], 0.),
    ([0., -2., 0.], [1., 2., 3.], -1.),
    ([1., 2., 3.], [0., 0., 0.], 1.),
    ([1., 2., 3.], [2., 4., 6.], 1.),
    ([1., -2., 3.], [-3., 6., -9.], 1.),
    ([0., 1., 0.], [0., -1., 0.], 1.),
    ([1e-30, -2e-30, 3e-30], [3e30, 1e30, -2e30], 1e-30),
    ([3e38, 1e38, -2e38], [1e-40, 2e-40, 3e-40], 1e30),
];

/// `count` ordinary samples, and then the awkward ones.
pub fn samples(count: usize) -> Vec<Sample> {
    let mut samples = random_samples(count + AWKWARD.len());
    for (sample, (up, ahead, size)) in samples[count..].iter_mut().zip(AWKWARD) {
        let basis = sample.basis.map(|axis| axis.map(|component| component * size));
        *sample = Sample { up, ahead, basis, ..*sample };
    }
    samples
}

/// Seeded samples with no symmetry, mirrored scales, and colors a little out of range.
fn random_samples(count: usize) -> Vec<Sample> {
    fn between<const N: usize>(rng: &mut Rng, low: f32, high: f32) -> [f32; N] {
        std::array::from_fn(|_| low + rng.f32() * (high - low))
    }
    let rng = &mut Rng::with_seed(2027);
    (0..count)
        .map(|index| Sample {
            axes: [(); 3].map(|()| between(rng, -4., 4.)),
            position: between(rng, -100., 100.),
            quaternion: between(rng, -2., 2.),
            turn: between(rng, -7., 7.),
            basis: [(); 3].map(|()| between(rng, -4., 4.)),
            up: between(rng, -3., 3.),
            ahead: between(rng, -3., 3.),
            scale: between(rng, -2., 2.),
            color: between(rng, -0.1, 1.1),
            // Every other one lies just below a step of the `u8` format.
            custom: match index % 2 {
                0 => between(rng, -0.5, 1.5),
                _ => [(); 4].map(|()| (f32::from(rng.u8(1..)) / 255.).next_down()),
            },
        })
        .collect()
}

/// What an engine's own setters made of some samples: each case's buffer, in hex.
#[derive(Serialize, Deserialize)]
pub struct Verdict {
    /// The inputs.
    pub samples: Vec<Sample>,
    /// The buffers, by the name of the case.
    pub buffers: BTreeMap<String, String>,
}

/// One derived struct.
pub struct Case {
    /// Its words tell the engine's script what to do: the dimensions, the way of giving the
    /// transform, the formats of the color and the custom data, and any options.
    pub name: String,
    /// The struct's layout.
    pub layout: Layout,
    pack: fn(&[Sample]) -> Vec<f32>,
}

fn case<T: MultiMeshInstance + for<'a> From<&'a Sample>>(name: &str) -> Case {
    let pack = |samples: &[Sample]| {
        let items: Vec<T> = samples.iter().map(T::from).collect();
        bytemuck::cast_slice(&mmbuf::pack(&items)).to_vec()
    };
    Case { name: name.to_owned(), layout: T::LAYOUT, pack }
}

macro_rules! case {
    ($name:expr, $(#[$option:meta])? |$sample:ident| $(#[$attribute:meta] $type:ty = $value:expr),*) => {{
        #[derive(MultiMeshInstance)]
        $(#[$option])?
        struct Item($(#[$attribute] $type),*);

        impl From<&Sample> for Item {
            fn from($sample: &Sample) -> Self {
                Self($($value),*)
            }
        }
        case::<Item>($name)
    }};
}

fn whole3d(Sample { axes: [x, y, z], position, .. }: &Sample) -> Affine3A {
    Affine3A::from_cols_array_2d(&[*x, *y, *z, *position])
}

fn whole2d(sample: &Sample) -> Affine2 {
    Affine2::from_cols(flat(sample.axes[0]), flat(sample.axes[1]), flat(sample.position))
}

fn flat([x, y, _]: [f32; 3]) -> Vec2 {
    Vec2::new(x, y)
}

/// The cases of an engine: all of its layouts, and every way of giving a transform.
pub fn cases(godot: u8) -> Vec<Case> {
    let mut cases = Vec::new();
    macro_rules! layouts {
        ($($formats:literal: $(color $color:ident)? , $(custom $custom:ident)?;)*) => {$(
            cases.push(case!(concat!("3d whole ", $formats), |s| #[transform3d] Affine3A = whole3d(s)
                $(, #[color($color)] Vec4 = s.color.into())? $(, #[custom($custom)] [f32; 4] = s.custom)?));
            cases.push(case!(concat!("2d whole ", $formats), |s| #[transform2d] Affine2 = whole2d(s)
                $(, #[color($color)] Vec4 = s.color.into())? $(, #[custom($custom)] [f32; 4] = s.custom)?));
        )*};
    }
    layouts! {
        "none none": , ; "none u8": , custom u8; "none f32": , custom f32;
        "u8 none": color u8, ; "u8 u8": color u8, custom u8; "u8 f32": color u8, custom f32;
        "f32 none": color f32, ; "f32 u8": color f32, custom u8; "f32 f32": color f32, custom f32;
    }
    macro_rules! parts {
        ($name:literal, $(#[$option:meta])? $transform:ident, $vector:path, $type:ty, |$s:ident| $(#[$turn:meta] $turn_type:ty = $value:expr),*) => {
            cases.push(case!($name, $(#[$option])? |$s| #[$transform(scale)] $type = $vector($s.scale),
                $(#[$turn] $turn_type = $value,)* #[$transform(position)] $type = $vector($s.position)))
        };
    }
    parts!("3d unturned none none", transform3d, Vec3::from, Vec3, |s|);
    parts!("3d rotation none none", transform3d, Vec3::from, Vec3, |s| #[transform3d(rotation)]
    Quat =
        Quat::from_array(s.quaternion));
    parts!("3d euler none none", transform3d, Vec3::from, Vec3, |s| #[transform3d(euler)]
    [f32; 3] = s.turn);
    parts!("3d yaw none none", transform3d, Vec3::from, Vec3, |s| #[transform3d(yaw)]
    f32 = s.turn[0]);
    parts!("3d direction none none", transform3d, Vec3::from, Vec3, |s| #[transform3d(
        direction
    )]
    [f32; 3] = s.turn);
    parts! { "3d basis none none", transform3d, Vec3::from, Vec3,
    |s| #[transform3d(basis)] Mat3 = Mat3::from_cols_array_2d(&s.basis) }
    parts! { "3d up none none", transform3d, Vec3::from, Vec3,
    |s| #[transform3d(up)] [f32; 3] = s.up }
    parts! { "3d yaw_and_up none none", transform3d, Vec3::from, Vec3,
    |s| #[transform3d(yaw)] f32 = s.turn[0], #[transform3d(up)] [f32; 3] = s.up }
    parts! { "3d direction_and_up none none", transform3d, Vec3::from, Vec3,
    |s| #[transform3d(up)] [f32; 3] = s.up, #[transform3d(direction)] [f32; 3] = s.ahead }
    parts!("2d unturned none none", transform2d, flat, Vec2, |s|);
    parts!("2d rotation none none", transform2d, flat, Vec2, |s| #[transform2d(rotation)]
    f32 = s.turn[0]);
    parts!("2d direction none none", transform2d, flat, Vec2, |s| #[transform2d(direction)]
    Vec2 = flat(s.turn));
    parts!(
        "2d rotation none none flip_y",
        #[mmbuf(flip_y)]
        transform2d,
        flat,
        Vec2,
        |s| #[transform2d(rotation)]
        f32 = s.turn[0]
    );
    cases.push(case!(
        "2d whole none none flip_y",
        #[mmbuf(flip_y)]
        |s| #[transform2d]
        Affine2 = whole2d(s)
    ));
    // Godot 3 does not give scripts its sRGB conversion.
    if godot == 4 {
        cases.retain(|case| case.layout.fits_godot4());
        cases.push(case!(
            "3d whole f32 none srgb",
            |s| #[transform3d]
            Affine3A = whole3d(s),
            #[color(srgb_to_linear)]
            [f32; 4] = s.color
        ));
    }
    cases
}

/// Panics unless mmbuf packs every case as the engine did: bit for bit, or to 1e-5 where either
/// had to compute.
pub fn assert_agrees(godot: u8, verdict: &Verdict) {
    let cases = cases(godot);
    let layouts: std::collections::HashSet<Layout> = cases.iter().map(|case| case.layout).collect();
    assert_eq!(layouts.len(), if godot == 4 { 8 } else { 18 });
    for Case { name, pack, .. } in cases {
        // Repeated, so that even a few samples fill the widest vectors.
        let ours = pack(&vec![verdict.samples.clone(); 7].concat());
        let hex = verdict.buffers[&name].repeat(7);
        assert_eq!(ours.len() * 8, hex.len(), "the length of `{name}`");
        let computed = !name.contains("whole") || name.contains("srgb");
        for (index, ours) in ours.into_iter().enumerate() {
            let theirs = f32::from_bits(
                u32::from_str_radix(&hex[index * 8..][..8], 16).unwrap().swap_bytes(),
            );
            let agree = if name.contains("basis") {
                ours == theirs
            } else if computed {
                (ours - theirs).abs() <= 1e-5
            } else {
                ours.to_bits() == theirs.to_bits()
            };
            assert!(
                agree,
                "`{name}`, float {index}: mmbuf has {ours:?} and Godot {godot} has {theirs:?}"
            );
        }
    }
}
