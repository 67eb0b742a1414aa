//! What a MultiMesh is to show.

use crate::godot::engine::array::Array;
use crate::plan::bounds::ServerAabb;

pub(crate) struct Frame<'a> {
    pub(crate) records: Contents<'a>,
    /// How many slots are visible, or `None` if all are.
    pub(crate) visible: Option<usize>,
    pub(crate) aabb: ServerAabb,
    /// The slots that have changed, or `None` if any may have.
    pub(crate) changed: Option<&'a [u32]>,
    /// Whether instances have changed slots, where motion vectors would show that.
    pub(crate) is_reordered: bool,
    /// The last frame's records in the new slots. If it is empty, nothing has moved.
    pub(crate) last_frame: &'a [f32],
    /// Whether this frame or the coming ones will be streamed, if the buffer can be patched.
    pub(crate) will_stream: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Contents<'a> {
    /// An array with a record for each slot, which the engine takes as it is.
    Padded(&'a Array),
    /// Only the visible records. The spare slots get arbitrary floats, so the frame must have its
    /// own AABB and a visible count.
    Visible(&'a [f32]),
}

impl<'a> Frame<'a> {
    pub(crate) fn whole(array: &'a Array, visible: Option<usize>, aabb: ServerAabb) -> Self {
        Self {
            records: Contents::Padded(array),
            visible,
            aabb,
            changed: None,
            is_reordered: false,
            last_frame: &[],
            will_stream: false,
        }
    }
}
