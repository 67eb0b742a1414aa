//! Finding instances by a ray or a box, through the trees' boxes.

use super::Partition;
use crate::layout::Aabb;
use crate::layout::vector::origin;
use crate::spatial::dense::Handle;
use crate::spatial::ray::Ray;
use crate::spatial::tree::{Kind, NodeId, Tree};

impl Partition {
    /// The ray's mesh must be within that of the partition.
    pub(crate) fn raycast(&self, mut ray: Ray) -> Option<(Handle, f32)> {
        let mut nearest = None;
        for tree in &self.trees {
            nearest = tree.root.and_then(|root| self.cast(tree, root, &mut ray)).or(nearest);
        }
        nearest.map(|handle| (handle, ray.nearest as f32))
    }

    fn cast(&self, tree: &Tree, node: NodeId, ray: &mut Ray) -> Option<Handle> {
        match tree.kind(node) {
            Kind::Leaf(chunk) => {
                let chunk = &self.chunks[chunk as usize];
                ray.cast(&chunk.records, self.layout).map(|slot| chunk.members[slot].handle)
            }
            Kind::Branch { children, .. } => {
                let mut children = children
                    .map(|child| (ray.enter(tree.aabb(child)).unwrap_or(f64::INFINITY), child));
                if children[1].0 < children[0].0 {
                    children.reverse();
                }
                children.into_iter().fold(None, |nearest, (distance, child)| {
                    match distance < ray.nearest {
                        true => self.cast(tree, child, ray).or(nearest),
                        false => nearest,
                    }
                })
            }
        }
    }

    pub(crate) fn within(&self, aabb: Aabb) -> Vec<Handle> {
        let meets = |min: [f32; 3], max: [f32; 3]| {
            (0..3).all(|axis| min[axis] <= aabb.max[axis] && aabb.min[axis] <= max[axis])
        };
        let mut handles = Vec::new();
        for tree in &self.trees {
            let mut nodes = Vec::from_iter(tree.root);
            while let Some(node) = nodes.pop() {
                match tree.kind(node) {
                    _ if !meets(tree.aabb(node).min, tree.aabb(node).max) => {}
                    Kind::Branch { children, .. } => nodes.extend(children),
                    Kind::Leaf(chunk) => {
                        let chunk = &self.chunks[chunk as usize];
                        let records = chunk.records.chunks_exact(self.layout.stride());
                        let origins =
                            records.map(|record| origin(record, self.layout.transform.rows()));
                        let inside =
                            chunk.members.iter().zip(origins).filter(|&(_, at)| meets(at, at));
                        handles.extend(inside.map(|(member, _)| member.handle));
                    }
                }
            }
        }
        handles
    }
}
