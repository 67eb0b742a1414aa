//! Shares a node's instances between its two passes.
//!
//! The engine draws all of a MultiMesh into each shadow cascade that it touches. So where most of
//! what is seen is too far away to cast a shadow, the casters are better sent a second time.

/// Whether the second pass casts all shadows, and the first none.
///
/// Otherwise the first casts its own, and its instances are taken out of `casters`. Both lists are
/// sorted. `was_apart` is the last answer, which is kept in case of doubt, or `None` where the
/// passes cannot be apart.
pub(crate) fn cast_apart(seen: &[u32], casters: &mut Vec<u32>, was_apart: Option<bool>) -> bool {
    let is_apart = was_apart.is_some_and(|was_apart| {
        let mut is_seen = contains(seen);
        let both = casters.iter().filter(|&&index| is_seen(index)).count();
        3 * both < seen.len() * if was_apart { 2 } else { 1 }
    });
    if !is_apart {
        let mut is_seen = contains(seen);
        casters.retain(|&index| !is_seen(index));
    }
    is_apart
}

/// Tells whether a sorted list has an index, for indices that ascend.
fn contains(mut list: &[u32]) -> impl FnMut(u32) -> bool {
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
            let is_apart = cast_apart(&[1, 2, 3, 4, 5, 6], &mut casters, was_apart);
            assert_eq!((is_apart, casters), expected);
        }
    }
}
