//! Chooses how records get into a MultiMesh.

/// What is known of a MultiMesh's buffer on the GPU.
///
/// Once any viewport wants motion vectors, Forward+ and Mobile double the buffer and alternate
/// between its two halves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Halves {
    /// The renderer has no such buffer.
    NoDevice,
    /// Only the render thread can inspect the buffer.
    OnRenderThread,
    /// Other code allocated the buffer, so it may have one half or two.
    Unknown,
    One,
    Two,
}

/// How many slots have changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Changes {
    None,
    /// So few slots, or so small a share of them, that patching is cheaper than sending all slots.
    Few,
    Many,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TransferFacts {
    pub(crate) halves: Halves,
    pub(crate) changes: Changes,
    /// Whether the buffer has just been allocated, and holds nothing.
    pub(crate) is_new: bool,
    pub(crate) is_2d: bool,
    /// Whether instances have changed slots, and motion vectors would show the change.
    pub(crate) is_reordered: bool,
    /// Whether the coming frames would benefit from patches, which need a buffer with one half.
    pub(crate) wants_patches: bool,
    /// Whether the engine already keeps a copy of the records, which makes its setters cheap.
    pub(crate) has_cheap_setters: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Transfer {
    Nothing,
    /// Write the changed slots to the GPU's buffer.
    Patch,
    /// Call the per-instance setters for the changed slots.
    Setters,
    /// Call `set_buffer`.
    Set,
    /// Allocate a new buffer, which holds no earlier frame, and call `set_buffer`.
    Replace,
}

pub(crate) fn choose(facts: TransferFacts) -> Transfer {
    match (facts.changes, facts.halves) {
        _ if facts.is_new => Transfer::Set,
        (Changes::None, _) => Transfer::Nothing,
        (Changes::Few, Halves::One) => Transfer::Patch,
        (Changes::Few, Halves::NoDevice) if facts.has_cheap_setters => Transfer::Setters,
        (_, Halves::One | Halves::NoDevice) => Transfer::Set,
        // The 2D shader reads only the first half, and a new buffer gets both halves filled.
        _ if facts.is_2d || facts.is_reordered => Transfer::Replace,
        (_, Halves::Unknown) if facts.wants_patches => Transfer::Replace,
        _ => Transfer::Set,
    }
}

#[cfg(test)]
mod tests {
    use super::Transfer::{Nothing, Patch, Replace, Set, Setters};
    use super::*;

    #[test]
    fn each_buffer_gets_the_cheapest_transfer_that_draws_right() {
        let plain = TransferFacts {
            halves: Halves::One,
            changes: Changes::Many,
            is_new: false,
            is_2d: false,
            is_reordered: false,
            wants_patches: false,
            has_cheap_setters: false,
        };
        let all =
            [Halves::NoDevice, Halves::OnRenderThread, Halves::Unknown, Halves::One, Halves::Two];
        let few = TransferFacts { changes: Changes::Few, ..plain };
        for (facts, expected) in [
            (plain, [Set; 5]),
            (TransferFacts { has_cheap_setters: true, ..few }, [Setters, Set, Set, Patch, Set]),
            (few, [Set, Set, Set, Patch, Set]),
            (TransferFacts { changes: Changes::None, is_2d: true, ..plain }, [Nothing; 5]),
            (TransferFacts { is_new: true, is_2d: true, ..few }, [Set; 5]),
            (TransferFacts { is_2d: true, ..plain }, [Set, Replace, Replace, Set, Replace]),
            (TransferFacts { is_reordered: true, ..few }, [Set, Replace, Replace, Patch, Replace]),
            (TransferFacts { wants_patches: true, ..plain }, [Set, Set, Replace, Set, Set]),
        ] {
            let chosen = all.map(|halves| choose(TransferFacts { halves, ..facts }));
            assert_eq!(chosen, expected, "{facts:?}");
        }
    }
}
