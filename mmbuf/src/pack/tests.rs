//! Both loops, at every SIMD level that this machine has, against one instance at a time.

use fastrand::Rng;
use fearless_simd::Level;

use super::fused::{BLOCK, pack_blocks};
use super::room::Room;
use crate::description::Description;
use crate::kernel::{BoundsBuilder, finish, levels};
use crate::{Aabb, Error, Layout, MultiMeshInstance, Rows2d, Rows3d, as_floats};

const MESH: Aabb = Aabb { min: [-1., 0.25, -3.], max: [0.5, 2., -1.] };

/// Mostly ordinary floats, with awkward ones often enough to share a block with them.
fn floats<const N: usize>(rng: &mut Rng) -> [f32; N] {
    const AWKWARD: [f32; 9] = [0., -0., 1e-42, -1e-25, 2e4, 1e9, -3e38, f32::INFINITY, f32::NAN];
    let size = if rng.u8(..12) == 0 { AWKWARD[rng.usize(..AWKWARD.len())] } else { 5. };
    std::array::from_fn(|_| match rng.u8(..60) {
        0 => AWKWARD[rng.usize(..AWKWARD.len())],
        _ => size * (rng.f32() * 2. - 1.),
    })
}

/// The bits of the floats, with every NaN alike.
fn bits<P: bytemuck::Pod>(records: &[P]) -> Vec<u32> {
    as_floats(records)
        .iter()
        .map(|float| if float.is_nan() { u32::MAX } else { float.to_bits() })
        .collect()
}

/// `T` as an optimised crate derives it, so that plain `cargo test` takes the loop that ships.
struct Optimised<T>(T);

impl<T: MultiMeshInstance> MultiMeshInstance for Optimised<T> {
    type Packed = T::Packed;
    const LAYOUT: Layout = T::LAYOUT;
    const __DESCRIPTION: Description = Description { optimised: true, ..T::__DESCRIPTION };

    fn pack(&self) -> T::Packed {
        self.0.pack()
    }

    fn __stage(&self) -> T::Packed {
        self.0.__stage()
    }
}

fn check<T: MultiMeshInstance>(random: impl Fn(&mut Rng) -> T) {
    let mut rng = Rng::with_seed(7);
    for count in (0..=3 * BLOCK + 1).chain([159, 160, 161, 50 * BLOCK]) {
        let items: Vec<T> = (0..count).map(|_| random(&mut rng)).collect();
        let singles: Vec<T::Packed> = items.iter().map(T::pack).collect();
        let mut single_bounds = BoundsBuilder::checked(MESH).unwrap();
        for item in &items {
            finish(
                Level::new(),
                T::__DESCRIPTION.staging,
                bytemuck::cast_slice_mut(&mut [item.__stage()]),
                T::STRIDE,
                &mut single_bounds,
            );
        }
        let expected = (bits(&singles), single_bounds.build());

        let mut out = vec![0.; count * T::STRIDE];
        let bounds = crate::pack_with_bounds(&items, &mut out, MESH).unwrap();
        assert_eq!((bits(&out), bounds), expected, "a slice of {count}");
        for spare in [0, 200] {
            let mut out = vec![0.; (count + spare) * T::STRIDE];
            let (packed, bounds) = crate::pack_iter_with_bounds(&items, &mut out, MESH).unwrap();
            assert_eq!(
                (bits(&out[..packed * T::STRIDE]), bounds),
                expected,
                "an iterator of {count}"
            );
        }

        if count > 0 {
            let mut out = vec![0.; count / 2 * T::STRIDE];
            assert_eq!(
                crate::pack_iter_into(&items, &mut out),
                Err(Error::BufferFull { capacity: count / 2 })
            );
            assert_eq!(bits(&out), expected.0[..out.len()]);
        }

        for level in levels() {
            let mut records: Vec<T::Packed> = items.iter().map(T::__stage).collect();
            let mut bounds = BoundsBuilder::checked(MESH).unwrap();
            finish(
                level,
                T::__DESCRIPTION.staging,
                bytemuck::cast_slice_mut(&mut records),
                T::STRIDE,
                &mut bounds,
            );
            assert_eq!((bits(&records), bounds.build()), expected, "{count} in place at {level:?}");

            if count % BLOCK == 0 {
                records.fill(bytemuck::Zeroable::zeroed());
                let mut bounds = BoundsBuilder::checked(MESH).unwrap();
                pack_blocks(
                    level,
                    &items,
                    Room { records: &mut records, extras: &mut [] },
                    &mut bounds,
                );
                assert_eq!(
                    (bits(&records), bounds.build()),
                    expected,
                    "{count} fused at {level:?}"
                );
            }
        }
    }
}

macro_rules! bulk_equals_single {
    ($($test:ident: $(#[$attribute:meta] $type:ty),*;)*) => {$(
        #[test]
        fn $test() {
            #[derive(MultiMeshInstance)]
            #[mmbuf(crate = crate)]
            struct Item($(#[$attribute] $type),*);

            check(|rng| Optimised(Item($(bytemuck::cast(floats::<{ size_of::<$type>() / 4 }>(rng))),*)));
        }
    )*};
}

struct Columns([[f32; 3]; 3]);

impl crate::convert::ToBasis for Columns {
    fn to_axes(&self) -> [[f32; 3]; 3] {
        self.0
    }
}

fn columns(axes: &[[f32; 3]; 3]) -> Columns {
    Columns(*axes)
}

#[test]
fn direction_along_up() {
    #[derive(MultiMeshInstance)]
    #[mmbuf(crate = crate)]
    #[transform3d(direction, from = self.0.map(|component| component * self.1))]
    struct Item(#[transform3d(up)] [f32; 3], f32);

    check(|rng| Optimised(Item(floats(rng), floats::<1>(rng)[0])));
}

bulk_equals_single! {
    whole_3d: #[transform3d] Rows3d, #[color(u8)] [f32; 4];
    whole_2d: #[transform2d] Rows2d, #[color(srgb_to_linear)] [f32; 4], #[custom(u8)] [u8; 4];
    quaternion: #[transform3d(position)] [f32; 3], #[transform3d(rotation)] [f32; 4], #[transform3d(scale)] [f32; 3];
    euler: #[transform3d(euler)] [f32; 3], #[transform3d(scale)] f32, #[color(srgb_to_linear)] [f32; 3];
    yaw: #[transform3d(position)] [f32; 3], #[transform3d(yaw)] f32, #[custom] [f32; 4];
    direction_3d: #[transform3d(direction)] [f32; 3], #[color] [u8; 4], #[custom(yz)] [f32; 2];
    up: #[transform3d(up)] [f32; 3], #[color(r, srgb_to_linear)] f32, #[color(gb)] [f32; 2];
    yaw_and_up: #[transform3d(yaw)] f32, #[transform3d(up)] [f32; 3], #[color(ba, srgb_to_linear)] [f32; 2];
    direction_and_up: #[transform3d(direction)] [f32; 3], #[transform3d(up)] [f32; 3], #[transform3d(scale)] [f32; 3];
    basis: #[transform3d(position)] [f32; 3], #[transform3d(basis, with = columns)] [[f32; 3]; 3], #[transform3d(scale)] [f32; 3];
    angle: #[transform2d(position)] [f32; 2], #[transform2d(rotation)] f32, #[transform2d(scale)] [f32; 2];
    direction_2d: #[transform2d(direction)] [f32; 2], #[color(u8)] [u8; 4];
}
