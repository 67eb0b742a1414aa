//! Divides a node's instances between its two passes.
//!
//! The engine draws a whole MultiMesh into each shadow cascade that the MultiMesh touches. If most
//! visible instances are too far away to cast a shadow, it is cheaper to send the casters a second
//! time, in a pass of their own.

/// Returns whether the passes are apart, so that the second casts all shadows and the first none.
///
/// Otherwise the first pass casts the shadows of the `seen` instances, which are removed from
/// `casters`. Both lists are sorted. `was_apart` is the last answer, which is kept in a close case,
/// or `None` if the passes cannot be apart.
pub(crate) fn separate_casters(
    seen: &[u32],
    casters: &mut Vec<u32>,
    was_apart: Option<bool>,
) -> bool {
    let is_apart = was_apart.is_some_and(|was_apart| {
        let mut is_seen = membership_test(seen);
        let seen_casters = casters.iter().filter(|&&index| is_seen(index)).count();
        3 * seen_casters < seen.len() * if was_apart { 2 } else { 1 }
    });
    if !is_apart {
        let mut is_seen = membership_test(seen);
        casters.retain(|&index| !is_seen(index));
    }
    is_apart
}

/// Returns a test of whether a sorted list contains an index. Indices must be tested in ascending
/// order.
fn membership_test(mut list: &[u32]) -> impl FnMut(u32) -> bool {
    move |index| {
        list = &list[list.iter().take_while(|&&other| other < index).count()..];
        list.first() == Some(&index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_casters_go_apart_and_many_stay_with_what_is_seen() {
        for (casters, was_apart, expected) in [
            (vec![0, 2, 9], Some(false), (true, vec![0, 2, 9])),
            (vec![0, 2, 9], None, (false, vec![0, 9])),
            (vec![1, 2, 3, 7], Some(false), (false, vec![7])),
            (vec![1, 2, 3, 7], Some(true), (true, vec![1, 2, 3, 7])),
            (vec![1, 2, 3, 4, 6], Some(true), (false, vec![])),
        ] {
            let mut casters = casters;
            let is_apart = separate_casters(&[1, 2, 3, 4, 5, 6], &mut casters, was_apart);
            assert_eq!((is_apart, casters), expected);
        }
    }
}
