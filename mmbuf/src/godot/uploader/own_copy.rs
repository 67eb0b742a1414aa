//! The MultiMesh that an uploader keeps for a node: a copy in a game, and a preview in the editor.

use godot::builtin::Rid;
use godot::classes::MultiMesh;
use godot::obj::{Gd, NewGd};

use crate::godot::engine::look::{Drawing, Look};
use crate::godot::engine::node::InstanceNode;
use crate::godot::engine::owners::with_owners;
use crate::godot::engine::parameters::ParameterReader;

pub(super) struct OwnCopy {
    node: InstanceNode,
    preview: Option<(Drawing, Look)>,
}

impl OwnCopy {
    pub(super) fn new(node: InstanceNode) -> Self {
        Self { node, preview: None }
    }

    pub(super) fn node(&self) -> &InstanceNode {
        &self.node
    }

    /// The node, and the instance or canvas item that draws the MultiMesh. Returns `None` once the
    /// node has been freed.
    pub(super) fn drawing(&self) -> Option<(&InstanceNode, Rid)> {
        self.node.get()?;
        let preview = self.preview.as_ref().map(|(drawing, _)| drawing.rid());
        Some((&self.node, preview.unwrap_or_else(|| self.node.drawing())))
    }

    /// Makes the live node show `ours`. If the node has been given another MultiMesh, the node gets
    /// a copy of that one instead, and the copy is returned.
    pub(super) fn follow(&mut self, ours: &Gd<MultiMesh>) -> Option<Gd<MultiMesh>> {
        let theirs = self.node.multimesh();
        if godot::init::is_editor_hint() {
            self.show_preview(ours.clone(), &theirs.unwrap_or_else(MultiMesh::new_gd));
            return None;
        }
        let node = self.node.id()?.to_i64();
        let copy = match theirs {
            Some(theirs) if theirs == *ours => return None,
            // Two uploaders for one node would otherwise copy each other's MultiMesh in every
            // frame.
            Some(theirs) if with_owners(|owners| owners.is_copy_for(theirs.get_rid(), node)) => {
                return Some(theirs);
            }
            Some(theirs) => theirs.duplicate_resource(),
            None => MultiMesh::new_gd(),
        };
        self.node.set_multimesh(&copy);
        Some(copy)
    }

    fn show_preview(&mut self, mut ours: Gd<MultiMesh>, theirs: &MultiMesh) {
        if ours.get_mesh() != theirs.get_mesh() {
            ours.set_mesh(theirs.get_mesh().as_ref());
        }
        if ours.get_custom_aabb() != theirs.get_custom_aabb() {
            ours.set_custom_aabb(theirs.get_custom_aabb());
        }
        let parameters = ParameterReader::default().read(&self.node, &ours);
        let Some(look) = Look::of(&mut self.node, parameters) else {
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
