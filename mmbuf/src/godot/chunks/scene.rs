//! The part of [`Chunks`](super::Chunks) that does not depend on the instance type.

use godot::classes::RenderingServer;
use godot::init::is_editor_hint;
use godot::obj::Singleton;

use super::level::{Level, Scratch};
use crate::error::Error;
use crate::godot::boxes::engine_box;
use crate::godot::frames::{self, BeforeDraw};
use crate::godot::node::InstanceNode;
use crate::godot::renderer::Renderer;
use crate::layout::{Aabb, Layout, TransformFormat};
use crate::spatial::partition::{Grid, Partition};
use crate::upload::bounds::Bounds;

pub(super) struct Scene {
    layout: Layout,
    pub(super) partition: Partition,
    pub(super) chunk_size: Option<f32>,
    pub(super) next_bounds: Bounds,
    bounds: Bounds,
    /// One for each node. Those from `uploaded_levels` on wait for an upload.
    levels: Vec<Level>,
    uploaded_levels: usize,
    scratch: Scratch,
}

impl Scene {
    pub(super) fn new(layout: Layout) -> Self {
        let mut partition = Partition::new(layout);
        // With a render thread, there is no telling whether the engine wants motion vectors.
        partition.keeps_motion = layout.transform == TransformFormat::Transform3d
            && Renderer::get().has_device
            && Renderer::get().threaded;
        Self {
            layout,
            partition,
            chunk_size: None,
            next_bounds: Bounds::Auto,
            bounds: Bounds::Auto,
            levels: Vec::new(),
            uploaded_levels: 0,
            scratch: Scratch::default(),
        }
    }

    pub(super) fn add_node(&mut self, node: InstanceNode) {
        self.levels.push(Level::new(node));
    }

    /// Makes every check that can refuse an upload, and then takes in the settings.
    pub(super) fn prepare(&mut self) -> Result<(), Error> {
        if let Some(size) = self.chunk_size.filter(|size| !size.is_finite() || *size <= 0.) {
            return Err(Error::InvalidChunkSize(size));
        }
        self.next_bounds.validate()?;
        for (index, level) in self.levels.iter().enumerate() {
            if index == 0 || level.node.get().is_some() {
                level.node.check(self.layout.transform)?;
                level.mesh_box().ok_or(Error::NoMesh { node: index })?.validate()?;
            }
        }
        if std::mem::replace(&mut self.bounds, self.next_bounds) != self.bounds {
            self.partition.resend();
        }
        self.uploaded_levels = self.levels.len();
        self.follow_nodes();
        let range = self.levels.iter().map(Level::shortest_range).fold(f32::INFINITY, f32::min);
        let adaptive = Grid::adaptive(self.layout.transform, range);
        self.partition.set_grid(self.chunk_size.map_or(adaptive, Grid::fixed));
        if is_editor_hint() {
            // Reloading any extension ends the connection.
            frames::connect();
        }
        Ok(())
    }

    /// Restyles the chunks as the nodes are now. Returns whether some must be sent for that.
    fn follow_nodes(&mut self) -> bool {
        let mut mesh = if let Bounds::Mesh(mesh) = self.bounds { mesh } else { Aabb::default() };
        let mut is_new = false;
        for level in &mut self.levels[..self.uploaded_levels] {
            is_new |= level.follow_node();
            mesh = level
                .mesh_box()
                .and_then(|own| own.validate().ok())
                .map_or(mesh, |own| own.union(mesh));
        }
        if is_new {
            self.partition.resend();
        }
        // All levels share one box, so a chunk changes level at one distance.
        self.partition.set_mesh(mesh) || is_new
    }

    pub(super) fn mesh_for_rays(&mut self) -> Option<Aabb> {
        let mesh = self.levels[0].mesh_box()?.validate().ok()?;
        self.partition.set_mesh(self.partition.mesh().union(mesh));
        Some(mesh)
    }

    pub(super) fn send(&mut self) -> Result<(), Error> {
        let (levels, mut result) = (&mut self.levels[..self.uploaded_levels], Ok(()));
        let server = &mut *RenderingServer::singleton();
        self.partition.send(|index, chunk| {
            let aabb = engine_box(match self.bounds {
                Bounds::Fixed(aabb) => aabb,
                Bounds::Radius(radius) => chunk.aabb.grow(radius),
                Bounds::Auto | Bounds::Mesh(_) => chunk.aabb,
            });
            for level in &mut *levels {
                result = result.and(level.send(
                    server,
                    (index, chunk),
                    aabb,
                    self.layout,
                    &mut self.scratch,
                ));
            }
        });
        self.partition.keeps_motion |= self.scratch.saw_motion_vectors;
        result
    }
}

impl BeforeDraw for Scene {
    fn before_draw(&mut self) {
        if self.follow_nodes() {
            // Only memory can be lacking, and the next upload says so.
            let _ = self.send();
        }
    }
}
