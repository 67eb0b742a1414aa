//! Finds the drawn instances that are under a point or in a rectangle of a camera's picture.

use std::array::from_fn;

use super::view::{Affine, Camera, Point, Uv, difference, length};
use crate::kernel::cull::Volumes;
use crate::layout::vector::{axes, cross, dot, origin};
use crate::layout::{Aabb, Layout, TransformFormat};
use crate::ray::{Ray, nearer};

pub(crate) type Triangle = [[f32; 3]; 3];

/// The shape that a ray is tested against for each instance.
#[derive(Clone, Copy)]
pub(crate) enum Shape<'a> {
    /// Both sides of each triangle. The AABB holds all the triangles.
    Mesh(&'a [Triangle], Aabb),
    /// A sphere around the origin, whatever the scale.
    Sphere(f32),
}

/// The points `from + t * direction`, for `t` in a span.
#[derive(Clone, Copy)]
struct Segment {
    from: Point,
    direction: Point,
    span: [f64; 2],
}

/// The ray under a point of the picture, in the space of one node's records.
pub(crate) struct PickRay<'a> {
    /// The segment's `t` is the distance in world space.
    segment: Segment,
    /// The segment as an `f32` ray, for testing AABBs.
    ray: Ray,
    layout: Layout,
    shape: Shape<'a>,
}

impl<'a> PickRay<'a> {
    /// Returns `None` if `uv` is outside the picture, or if the ray can hit nothing.
    pub(crate) fn new(
        camera: &Camera,
        uv: Uv,
        to_world: &Affine,
        layout: Layout,
        shape: Shape<'a>,
    ) -> Option<Self> {
        if !uv.iter().all(|at| (0. ..=1.).contains(at)) {
            return None;
        }
        let [near, far] = [camera.lens.near, camera.lens.far].map(|depth| camera.point(uv, depth));
        let from = if camera.lens.is_orthogonal { near } else { camera.to_world.origin };
        let mut span = [near, far].map(|end| length(difference(end, from)));
        let direction = difference(far, from).map(|entry| entry / span[1]);
        let mut aabb = if let Shape::Mesh(_, aabb) = shape { aabb } else { Aabb::default() };
        if is_2d(layout) {
            // A canvas ignores the depth of a mesh.
            span = [f64::NEG_INFINITY, f64::INFINITY];
            aabb.min[2] = -1.;
            aabb.max[2] = 1.;
        }
        let to_local = to_world.inverse()?;
        let segment = Segment {
            from: to_local.apply(from),
            direction: to_local.apply_basis(direction),
            span,
        };
        let [from, direction] =
            [segment.from, segment.direction].map(|it| it.map(|entry| entry as f32));
        // Rounding to `f32` could make the ray miss a flat mesh's AABB, so grow the AABB.
        let slack = (0..3).map(|axis| aabb.max[axis] - aabb.min[axis]).fold(0., f32::max) * 0.01;
        Some(Self { segment, ray: Ray::new(aabb.grow(slack), from, direction)?, layout, shape })
    }

    /// The least distance at which the ray can hit an instance whose mesh and origin are in `aabb`.
    pub(crate) fn enter(&self, aabb: &Aabb) -> Option<f64> {
        let mut aabb = aabb.grow(if let Shape::Sphere(radius) = self.shape { radius } else { 0. });
        if is_2d(self.layout) {
            aabb.min[2] = -2.;
            aabb.max[2] = 2.;
        }
        self.ray.enter(&aabb)
    }

    /// The slot of the nearest hit instance that `is_drawn`, and its distance in world space. In
    /// 2D, the hit is the instance that is drawn last, at a distance of 0.
    pub(crate) fn cast(
        &self,
        records: &[f32],
        is_drawn: impl Fn(usize) -> bool,
    ) -> Option<(usize, f64)> {
        let record = |slot: usize| &records[slot * self.layout.stride()..];
        let depth = |distance: f64| if is_2d(self.layout) { 0. } else { distance };
        let mut nearest = None;
        match self.shape {
            Shape::Sphere(radius) => {
                for slot in 0..records.len() / self.layout.stride() {
                    let distance = self
                        .segment
                        .meet_sphere(origin_of(record(slot), self.layout), radius.into());
                    if let Some(distance) = distance
                        && is_drawn(slot)
                    {
                        nearest = nearer(nearest, (slot, depth(distance)));
                    }
                }
            }
            Shape::Mesh(triangles, _) => {
                let mut met = Vec::new();
                self.ray
                    .each_met(records, self.layout, |slot, entry| met.push((depth(entry), slot)));
                met.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
                for (entry, slot) in met.into_iter().filter(|&(_, slot)| is_drawn(slot)) {
                    if nearest.is_some_and(|(_, best)| best < entry) {
                        break;
                    }
                    if let Some(distance) =
                        self.to_mesh_space(record(slot)).and_then(|it| it.meet_mesh(triangles))
                    {
                        nearest = nearer(nearest, (slot, depth(distance)));
                    }
                }
            }
        }
        nearest
    }

    /// The segment in an instance's mesh space, or `None` if the instance's scale is zero on an
    /// axis.
    fn to_mesh_space(&self, record: &[f32]) -> Option<Segment> {
        let columns = axes(record, self.layout.transform.rows());
        let rows = from_fn(|row| columns.map(|axis| axis[row].into()));
        let to_mesh = Affine { rows, origin: origin_of(record, self.layout) }.inverse()?;
        let Segment { from, direction, span } = self.segment;
        Some(Segment { from: to_mesh.apply(from), direction: to_mesh.apply_basis(direction), span })
    }
}

/// A rectangle of the picture, for the records of one node.
pub(crate) struct PickRect {
    /// A camera that sees only the rectangle.
    camera: Camera,
    to_world: Affine,
    to_camera: Affine,
    layout: Layout,
    volume: Volumes,
}

impl PickRect {
    /// Returns `None` if the rectangle between the two corners covers none of the picture.
    pub(crate) fn new(
        camera: &Camera,
        [a, b]: [Uv; 2],
        to_world: &Affine,
        layout: Layout,
    ) -> Option<Self> {
        let low: Uv = from_fn(|axis| a[axis].min(b[axis]).max(0.));
        let high: Uv = from_fn(|axis| a[axis].max(b[axis]).min(1.));
        if a.iter().chain(&b).any(|at| at.is_nan()) || low[0] >= high[0] || low[1] >= high[1] {
            return None;
        }
        let camera = Camera { lens: camera.lens.part([low, high]), ..*camera };
        let mut volume = Volumes::default();
        volume.add(camera.hull(f64::INFINITY).faces(), to_world);
        Some(Self {
            camera,
            to_world: *to_world,
            to_camera: camera.to_world.inverse()?,
            layout,
            volume,
        })
    }

    /// Whether an origin in this AABB may be in the rectangle.
    pub(crate) fn may_touch(&self, aabb: &Aabb) -> bool {
        self.volume.planes.iter().all(|plane| {
            let deepest =
                |axis: usize| (plane[axis] * aabb.min[axis]).max(plane[axis] * aabb.max[axis]);
            deepest(0) + deepest(1) + deepest(2) + plane[3] >= 0.
        })
    }

    /// The slots of the instances whose origins are in the rectangle.
    pub(crate) fn slots(&self, records: &[f32]) -> impl Iterator<Item = usize> {
        let is_inside = |record: &[f32]| {
            let world = self.to_world.apply(origin_of(record, self.layout));
            let uv = self.camera.uv(self.to_camera.apply(world));
            uv.is_some_and(|uv| uv.iter().all(|at| (0. ..=1.).contains(at)))
        };
        let records = records.chunks_exact(self.layout.stride()).enumerate();
        records.filter(move |(_, record)| is_inside(record)).map(|(slot, _)| slot)
    }
}

fn is_2d(layout: Layout) -> bool {
    layout.transform == TransformFormat::Transform2d
}

fn origin_of(record: &[f32], layout: Layout) -> Point {
    origin(record, layout.transform.rows()).map(f64::from)
}

impl Segment {
    fn meet_sphere(&self, centre: Point, radius: f64) -> Option<f64> {
        let offset = difference(centre, self.from);
        let speed_squared = dot(self.direction, self.direction);
        let aside = cross(offset, self.direction);
        let discriminant = radius * radius * speed_squared - dot(aside, aside);
        if discriminant < 0. {
            return None;
        }
        let [enter, leave] = [-1., 1.]
            .map(|side| (dot(offset, self.direction) + side * discriminant.sqrt()) / speed_squared);
        (enter <= self.span[1] && leave >= self.span[0]).then(|| enter.max(self.span[0]))
    }

    fn meet_mesh(&self, triangles: &[Triangle]) -> Option<f64> {
        triangles.iter().filter_map(|triangle| self.meet_triangle(triangle)).reduce(f64::min)
    }

    fn meet_triangle(&self, triangle: &Triangle) -> Option<f64> {
        let [a, b, c] = triangle.map(|corner| difference(corner.map(f64::from), self.from));
        // A ray that hits passes all three edges on the same side. Two triangles that share an edge
        // compute the same magnitude for that edge, so no ray slips between them.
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
