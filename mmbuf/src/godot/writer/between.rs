//! What a writer does between uploads: blending, and following the mesh.

use std::mem;

use godot::classes::Engine;
use godot::classes::multi_mesh::PhysicsInterpolationQuality;
use godot::init::is_editor_hint;
use godot::obj::Singleton;

use super::{Records, Writer};
use crate::error::Error;
use crate::godot::arrays::Array;
use crate::godot::frames::BeforeDraw;
use crate::godot::own_copy::OwnCopy;
use crate::godot::renderer::tick;
use crate::godot::target::{Frame, read_back};
use crate::kernel::{BoundsBuilder, measure};
use crate::upload::blend::{Blend, Found};
use crate::upload::bounds::{Culling, Surroundings};
use crate::upload::slots::fill_spares;
use crate::upload::storage::Storage;

impl Writer {
    /// Ends a blend at its current state.
    pub(super) fn finish_blend(&mut self) -> Result<(), Error> {
        if self.blend.take().is_some() && self.target.is_as_left() {
            let aabb = self.server_box(None);
            self.send_current(aabb)?;
            self.target.refresh_rect();
        }
        Ok(())
    }

    fn blend_frame(&mut self, discrete: [bool; 4]) -> Result<(), Error> {
        let (Some(current), Some(previous)) = (&self.current, &self.previous) else {
            return Ok(());
        };
        let (layout, resource) = (self.target.layout, self.target.resource.as_ref());
        let quality = self.quality.or(resource.map(|it| it.get_physics_interpolation_quality()));
        let blend = Blend {
            layout,
            discrete,
            slerp: quality == Some(PhysicsInterpolationQuality::HIGH),
            current: current.live(layout),
            previous: previous.live(layout),
            previous_slots: &self.previous_slots,
            is_plain: self.blend_is_plain,
        };
        let mut blended = self.arrays.take();
        blended.try_resize(current.array.len())?;
        let mut bounds = BoundsBuilder::new(current.bounds.mesh);
        let fraction = Engine::singleton().get_physics_interpolation_fraction() as f32;
        let found = blend.write(fraction, blended.floats());
        self.blend_is_plain = found == Found::Plain;
        let curved = found == Found::Curves;
        if curved {
            measure(&blended.floats()[..blend.current.len()], layout, &mut bounds);
        }
        fill_spares(blended.floats(), layout, self.count);
        // Setting the box, even to the same, is what makes lights draw their shadows again.
        let aabb = self.server_box(bounds.build());
        self.target.show(&Frame { records: &blended, visible: self.visible(), aabb })?;
        self.arrays.give(blended);
        if curved {
            self.target.refresh_rect();
        }
        Ok(())
    }

    /// Keeps the box right when the mesh, its size or the `custom_aabb` changes between uploads.
    fn follow_mesh(&mut self, around: Surroundings) -> Result<(), Error> {
        let culling = Culling::choose(self.bounds, around)?;
        let had_custom_aabb = mem::replace(&mut self.had_custom_aabb, around.has_custom_aabb);
        if mem::replace(&mut self.culling, culling) == culling
            && had_custom_aabb == around.has_custom_aabb
        {
            return Ok(());
        }
        if let (None, Some(multimesh)) = (&self.current, &self.target.resource) {
            let array = Array::from(read_back(multimesh, self.target.layout)?);
            let count = array.len() / self.target.layout.stride();
            self.current = Some(Records { array, count, bounds: BoundsBuilder::NONE });
        }
        let aabb = self.server_box(None);
        self.target.set_box(aabb);
        self.target.refresh_rect();
        Ok(())
    }

    fn update(&mut self) -> Result<(), Error> {
        if is_editor_hint() && self.follow_node().is_err() {
            self.own_copy.iter_mut().for_each(OwnCopy::end_preview);
        }
        if !self.owns() {
            self.blend = None;
            return Ok(());
        }
        self.bind_extras();
        if self.target.resource.is_some() {
            let around = self.target.surroundings();
            self.follow_mesh(around)?;
        }
        match self.blend {
            Some((blended, discrete))
                if blended == tick() && self.interpolates() && self.target.is_as_left() =>
            {
                self.blend_frame(discrete)
            }
            _ => self.finish_blend(),
        }
    }
}

impl BeforeDraw for Writer {
    fn before_draw(&mut self) {
        // The frame shows what it did, and the next upload returns the same error.
        let _ = self.update();
    }
}
