//! Keeps slots that draw nothing out of the bounds that the engine computes over all of them, as
//! it does for every copy of a resource.

use super::with_stride;
use crate::layout::Layout;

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

/// Shrinks each transform that is not finite to a point at a live instance, still unseen.
pub(crate) fn collapse_non_finite(floats: &mut [f32], layout: Layout) {
    let mut records = floats.chunks_exact(layout.stride());
    let Some(live) = records.find(|record| is_finite(record, layout)) else { return };
    // Negative zeroes tell it from a scale of zero, which should blend.
    let point = &mut [-0.; 12][..layout.transform.floats()];
    (3..point.len()).step_by(4).for_each(|origin| point[origin] = live[origin]);
    for record in floats.chunks_exact_mut(layout.stride()) {
        if !is_finite(record, layout) {
            record[..point.len()].copy_from_slice(point);
        }
    }
}

/// Whether a transform is not finite, or was collapsed for that reason.
pub(super) fn is_undrawn(record: &[f32], layout: Layout) -> bool {
    let rows = record[..layout.transform.floats()].as_chunks::<4>().0;
    let mut basis = rows.iter().flat_map(|row| &row[..3]);
    !is_finite(record, layout) || basis.all(|float| float.to_bits() == (-0_f32).to_bits())
}

/// Copies records of a 3D transform and custom data to ones with a white color between the two.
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
        collapse_non_finite(records.as_flattened_mut(), FLAT);
        assert_eq!(records, [[0., 0., 0., 5., 0., 0., 0., 6.], LIVE, LIVE]);
        assert!(is_undrawn(&records[0], FLAT) && !is_undrawn(&[0.; 8], FLAT));
    }

    #[test]
    fn white_comes_out_again_but_a_real_color_does_not() {
        let (narrow, mut wide) = ((0..32_u8).map(f32::from).collect::<Vec<_>>(), [0.; 40]);
        insert_white(&narrow, &mut wide);
        assert_eq!(remove_white(&wide), Some(narrow));
        wide[32] = 0.5;
        assert_eq!(remove_white(&wide), None);
    }
}
