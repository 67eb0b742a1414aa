//! The part of an [`Uploader`](super::Uploader) that does not depend on the instance type.

use std::mem;

use godot::builtin::{Aabb, PackedFloat32Array, Rid};
use godot::classes::{MultiMesh, RenderingServer};
use godot::obj::{Gd, Singleton};

use super::arrays::Arrays;
use super::blend::Blend;
use super::bounds::Plan;
use super::capacity::Capacity;
use super::slots;
use super::target::{Frame, Target, layout_of};
use crate::kernel::BoundsBuilder;
use crate::layout::Layout;

pub(super) struct Feed {
    pub(super) target: Target,
    pub(super) capacity: Capacity,
    layout: Layout,
    current: Arrays,
    previous: Arrays,
    /// The box of ours that the server has.
    our_box: Option<Aabb>,
    /// How many instances are shown, while the latest array still holds them.
    shown: Option<usize>,
}

impl Feed {
    pub(super) fn new(target: Target, layout: Layout) -> Self {
        let (current, previous): (Arrays, Arrays) = Default::default();
        Self {
            target,
            capacity: Capacity::default(),
            layout,
            current,
            previous,
            our_box: None,
            shown: None,
        }
    }

    /// The array to pack the next upload into.
    pub(super) fn next(&mut self) -> &mut PackedFloat32Array {
        self.shown = None;
        self.current.advance()
    }

    /// The arrays for the current and the previous state of an interpolated upload.
    pub(super) fn next_pair(&mut self) -> [&mut PackedFloat32Array; 2] {
        self.shown = None;
        [self.current.advance(), self.previous.advance()]
    }

    /// Gives the server the plan's box ahead of any upload, if that is known already.
    pub(super) fn announce(&mut self, plan: &Plan) {
        if let Plan::Ours(_) = plan {
            self.our_box = plan.ours(&BoundsBuilder::new(None));
            RenderingServer::singleton()
                .multimesh_set_custom_aabb(self.target.rid(), self.our_box.unwrap_or_default());
        }
    }

    /// Shows the first `count` records of what was just packed.
    pub(super) fn show(&mut self, packed: Packed<'_>) {
        let Packed { count, capacity, plan, coverage, blend, paired } = packed;
        let our_box = plan.ours(&coverage);
        let aabb = match plan {
            Plan::Theirs(property) => Some(*property),
            // Take back a box from before the bounds were changed.
            Plan::Untouched => self.our_box.map(|_| Aabb::default()),
            _ => our_box,
        };
        if !paired && capacity.slots() != self.capacity.slots() {
            self.previous = Arrays::default();
        }
        // With no render thread to keep them, kept arrays show that the engine is interpolating.
        let flagged = self.current.are_kept() && RenderingServer::singleton().is_on_render_thread();
        let Some(current) = self.current.latest() else { return };
        let mut previous = self.previous.latest().filter(|_| paired);
        if our_box.is_none() {
            for array in [Some(&mut *current), previous.as_deref_mut()].into_iter().flatten() {
                slots::fill_spares(array.as_mut_slice(), self.layout, count);
            }
        }
        let blend = match (previous, blend) {
            (Some(previous), _) => Blend::From(previous),
            (None, Blend::Snap) if flagged => Blend::From(current),
            (None, blend) => blend,
        };
        let visible = (!godot::init::is_editor_hint()).then_some(count);
        self.target.show(&Frame { layout: self.layout, current, blend, visible, aabb });
        (self.capacity, self.our_box, self.shown) = (capacity, our_box, Some(count));
    }

    /// Leaves the MultiMesh as a one-shot upload would have. Clearing our box is not enough: the
    /// engine computes its own only during an upload.
    fn hand_back(&mut self, mut multimesh: Gd<MultiMesh>) {
        let (mut server, rid) = (RenderingServer::singleton(), self.target.rid());
        if self.our_box.is_none_or(|ours| ours != server.multimesh_get_custom_aabb(rid)) {
            return;
        }
        let (slots, visible) =
            (multimesh.get_instance_count(), multimesh.get_visible_instance_count());
        let untouched =
            layout_of(&multimesh) == self.layout && slots as usize == self.capacity.slots();
        let shown = self.shown.filter(|&count| {
            untouched && count == if visible < 0 { slots } else { visible } as usize
        });
        let aabb = multimesh.get_custom_aabb();
        if let (Some(count), Some(current)) = (shown, self.current.latest()) {
            current.resize(count * self.layout.stride());
            slots::collapse_non_finite(current.as_mut_slice(), self.layout);
            self.target.show(&Frame {
                layout: self.layout,
                current,
                blend: Blend::plain(),
                visible: None,
                aabb: Some(aabb),
            });
        } else {
            // Only the engine has what is drawn now.
            server.multimesh_set_custom_aabb(rid, aabb);
            let buffer = multimesh.get_buffer();
            multimesh.set_buffer(&buffer);
        }
    }
}

/// An upload whose records are in the latest arrays.
pub(super) struct Packed<'a> {
    pub(super) count: usize,
    pub(super) capacity: Capacity,
    pub(super) plan: &'a Plan,
    pub(super) coverage: BoundsBuilder,
    pub(super) blend: Blend<'static>,
    /// Whether there is a previous state too.
    pub(super) paired: bool,
}

impl Drop for Feed {
    fn drop(&mut self) {
        if !godot::init::is_class_available::<MultiMesh>() {
            // The engine has shut down, and even freeing what it allocated would call into it.
            let target = mem::replace(&mut self.target, Target::Rid(Rid::Invalid));
            mem::forget((target, mem::take(&mut self.current), mem::take(&mut self.previous)));
        } else if let Target::Resource(multimesh) = &self.target
            && multimesh.get_reference_count() > 1
        {
            self.hand_back(multimesh.clone());
        }
    }
}
