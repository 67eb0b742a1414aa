//! A binary tree that sends each place to a chunk, and keeps the box of each branch.
//!
//! Places are integers, and a branch tests one bit of one axis, as in a radix tree. So chunks are
//! made of whole cells of a grid, and no order of insertion makes the tree deep.

use crate::layout::Aabb;

/// X, Y and Z in fixed point, and a serial number that parts instances on one spot.
pub(super) type Place = [u32; 4];

pub(super) type NodeId = u32;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// The chunk with this index.
    Leaf(u32),
    /// All places below have the higher bits of `prefix` on this axis, and `bit` picks the child.
    Branch { axis: u8, bit: u8, prefix: u32, children: [NodeId; 2] },
}

#[derive(Default)]
pub(super) struct Tree {
    kinds: Vec<Kind>,
    parents: Vec<Option<NodeId>>,
    boxes: Vec<Aabb>,
    free: Vec<NodeId>,
    pub(super) root: Option<NodeId>,
}

/// Where a place that no chunk covers branches off.
pub(super) struct Gap(Option<(NodeId, usize, u32)>);

impl Tree {
    pub(super) fn kind(&self, node: NodeId) -> Kind {
        self.kinds[node as usize]
    }

    pub(super) fn aabb(&self, node: NodeId) -> &Aabb {
        &self.boxes[node as usize]
    }

    #[inline]
    pub(super) fn find(&self, place: &Place) -> Result<u32, Gap> {
        let mut node = self.root.ok_or(Gap(None))?;
        loop {
            match self.kind(node) {
                Kind::Leaf(chunk) => return Ok(chunk),
                Kind::Branch { axis, bit, prefix, children } => {
                    let at = place[usize::from(axis) % 4];
                    if (at ^ prefix) >> bit > 1 {
                        return Err(Gap(Some((node, axis.into(), prefix))));
                    }
                    node = children[(at >> bit & 1) as usize];
                }
            }
        }
    }

    /// Adds a leaf for the place that found this gap.
    pub(super) fn fill(&mut self, Gap(gap): Gap, place: &Place, chunk: u32) -> NodeId {
        match gap {
            Some((beside, axis, other)) => self.branch(beside, axis, [other, place[axis]], chunk),
            None => {
                let leaf = self.add(Kind::Leaf(chunk), None);
                *self.root.insert(leaf)
            }
        }
    }

    /// Adds a leaf beside a node. The highest bit in which the two values differ parts them.
    pub(super) fn branch(
        &mut self,
        beside: NodeId,
        axis: usize,
        [old, new]: [u32; 2],
        chunk: u32,
    ) -> NodeId {
        let (bit, leaf) = ((old ^ new).ilog2() as u8, self.add(Kind::Leaf(chunk), None));
        let children = if new > old { [beside, leaf] } else { [leaf, beside] };
        let branch = self.add(Kind::Branch { axis: axis as u8, bit, prefix: old, children }, None);
        self.boxes[branch as usize] = *self.aabb(beside);
        self.replace(beside, branch);
        children.into_iter().for_each(|child| self.parents[child as usize] = Some(branch));
        leaf
    }

    /// The other child of the node's parent.
    pub(super) fn sibling(&self, node: NodeId) -> Option<NodeId> {
        let Kind::Branch { children, .. } = self.kind(self.parents[node as usize]?) else {
            return None;
        };
        children.into_iter().find(|&child| child != node)
    }

    /// Removes a leaf. Its sibling takes over its places.
    pub(super) fn remove(&mut self, leaf: NodeId) {
        self.set_aabb(leaf, Aabb::EMPTY);
        match self.parents[leaf as usize].zip(self.sibling(leaf)) {
            Some((parent, sibling)) => {
                self.replace(parent, sibling);
                self.free.extend([leaf, parent]);
            }
            None => *self = Self::default(),
        }
    }

    pub(super) fn set_aabb(&mut self, mut node: NodeId, mut aabb: Aabb) {
        while *self.aabb(node) != aabb {
            self.boxes[node as usize] = aabb;
            let Some((parent, sibling)) = self.parents[node as usize].zip(self.sibling(node))
            else {
                return;
            };
            (node, aabb) = (parent, aabb.union(*self.aabb(sibling)));
        }
    }

    fn add(&mut self, kind: Kind, parent: Option<NodeId>) -> NodeId {
        if let Some(node) = self.free.pop() {
            let at = node as usize;
            (self.kinds[at], self.parents[at], self.boxes[at]) = (kind, parent, Aabb::EMPTY);
            return node;
        }
        self.kinds.push(kind);
        self.parents.push(parent);
        self.boxes.push(Aabb::EMPTY);
        self.kinds.len() as NodeId - 1
    }

    /// Hangs `new` where `old` hangs.
    fn replace(&mut self, old: NodeId, new: NodeId) {
        let parent = self.parents[old as usize];
        self.parents[new as usize] = parent;
        match parent.map(|parent| &mut self.kinds[parent as usize]) {
            Some(Kind::Branch { children, .. }) => children[usize::from(children[1] == old)] = new,
            _ => self.root = Some(new),
        }
    }
}
