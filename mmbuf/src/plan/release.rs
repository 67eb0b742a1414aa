//! Decides what becomes of a MultiMesh when its uploader is dropped. The instances always stay
//! drawn.

/// Who else draws the MultiMesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Users {
    /// The MultiMesh is a bare RID, which keeps no count of its users.
    Unknown,
    Nobody,
    /// Only the uploader's node, which is outside the tree. A node leaves the tree before it is
    /// freed, so only the end of the frame shows whether this node was being freed.
    NodeOutsideTree,
    Others,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ReleaseFacts {
    /// Whether the contents are still the uploader's.
    pub(crate) owns: bool,
    pub(crate) users: Users,
    pub(crate) is_interpolating: bool,
    pub(crate) is_quitting: bool,
    /// Whether the release has waited for the end of the frame already.
    pub(crate) has_waited: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Release {
    Nothing,
    /// Decide again at the end of the frame.
    Wait,
    /// Show the current state.
    FinishInterpolation,
    /// Show the current state, and leave the resource in a state that other code can continue from.
    Restore,
}

pub(crate) fn decide(facts: ReleaseFacts) -> Release {
    match facts.users {
        _ if !facts.owns => Release::Nothing,
        Users::Unknown if facts.is_interpolating => Release::FinishInterpolation,
        Users::Unknown | Users::Nobody => Release::Nothing,
        Users::NodeOutsideTree if facts.is_quitting => Release::Nothing,
        Users::NodeOutsideTree if !facts.has_waited => Release::Wait,
        Users::NodeOutsideTree | Users::Others => Release::Restore,
    }
}

/// A resource as its uploader finds it when it is dropped.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ResourceFacts {
    pub(crate) slots: usize,
    pub(crate) visible: Option<usize>,
    /// How many instances were uploaded, or `None` if other code has since changed the counts or
    /// formats.
    pub(crate) uploaded: Option<usize>,
    /// Whether the server's AABB is one that the user did not ask for.
    pub(crate) has_automatic_aabb: bool,
}

/// A resource as a one-shot upload would have left it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Restored {
    pub(crate) slots: usize,
    pub(crate) visible: Option<usize>,
    /// Whether the records must be sent again. The engine computes bounds only during an upload.
    pub(crate) must_resend: bool,
}

pub(crate) fn restored(facts: ResourceFacts) -> Restored {
    let slots = facts.uploaded.unwrap_or(facts.slots);
    let visible = facts.visible.filter(|_| facts.uploaded.is_none());
    Restored {
        slots,
        // The resource keeps a stale visible count after a shrink.
        visible: visible.map(|count| count.min(slots)),
        must_resend: facts.has_automatic_aabb || slots != facts.slots,
    }
}

#[cfg(test)]
mod tests {
    use super::Release::{FinishInterpolation, Nothing, Restore, Wait};
    use super::*;

    #[test]
    fn a_drop_works_only_for_those_who_will_see_it() {
        let usual = ReleaseFacts {
            owns: true,
            users: Users::Nobody,
            is_interpolating: false,
            is_quitting: false,
            has_waited: false,
        };
        let moving = ReleaseFacts { is_interpolating: true, ..usual };
        let all = [Users::Unknown, Users::Nobody, Users::NodeOutsideTree, Users::Others];
        for (facts, expected) in [
            (usual, [Nothing, Nothing, Wait, Restore]),
            (moving, [FinishInterpolation, Nothing, Wait, Restore]),
            (ReleaseFacts { owns: false, ..moving }, [Nothing; 4]),
            (ReleaseFacts { has_waited: true, ..usual }, [Nothing, Nothing, Restore, Restore]),
            (ReleaseFacts { is_quitting: true, ..usual }, [Nothing, Nothing, Nothing, Restore]),
        ] {
            assert_eq!(
                all.map(|users| decide(ReleaseFacts { users, ..facts })),
                expected,
                "{facts:?}"
            );
        }
    }

    #[test]
    fn a_resource_loses_its_spares_but_keeps_what_others_have_set() {
        for ((visible, uploaded, has_automatic_aabb), expected) in [
            ((Some(5), Some(5), false), (5, None, true)),
            ((Some(9), Some(9), false), (9, None, false)),
            ((Some(9), Some(9), true), (9, None, true)),
            ((Some(2), None, false), (9, Some(2), false)),
            ((Some(20), None, true), (9, Some(9), true)),
            ((None, None, true), (9, None, true)),
        ] {
            let Restored { slots, visible, must_resend } =
                restored(ResourceFacts { slots: 9, visible, uploaded, has_automatic_aabb });
            assert_eq!((slots, visible, must_resend), expected);
        }
    }
}
