//! Finds the planes around what a camera sees, and around what can cast a shadow into its view.

use std::array::from_fn;

use crate::kernel::cull::Volumes;
use crate::layout::Aabb;
use crate::layout::vector::{cross, dot};

pub(crate) type Point = [f64; 3];

pub(crate) fn difference(a: Point, b: Point) -> Point {
    from_fn(|axis| a[axis] - b[axis])
}

pub(crate) fn length(vector: Point) -> f64 {
    dot(vector, vector).sqrt()
}

/// A transform, as the rows of its basis and its origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Affine {
    pub(crate) rows: [Point; 3],
    pub(crate) origin: Point,
}

impl Affine {
    pub(crate) const IDENTITY: Self =
        Self { rows: [[1., 0., 0.], [0., 1., 0.], [0., 0., 1.]], origin: [0.; 3] };

    pub(crate) fn apply(&self, point: Point) -> Point {
        from_fn(|row| dot(self.rows[row], point) + self.origin[row])
    }

    pub(crate) fn apply_basis(&self, vector: Point) -> Point {
        self.rows.map(|row| dot(row, vector))
    }

    pub(crate) fn axis(&self, column: usize) -> Point {
        self.rows.map(|row| row[column])
    }

    pub(crate) fn unscaled(&self) -> Self {
        let scale: Point = from_fn(|column| length(self.axis(column)));
        Self { rows: self.rows.map(|row| from_fn(|column| row[column] / scale[column])), ..*self }
    }

    /// `None` for a transform that flattens space.
    pub(crate) fn inverse(&self) -> Option<Self> {
        let normals: [Point; 3] =
            from_fn(|row| cross(self.axis((row + 1) % 3), self.axis((row + 2) % 3)));
        let determinant = dot(normals[0], self.axis(0));
        let rows = normals.map(|normal| normal.map(|entry| entry / determinant));
        let origin = rows.map(|row| -dot(row, self.origin));
        determinant.is_normal().then_some(Self { rows, origin })
    }
}

/// A camera's projection. The camera looks along its own -Z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lens {
    pub(crate) is_orthogonal: bool,
    /// `low` is the picture's bottom left corner, and `high` its top right. In perspective, both
    /// are at a depth of 1.
    pub(crate) low: [f64; 2],
    pub(crate) high: [f64; 2],
    pub(crate) near: f64,
    pub(crate) far: f64,
}

impl Lens {
    /// A lens that sees everything that either lens sees.
    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            low: from_fn(|axis| self.low[axis].min(other.low[axis])),
            high: from_fn(|axis| self.high[axis].max(other.high[axis])),
            near: self.near.min(other.near),
            far: self.far.max(other.far),
            ..self
        }
    }

    /// The lens that sees only the part of the picture between a top left and a bottom right
    /// corner.
    pub(crate) fn part(self, [[left, top], [right, bottom]]: [Uv; 2]) -> Self {
        let x = |u: f64| self.low[0] + (self.high[0] - self.low[0]) * u;
        let y = |v: f64| self.high[1] + (self.low[1] - self.high[1]) * v;
        Self { low: [x(left), y(bottom)], high: [x(right), y(top)], ..self }
    }

    /// Widens the lens by two pixels on each side, to allow for jitter and snapping. `pixels` is
    /// the size of the picture.
    pub(crate) fn with_border(self, pixels: [f64; 2]) -> Self {
        let border: [f64; 2] =
            from_fn(|axis| 2. * (self.high[axis] - self.low[axis]) / pixels[axis]);
        Self {
            low: from_fn(|axis| self.low[axis] - border[axis]),
            high: from_fn(|axis| self.high[axis] + border[axis]),
            ..self
        }
    }
}

/// A position in a picture, from 0 at the top left to 1 at the bottom right.
pub(crate) type Uv = [f64; 2];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Camera {
    pub(crate) to_world: Affine,
    pub(crate) lens: Lens,
}

impl Camera {
    /// The point in world space at this position in the picture and this depth.
    pub(crate) fn point(&self, [u, v]: Uv, depth: f64) -> Point {
        let Lens { is_orthogonal, low, high, .. } = self.lens;
        let scale = if is_orthogonal { 1. } else { depth };
        let (x, y) = (low[0] + (high[0] - low[0]) * u, high[1] + (low[1] - high[1]) * v);
        self.to_world.apply([x * scale, y * scale, -depth])
    }

    /// Projects a point in the camera's own space onto the picture. Returns `None` if the point is
    /// not between the near and far planes.
    pub(crate) fn uv(&self, [x, y, z]: Point) -> Option<Uv> {
        let Lens { is_orthogonal, low, high, near, far } = self.lens;
        let scale = if is_orthogonal { 1. } else { -z };
        let uv =
            [(x / scale - low[0]) / (high[0] - low[0]), (y / scale - high[1]) / (low[1] - high[1])];
        (near..=far).contains(&-z).then_some(uv)
    }

    /// The depth by which the engine sorts a transparent object with this AABB.
    pub(crate) fn sorting_depth(&self, aabb: Aabb, to_world: &Affine) -> f64 {
        let [min, max] = [aabb.min, aabb.max].map(|corner| corner.map(f64::from));
        let centre = to_world.apply(from_fn(|axis| (min[axis] + max[axis]) / 2.));
        let offset = difference(centre, self.to_world.origin);
        if !self.lens.is_orthogonal {
            return length(offset);
        }
        let half = to_world.rows.map(|row| dot(row.map(f64::abs), difference(max, min)) / 2.);
        let back = self.to_world.axis(2);
        -dot(back, offset) - dot(back.map(f64::abs), half)
    }

    /// The hull in which a sun's shadows affect the picture, if shadows end at a depth of `far`.
    pub(crate) fn shadowed_hull(&self, far: f64) -> Hull {
        // An orthogonal camera has shadows as far as it sees.
        let hull = self.hull(if self.lens.is_orthogonal { f64::INFINITY } else { far });
        if self.lens.low == self.lens.high.map(|side| -side) {
            return hull;
        }
        // The engine lays out its shadow maps as if the lens were centred. An off-centre picture
        // reaches outside the maps, and may then sample any part of them.
        let reach = hull.reach_from(self.to_world.origin);
        Hull::of_box(&self.to_world, [2. * reach; 3])
    }

    /// What the camera sees, up to a depth of `far` at most.
    pub(crate) fn hull(&self, far: f64) -> Hull {
        let depths = [self.lens.near, self.lens.far.min(far).max(self.lens.near + 1e-3)];
        let side = |corner: usize, axis: usize| (corner >> axis & 1) as f64;
        Hull(from_fn(|corner| self.point([side(corner, 0), side(corner, 1)], depths[corner >> 2])))
    }
}

/// The shadows of a directional light.
#[derive(Clone, Copy)]
pub(crate) struct Sun {
    /// The direction towards the light.
    pub(crate) towards: Point,
    /// How much a soft shadow widens per unit of its length.
    pub(crate) spread: f64,
    /// How far beyond the view the engine looks for the casters of a soft shadow.
    pub(crate) pancake: f64,
    /// How many texels of the shadow map the blur and the normal bias reach.
    pub(crate) texels: f64,
}

/// A shadow map is assumed to be at least this many texels wide, since the server does not report
/// its size.
const SMALLEST_SHADOW_MAP: f64 = 512.;

/// The corners of a box that may be rotated, skewed or tapered. Each of the three bits of a
/// corner's index says which side of one axis the corner is on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hull([Point; 8]);

/// The points whose dot product with `normal` is at most `limit`.
#[derive(Clone, Copy)]
pub(crate) struct HalfSpace {
    normal: Point,
    limit: f64,
}

impl Hull {
    /// The box from `-half` to `half` under a transform.
    pub(crate) fn of_box(to_world: &Affine, half: Point) -> Self {
        let side = |corner: usize, axis: usize| if corner >> axis & 1 == 1 { 1. } else { -1. };
        Self(from_fn(|corner| to_world.apply(from_fn(|axis| half[axis] * side(corner, axis)))))
    }

    /// The distance from a point to the farthest corner.
    fn reach_from(&self, point: Point) -> f64 {
        self.0.iter().map(|&corner| length(difference(corner, point))).fold(0., f64::max)
    }

    /// The six faces. The two faces of each axis are next to each other in the array.
    pub(crate) fn faces(&self) -> [HalfSpace; 6] {
        from_fn(|face| {
            let (axis, side) = (face / 2, face % 2);
            let first = side << axis;
            let [a, b] = [1, 2].map(|step| 1 << ((axis + step) % 3));
            let diagonals = [(first, first | a | b), (first | a, first | b)];
            let [one, other] = diagonals.map(|(from, to)| difference(self.0[to], self.0[from]));
            self.support(cross(one, other), self.0[first])
        })
    }

    /// Whether a sphere may touch the hull.
    pub(crate) fn touches(&self, centre: Point, radius: f64) -> bool {
        self.faces().iter().all(|face| dot(face.normal, centre) - radius <= face.limit)
    }

    /// The half-spaces around everything that can cast a sun's shadow on the hull.
    pub(crate) fn caster_bounds(&self, sun: Sun) -> impl Iterator<Item = HalfSpace> {
        let Sun { towards, spread, pancake, texels } = sun;
        let span = self.reach_from(self.0[7]);
        // The shadow map is about as wide as the hull.
        let slack = spread * (1.5 * span + pancake) + span * texels / SMALLEST_SHADOW_MAP;
        let faces = self.faces();
        let is_dark = faces.map(|face| dot(face.normal, towards) <= 0.);
        let dark = (0..6).filter(move |&face| is_dark[face]);
        // The outline is where a dark face meets a lit one.
        let meetings = dark.clone().flat_map(|dark| (0..6).map(move |lit| (dark, lit)));
        let outline = meetings.filter(move |&(dark, lit)| !is_dark[lit] && dark / 2 != lit / 2);
        let hull = *self;
        let outline = outline.map(move |(dark, lit)| {
            let first = (dark % 2) << (dark / 2) | (lit % 2) << (lit / 2);
            let edge = difference(hull.0[first | 1 << (3 - dark / 2 - lit / 2)], hull.0[first]);
            hull.support(cross(edge, towards), hull.0[first])
        });
        let bounds = dark.map(move |face| faces[face]).chain(outline);
        bounds.map(move |bound| HalfSpace { limit: bound.limit + slack, ..bound })
    }

    /// The tightest half-space around the hull whose normal is parallel to `direction`. The normal
    /// points from the hull's middle to the side of `outwards`. The half-space holds the hull even
    /// if rounding has spoilt `direction`.
    fn support(&self, direction: Point, outwards: Point) -> HalfSpace {
        let middle = from_fn(|axis| self.0.iter().map(|corner| corner[axis]).sum::<f64>() / 8.);
        let scale = dot(direction, difference(outwards, middle)).signum() / length(direction);
        let normal = direction.map(|entry| if scale.is_finite() { entry * scale } else { 0. });
        HalfSpace {
            normal,
            limit: self.0.iter().map(|&corner| dot(normal, corner)).fold(f64::MIN, f64::max),
        }
    }
}

impl Volumes {
    pub(crate) fn clear(&mut self) {
        self.planes.clear();
        self.ends.clear();
    }

    pub(crate) fn hold_everything(&mut self) {
        self.clear();
        self.ends.push(0);
    }

    pub(crate) fn holds_everything(&self) -> bool {
        self.ends.first() == Some(&0)
    }

    /// Adds a volume that is given in world space. Its planes are stored in the local space of
    /// `to_world`.
    pub(crate) fn add(&mut self, bounds: impl IntoIterator<Item = HalfSpace>, to_world: &Affine) {
        for HalfSpace { normal, limit } in bounds {
            let local: Point = from_fn(|column| dot(normal, to_world.axis(column)));
            let scale = length(local);
            let offset = limit - dot(normal, to_world.origin);
            // The last term allows for rounding in the culling test, which uses `f32`.
            let plane = [-local[0], -local[1], -local[2], offset + offset.abs() * 1e-5];
            let plane = plane.map(|entry| (entry / scale) as f32);
            if plane.iter().all(|entry| entry.is_finite()) {
                self.planes.push(plane);
            }
        }
        self.ends.push(self.planes.len());
    }
}

/// A value that the engine interpolates between physics ticks, without reporting what it was at the
/// previous tick.
#[derive(Clone, Copy)]
pub(crate) struct TwoTicks<T> {
    tick: u64,
    /// `None` until the value has been seen in two different ticks.
    pub(crate) previous: Option<T>,
    pub(crate) current: T,
}

impl<T: Copy> TwoTicks<T> {
    /// Combines this frame's `current` value with what was known in the `last` frame.
    pub(crate) fn after(last: Option<Self>, tick: u64, current: T) -> Self {
        let previous = last
            .and_then(|last| if last.tick == tick { last.previous } else { Some(last.current) });
        Self { tick, previous, current }
    }
}
