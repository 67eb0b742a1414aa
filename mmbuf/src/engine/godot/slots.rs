//! Keeps slots that draw nothing out of the bounds that the engine computes over all of them.

use crate::layout::Layout;

fn is_finite(record: &[f32], layout: Layout) -> bool {
    record[..layout.transform.floats()].iter().all(|float| float.is_finite())
}

/// Fills the slots from `count` on with a copy of a live instance.
pub(super) fn fill_spares(floats: &mut [f32], layout: Layout, count: usize) {
    let (live, spares) = floats.split_at_mut(count * layout.stride());
    if let Some(model) = live.chunks_exact(layout.stride()).find(|record| is_finite(record, layout))
    {
        spares.chunks_exact_mut(layout.stride()).for_each(|spare| spare.copy_from_slice(model));
    }
}

/// Shrinks each transform that is not finite to a point at a live instance, still unseen.
pub(super) fn collapse_non_finite(floats: &mut [f32], layout: Layout) {
    let mut point = [0.; 12];
    let point = &mut point[..layout.transform.floats()];
    if let Some(model) =
        floats.chunks_exact(layout.stride()).find(|record| is_finite(record, layout))
    {
        (3..point.len()).step_by(4).for_each(|origin| point[origin] = model[origin]);
    }
    for record in
        floats.chunks_exact_mut(layout.stride()).filter(|record| !is_finite(record, layout))
    {
        record[..point.len()].copy_from_slice(point);
    }
}
