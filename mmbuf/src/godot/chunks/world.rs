//! The part of [`Chunks`](super::Chunks) that does not depend on the instance type.

use godot::classes::MultiMesh;
use godot::obj::Gd;

use super::level::Level;
use crate::error::Error;
use crate::godot::engine::frames::Watcher;
use crate::godot::engine::node::InstanceNode;
use crate::godot::engine::renderer::Renderer;
use crate::godot::output::Scratch;
use crate::kernel::{BoundsBuilder, measure};
use crate::layout::{Aabb, Layout, TransformFormat};
use crate::plan::bounds::{Bounds, BoundsFacts, Culling};
use crate::spatial::partition::{Grid, Partition};

/// What the user has set for the next upload.
#[derive(Clone, Copy, Default)]
pub(super) struct Settings {
    pub(super) chunk_size: Option<f32>,
    pub(super) bounds: Bounds,
}

pub(super) struct World {
    layout: Layout,
    partition: Partition,
    bounds: Bounds,
    culling: Culling,
    /// Whether the partition's AABBs must hold the first node's mesh, whatever the bounds are.
    has_raycast: bool,
    /// One for each node. Those from `uploaded_levels` on wait for an upload.
    levels: Vec<Level>,
    uploaded_levels: usize,
    scratch: Scratch,
}

impl World {
    pub(super) fn new(layout: Layout) -> Self {
        Self {
            layout,
            partition: Partition::new(layout),
            bounds: Bounds::Auto,
            culling: Culling::Engine,
            has_raycast: false,
            levels: Vec::new(),
            uploaded_levels: 0,
            scratch: Scratch::default(),
        }
    }

    pub(super) fn partition(&mut self) -> &mut Partition {
        &mut self.partition
    }

    pub(super) fn add_node(&mut self, node: InstanceNode) {
        self.levels.push(Level::new(node, self.layout));
    }

    /// Makes every check that can refuse an upload, and then takes in the settings.
    pub(super) fn prepare(&mut self, settings: Settings) -> Result<(), Error> {
        if let Some(size) = settings.chunk_size.filter(|size| !size.is_finite() || *size <= 0.) {
            return Err(Error::InvalidChunkSize(size));
        }
        settings.bounds.validate()?;
        for (index, level) in self.levels.iter().enumerate() {
            level.node().check_template(index, self.layout.transform)?;
        }
        self.bounds = settings.bounds;
        self.uploaded_levels = self.levels.len();
        self.follow_nodes();
        let range = self.levels.iter().map(Level::shortest_range).fold(f32::INFINITY, f32::min);
        let adaptive = Grid::adaptive(self.layout.transform, range);
        self.partition.set_grid(settings.chunk_size.map_or(adaptive, Grid::fixed));
        // With a render thread, no chunk can show in time that the engine wants motion vectors.
        let Renderer { has_device, threaded, .. } = Renderer::get();
        self.partition.keeps_motion |=
            has_device && threaded && self.layout.transform == TransformFormat::Transform3d;
        Ok(())
    }

    /// Restyles the chunks as the nodes are now. Returns whether some must be sent for that.
    fn follow_nodes(&mut self) -> bool {
        let mut must_resend = false;
        // All levels share one AABB, so that a chunk changes level at one distance.
        let mut meshes = Aabb::default();
        for level in &mut self.levels[..self.uploaded_levels] {
            must_resend |= level.follow_node();
            if let Some(Ok(mesh)) = level.node().mesh_aabb().map(Aabb::validate) {
                meshes = meshes.union(mesh);
            }
        }
        let facts = BoundsFacts { mesh: Some(meshes), ..BoundsFacts::default() };
        let culling = Culling::choose(self.bounds, facts).unwrap_or(self.culling);
        must_resend |= culling != self.culling;
        self.culling = culling;
        if must_resend {
            self.partition.resend();
        }
        let measured = culling.mesh_to_measure(false).unwrap_or_default();
        let is_remeasured = self.partition.set_mesh(if self.has_raycast {
            measured.union(meshes)
        } else {
            measured
        });
        must_resend || is_remeasured
    }

    /// The AABB of the first node's mesh, which the partition then holds under each transform.
    pub(super) fn mesh_for_rays(&mut self) -> Option<Aabb> {
        let mesh = self.levels[0].node().mesh_aabb()?.validate().ok()?;
        self.has_raycast = true;
        self.partition.set_mesh(self.partition.mesh().union(mesh));
        Some(mesh)
    }

    pub(super) fn send(&mut self) -> Result<(), Error> {
        let mesh = self.culling.mesh_to_measure(false);
        let is_measured = mesh == Some(self.partition.mesh());
        let (mut result, mut has_motion_vectors) = (Ok(()), false);
        self.partition.send(|index, chunk| {
            let mut bounds = BoundsBuilder::new(mesh.filter(|_| !is_measured));
            measure(&chunk.records, self.layout, &mut bounds);
            let measured = if is_measured { Some(chunk.aabb) } else { bounds.build() };
            let aabb = self.culling.aabb(measured).unwrap_or(chunk.aabb);
            for level in &mut self.levels[..self.uploaded_levels] {
                let sent = level.send((index, chunk), aabb, &mut self.scratch);
                has_motion_vectors |= sent == Ok(true);
                result = result.and(sent.map(drop));
            }
        });
        self.partition.keeps_motion |= has_motion_vectors;
        result
    }
}

impl Watcher for World {
    fn before_draw(&mut self) -> Option<Gd<MultiMesh>> {
        if self.uploaded_levels > 0 && self.follow_nodes() {
            // Only memory can be lacking, and the next upload says so.
            let _ = self.send();
        }
        for level in &mut self.levels {
            level.before_draw(&mut self.scratch);
        }
        None
    }
}
