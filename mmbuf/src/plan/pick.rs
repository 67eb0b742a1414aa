//! Which drawn instances are under a point or in a rectangle of a camera's picture.

use std::array::from_fn;

use super::view::{Affine, Camera, Point, Uv, difference, length};
use crate::layout::vector::{axes, cross, dot, origin};
use crate::layout::{Aabb, Layout, TransformFormat};
use crate::spatial::ray::Ray;

pub(crate) type Triangle = [[f32; 3]; 3];

/// What a ray can meet of each instance.
#[derive(Clone, Copy)]
pub(crate) enum Shape<'a> {
    /// Both sides of these triangles, which lie in this AABB.
    Mesh(&'a [Triangle], Aabb),
    /// A sphere around the origin, whatever the scale.
    Sphere(f32),
}

/// The records that one node has drawn, and where.
#[derive(Clone, Copy)]
pub(crate) struct Drawn<'a> {
    pub(crate) records: &'a [f32],
    pub(crate) layout: Layout,
    pub(crate) to_world: &'a Affine,
}

/// The points `from + t * direction`, for `t` in a span.
#[derive(Clone, Copy)]
struct Segment {
    from: Point,
    direction: Point,
    span: [f64; 2],
}

impl Drawn<'_> {
    /// The slot of the nearest instance at a place in the picture, and its distance in the world.
    /// In 2D it is the last one drawn there, at a distance of 0.
    pub(crate) fn pick(&self, camera: &Camera, uv: Uv, shape: Shape<'_>) -> Option<(usize, f64)> {
        let is_2d = self.layout.transform == TransformFormat::Transform2d;
        let segment = self.segment(camera, uv, is_2d)?;
        let mut nearest = None;
        let mut consider = |slot: usize, distance: Option<f64>| {
            let Some(distance) = distance.map(|distance| if is_2d { 0. } else { distance }) else {
                return;
            };
            // A tie goes to the instance that is drawn last.
            if nearest
                .is_none_or(|(other, best)| distance < best || distance == best && slot > other)
            {
                nearest = Some((slot, distance));
            }
        };
        match shape {
            Shape::Sphere(radius) => {
                for (slot, record) in self.records.chunks_exact(self.layout.stride()).enumerate() {
                    consider(slot, segment.meet_sphere(self.origin(record), radius.into()));
                }
            }
            Shape::Mesh(triangles, aabb) => {
                let mut best = f64::INFINITY;
                for (entry, slot) in self.candidates(segment, aabb)? {
                    if entry > best && !is_2d {
                        break;
                    }
                    let distance =
                        self.in_instance(segment, slot).and_then(|it| it.meet_mesh(triangles));
                    best = best.min(distance.unwrap_or(f64::INFINITY));
                    consider(slot, distance);
                }
            }
        }
        nearest
    }

    /// The slots of the instances whose origins are between two corners of the picture.
    pub(crate) fn in_rect(
        &self,
        camera: &Camera,
        [low, high]: [Uv; 2],
    ) -> impl Iterator<Item = usize> {
        let to_camera = camera.to_world.inverse();
        let is_inside = move |record: &[f32]| {
            let uv = camera.uv(to_camera?.apply(self.to_world.apply(self.origin(record))))?;
            Some((0..2).all(|axis| (low[axis].max(0.)..=high[axis].min(1.)).contains(&uv[axis])))
        };
        let records = self.records.chunks_exact(self.layout.stride()).enumerate();
        records.filter(move |(_, record)| is_inside(record) == Some(true)).map(|(slot, _)| slot)
    }

    fn origin(&self, record: &[f32]) -> Point {
        origin(record, self.layout.transform.rows()).map(f64::from)
    }

    /// The ray in the records' space, with `t` the distance in the world.
    fn segment(&self, camera: &Camera, uv: Uv, is_2d: bool) -> Option<Segment> {
        let [near, far] = [camera.lens.near, camera.lens.far].map(|depth| camera.point(uv, depth));
        let from = if camera.lens.is_orthogonal { near } else { camera.to_world.origin };
        let span = [near, far].map(|end| length(difference(end, from)));
        let direction = difference(far, from).map(|entry| entry / span[1]);
        let to_local = self.to_world.inverse()?;
        Some(Segment {
            from: to_local.apply(from),
            direction: to_local.apply_basis(direction),
            // A canvas ignores the depth of a mesh.
            span: if is_2d { [f64::NEG_INFINITY, f64::INFINITY] } else { span },
        })
    }

    /// The instances whose AABB the ray meets, from the one that it enters first.
    fn candidates(&self, segment: Segment, mut aabb: Aabb) -> Option<Vec<(f64, usize)>> {
        if self.layout.transform == TransformFormat::Transform2d {
            aabb.min[2] = -1.;
            aabb.max[2] = 1.;
        }
        let [from, direction] =
            [segment.from, segment.direction].map(|it| it.map(|entry| entry as f32));
        // The ray has been rounded to `f32`, and a flat mesh has no room for that.
        let slack = (0..3).map(|axis| aabb.max[axis] - aabb.min[axis]).fold(0., f32::max) * 0.01;
        let mut found = Vec::new();
        Ray::new(aabb.grow(slack), from, direction)?.each_met(
            self.records,
            self.layout,
            |slot, entry| {
                found.push((entry, slot));
            },
        );
        found.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        Some(found)
    }

    /// `None` for an instance that is scaled to nothing along an axis.
    fn in_instance(&self, segment: Segment, slot: usize) -> Option<Segment> {
        let record = &self.records[slot * self.layout.stride()..];
        let columns = axes(record, self.layout.transform.rows());
        let rows = from_fn(|row| columns.map(|axis| axis[row].into()));
        let to_mesh = Affine { rows, origin: self.origin(record) }.inverse()?;
        let (from, direction) =
            (to_mesh.apply(segment.from), to_mesh.apply_basis(segment.direction));
        Some(Segment { from, direction, ..segment })
    }
}

impl Segment {
    fn meet_sphere(&self, centre: Point, radius: f64) -> Option<f64> {
        let (offset, speed) = (difference(centre, self.from), dot(self.direction, self.direction));
        let aside = cross(offset, self.direction);
        let squared = radius * radius * speed - dot(aside, aside);
        if squared < 0. {
            return None;
        }
        let [enter, leave] =
            [-1., 1.].map(|side| (dot(offset, self.direction) + side * squared.sqrt()) / speed);
        (enter <= self.span[1] && leave >= self.span[0]).then(|| enter.max(self.span[0]))
    }

    fn meet_mesh(&self, triangles: &[Triangle]) -> Option<f64> {
        triangles.iter().filter_map(|triangle| self.meet_triangle(triangle)).reduce(f64::min)
    }

    fn meet_triangle(&self, triangle: &Triangle) -> Option<f64> {
        let [a, b, c] = triangle.map(|corner| difference(corner.map(f64::from), self.from));
        // The ray passes all three edges on the same side. Two triangles that share an edge get the
        // same number for it, so no ray slips between them.
        let sides = [(a, b), (b, c), (c, a)].map(|(from, to)| dot(cross(from, to), self.direction));
        if sides.iter().any(|&side| side < 0.) && sides.iter().any(|&side| side > 0.) {
            return None;
        }
        let normal = cross(difference(b, a), difference(c, a));
        let distance = dot(normal, a) / dot(normal, self.direction);
        (distance.is_finite() && (self.span[0]..=self.span[1]).contains(&distance))
            .then_some(distance)
    }
}
