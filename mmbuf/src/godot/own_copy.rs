//! The MultiMesh that an uploader keeps for a node: a copy in a game, and a preview in the editor.

use godot::classes::MultiMesh;
use godot::obj::{Gd, NewGd};

use super::look::{Drawing, Look};
use super::node::InstanceNode;
use super::owners;

pub(super) struct OwnCopy {
    pub(super) node: InstanceNode,
    preview: Option<(Drawing, Look)>,
}

impl OwnCopy {
    pub(super) fn new(node: InstanceNode) -> Self {
        Self { node, preview: None }
    }

    /// Makes the live node show `ours`. If the node has been given another MultiMesh, it gets a copy
    /// of that instead, which is returned.
    pub(super) fn follow(&mut self, ours: &mut Gd<MultiMesh>) -> Option<Gd<MultiMesh>> {
        let theirs = self.node.multimesh();
        if godot::init::is_editor_hint() {
            self.show_preview(ours, &theirs.unwrap_or_else(MultiMesh::new_gd));
            return None;
        }
        let copy = match theirs {
            Some(theirs) if theirs == *ours => return None,
            // Two uploaders for one node would otherwise copy each other's in every frame.
            Some(theirs)
                if owners::get(theirs.get_rid())
                    .is_some_and(|owner| owner.node == self.node.id()) =>
            {
                return Some(theirs);
            }
            Some(theirs) => theirs.duplicate_resource(),
            None => MultiMesh::new_gd(),
        };
        self.node.set_multimesh(&copy);
        Some(copy)
    }

    fn show_preview(&mut self, ours: &mut Gd<MultiMesh>, theirs: &MultiMesh) {
        if ours.get_mesh() != theirs.get_mesh() {
            ours.set_mesh(theirs.get_mesh().as_ref());
        }
        if ours.get_custom_aabb() != theirs.get_custom_aabb() {
            ours.set_custom_aabb(theirs.get_custom_aabb());
        }
        let Some(look) = Look::of(&mut self.node) else {
            return;
        };
        let drawing = match self.preview.take() {
            Some((drawing, old)) => {
                drawing.restyle(Some(&old), &look);
                drawing
            }
            None => Drawing::new(ours.get_rid(), &look),
        };
        self.preview = Some((drawing, look));
    }

    pub(super) fn end_preview(&mut self) {
        self.preview = None;
    }
}
