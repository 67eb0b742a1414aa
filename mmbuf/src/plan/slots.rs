//! Keeps slots that draw nothing from spoiling the engine's own AABB. The engine computes that AABB
//! over all slots, and does so for every copy of a resource.

use super::stride::with_stride;
use crate::layout::{Format, Layout};

#[inline]
pub(crate) fn is_finite(record: &[f32], layout: Layout) -> bool {
    record[..layout.transform.floats()].iter().fold(true, |all, float| all & float.is_finite())
}

/// Fills the slots from `count` on with a copy of a live instance.
pub(crate) fn fill_spares(floats: &mut [f32], layout: Layout, count: usize) {
    with_stride!(layout.stride(), N => {
        let (live, spares) = floats.as_chunks_mut::<N>().0.split_at_mut(count);
        if !spares.is_empty() {
            spares.fill(*live.iter().find(|record| is_finite(*record, layout)).unwrap_or(&[0.; N]));
        }
    });
}

/// Replaces each record whose transform is not finite with a stand-in, an invisible copy of its neighbour.
/// Calls `copied` with the neighbour's slot and the stand-in's slot.
///
/// The stand-in has zero scale and zero alpha. A shader that ignores both, as an opaque billboard does,
/// draws the stand-in exactly under the neighbour.
pub(crate) fn hide_non_finite(
    floats: &mut [f32],
    layout: Layout,
    mut copied: impl FnMut(usize, usize),
) {
    let stride = layout.stride();
    let last_drawn = floats.chunks_exact(stride).rposition(|record| !is_undrawn(record, layout));
    let Some(mut neighbour) = last_drawn else { return };
    for slot in (0..floats.len() / stride).rev() {
        if !is_undrawn(&floats[slot * stride..], layout) {
            neighbour = slot;
            continue;
        }
        floats.copy_within(neighbour * stride..(neighbour + 1) * stride, slot * stride);
        let (transform, rest) = floats[slot * stride..].split_at_mut(layout.transform.floats());
        for row in transform.as_chunks_mut::<4>().0 {
            // Negative zeroes distinguish a stand-in from a real scale of zero, which should
            // interpolate.
            row[..3].fill(-0.);
        }
        match layout.color {
            Some(Format::F32) => rest[3] = 0.,
            Some(Format::U8) => bytemuck::bytes_of_mut(&mut rest[0])[3] = 0,
            None => {}
        }
        copied(neighbour, slot);
    }
}

/// Whether a transform is not finite, or was hidden for that reason.
pub(super) fn is_undrawn(record: &[f32], layout: Layout) -> bool {
    let rows = record[..layout.transform.floats()].as_chunks::<4>().0;
    let mut basis = rows.iter().flat_map(|row| &row[..3]);
    !is_finite(record, layout) || basis.all(|float| float.to_bits() == (-0_f32).to_bits())
}

/// Copies records that hold a 3D transform and custom data, and inserts a white color between the
/// two.
pub(crate) fn insert_white(narrow: &[f32], wide: &mut [f32]) {
    let narrow = bytemuck::cast_slice::<_, [[f32; 4]; 4]>(narrow);
    for (&[x, y, z, custom], wide) in narrow.iter().zip(bytemuck::cast_slice_mut(wide)) {
        *wide = [x, y, z, [1.; 4], custom];
    }
}

/// The inverse of `insert_white`, if every color is white.
pub(crate) fn remove_white(wide: &[f32]) -> Option<Vec<f32>> {
    let wide = bytemuck::cast_slice::<_, [[f32; 4]; 5]>(wide);
    let narrow = wide.iter().flat_map(|&[x, y, z, _, custom]| [x, y, z, custom]).flatten();
    wide.iter().all(|record| record[3] == [1.; 4]).then(|| narrow.collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::TransformFormat;

    const FLAT: Layout =
        Layout { transform: TransformFormat::Transform2d, color: None, custom: None };
    const LIVE: [f32; 8] = [1., 0., 0., 5., 0., 1., 0., 6.];

    #[test]
    fn spares_and_broken_transforms_stay_at_a_live_instance() {
        let mut records = [[f32::NAN; 8], LIVE, [900.; 8]];
        fill_spares(records.as_flattened_mut(), FLAT, 2);
        hide_non_finite(records.as_flattened_mut(), FLAT, |_, _| {});
        assert_eq!(records, [[0., 0., 0., 5., 0., 0., 0., 6.], LIVE, LIVE]);
        assert!(is_undrawn(&records[0], FLAT) && !is_undrawn(&[0.; 8], FLAT));
    }

    #[test]
    fn a_twin_has_all_that_its_neighbour_has_but_size_and_alpha() {
        let layout = Layout { color: Some(Format::F32), custom: Some(Format::F32), ..FLAT };
        let live = |x: f32| [[1., 0., 0., x], [0., 1., 0., 6.], [x; 4], [-x; 4]];
        let stand_in = |x: f32| [[0., 0., 0., x], [0., 0., 0., 6.], [x, x, x, 0.], [-x; 4]];
        let mut records = [1., f32::NAN, 3., f32::INFINITY].map(live);
        let mut copies = Vec::new();
        let floats = records.as_flattened_mut().as_flattened_mut();
        hide_non_finite(floats, layout, |from, to| copies.push((from, to)));
        assert_eq!(records, [live(1.), stand_in(3.), live(3.), stand_in(3.)]);
        assert_eq!(copies, [(2, 3), (2, 1)]);
    }

    #[test]
    fn white_comes_out_again_but_a_real_color_does_not() {
        let narrow = (0..32_u8).map(f32::from).collect::<Vec<_>>();
        let mut wide = [0.; 40];
        insert_white(&narrow, &mut wide);
        assert_eq!(remove_white(&wide), Some(narrow));
        wide[32] = 0.5;
        assert_eq!(remove_white(&wide), None);
    }
}
