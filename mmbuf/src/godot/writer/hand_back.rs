//! What becomes of a MultiMesh when its uploader is dropped.

use std::cell::RefCell;
use std::rc::Rc;

use godot::builtin::{Callable, Rid};
use godot::classes::{Engine, MultiMesh, RenderingServer};
use godot::obj::{Gd, Singleton};

use super::Writer;
use crate::error::Error;
use crate::godot::once::engines_box;
use crate::godot::owners;
use crate::godot::renderer::{engine_is_running, scene_tree};
use crate::godot::target::{Frame, ServerBox, Target, layout_of};
use crate::upload::bounds::{Bounds, Culling};
use crate::upload::slots::collapse_non_finite;

/// Hands back at once, unless only a node that may be about to be freed would see it.
pub(in crate::godot) fn when_needed(shared: &Rc<RefCell<Writer>>) {
    if !engine_is_running() {
        return;
    }
    let mut writer = shared.borrow_mut();
    writer.own_copy.iter_mut().for_each(|own| own.end_preview());
    // One reference is the writer's and the other the node's, which is then still whole.
    let users = writer.target.resource.as_ref().map(|multimesh| multimesh.get_reference_count());
    let node = writer.own_copy.as_ref().filter(|_| users == Some(2)).and_then(|own| own.node.get());
    if node.is_none_or(|node| node.is_inside_tree()) {
        writer.hand_back();
    } else if scene_tree()
        .and_then(|tree| tree.get_root())
        .is_some_and(|root| root.is_inside_tree())
    {
        // A node leaves the tree before it is freed, and the end of the frame shows which it was.
        let shared = shared.clone();
        Callable::from_fn("mmbuf", move |_| match engine_is_running() {
            true => shared.borrow_mut().hand_back(),
            false => std::mem::forget(shared.clone()),
        })
        .call_deferred(&[]);
    } else if writer.owns() {
        owners::remove(writer.target.get_rid());
    }
}

impl Writer {
    /// Leaves the MultiMesh drawing what it does, in a state that others can go on from.
    pub(super) fn hand_back(&mut self) {
        if !self.owns() {
            return;
        }
        owners::remove(self.target.get_rid());
        // With no memory for it, the MultiMesh keeps its spare slots and its box.
        let _ = match &self.target.resource {
            Some(multimesh) if multimesh.get_reference_count() > 1 => {
                self.restore(multimesh.clone())
            }
            None if self.blend.is_some() && exists(self.target.get_rid()) => self.finish_blend(),
            _ => Ok(()),
        };
    }

    /// Takes out the spare slots and an automatic box, as if a one-shot upload had filled it.
    fn restore(&mut self, mut multimesh: Gd<MultiMesh>) -> Result<(), Error> {
        self.finish_blend()?;
        let (slots, visible) =
            (multimesh.get_instance_count(), multimesh.get_visible_instance_count());
        let as_left =
            self.target.is_as_left() && visible == self.visible().map_or(-1, |count| count as i32);
        let kept = if as_left { self.count } else { slots as usize };
        let is_automatic = self.bounds == Bounds::Auto && self.culling != Culling::Property;
        if !is_automatic && kept == slots as usize {
            if as_left {
                multimesh.set_visible_instance_count(-1);
            }
            return Ok(());
        }
        // Clearing the box is not enough: the engine computes its own only during an upload.
        let (layout, mut records) = (layout_of(&multimesh), multimesh.get_buffer());
        records.resize(kept * layout.stride());
        collapse_non_finite(records.as_mut_slice(), layout);
        let mut target = Target::resource(multimesh, layout);
        let aabb = if is_automatic { engines_box(target.surroundings()) } else { ServerBox::Keep };
        let visible =
            usize::try_from(visible).ok().filter(|_| !as_left).map(|count| count.min(kept));
        target.show(&Frame { records: &records.into(), visible, aabb })?;
        target.refresh_rect();
        Ok(())
    }
}

/// The RID's owner may have freed it already. The server has no silent way to ask.
fn exists(rid: Rid) -> bool {
    let mut engine = Engine::singleton();
    let printed = engine.is_printing_error_messages();
    engine.set_print_error_messages(false);
    let exists = RenderingServer::singleton().multimesh_get_instance_count(rid) > 0;
    engine.set_print_error_messages(printed);
    exists
}
