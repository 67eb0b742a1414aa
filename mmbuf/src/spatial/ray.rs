//! Where a ray meets a mesh's box under an instance's transform.

use std::array::from_fn;

use crate::instance::MultiMeshInstance;
use crate::kernel::near_line;
use crate::layout::vector::{axes, cross, dot, origin};
use crate::layout::{Aabb, Layout};
use crate::pack::pack_into;

/// The nearest instance whose `mesh` box, under its transform, the ray meets: its index, and the
/// distance in lengths of `direction`, which is zero from inside. A tie goes to the last
/// instance, which is drawn on top.
///
/// A 2D instance lies at Z = 0. One that is not finite, or is scaled to a line or a point, is
/// never met. This tries every instance, so for many rays see `godot::Chunks`.
///
/// ```
/// # #[derive(mmbuf::MultiMeshInstance)]
/// # struct Crate(#[transform3d(position)] [f32; 3]);
/// let crates = [Crate([9.0, 0.0, 0.0]), Crate([4.0, 0.0, 0.0]), Crate([2.0, 5.0, 0.0])];
/// let mesh = mmbuf::Aabb { min: [-1.0; 3], max: [1.0; 3] };
/// assert_eq!(mmbuf::raycast(&crates, mesh, [0.0; 3], [1.0, 0.0, 0.0]), Some((1, 3.0)));
/// ```
pub fn raycast<T: MultiMeshInstance>(
    items: &[T],
    mesh: Aabb,
    from: [f32; 3],
    direction: [f32; 3],
) -> Option<(usize, f32)> {
    const RUN: usize = 128;
    let (ray, mut nearest) = (Ray::new(mesh, from, direction)?, None);
    let mut floats = [0.; RUN * 20];
    for (run, items) in items.chunks(RUN).enumerate() {
        let floats = &mut floats[..items.len() * T::STRIDE];
        pack_into(items, floats).ok()?;
        if let Some((index, distance)) = ray.cast(floats, T::LAYOUT) {
            nearest = nearer(nearest, (run * RUN + index, distance));
        }
    }
    nearest.map(|(index, distance)| (index, distance as f32))
}

/// The nearer of the hit so far and another. Each is an index and a distance, and a tie goes to the
/// higher index.
pub(crate) fn nearer(nearest: Option<(usize, f64)>, hit: (usize, f64)) -> Option<(usize, f64)> {
    nearest.filter(|best| (best.1, hit.0) < (hit.1, best.0)).or(Some(hit))
}

#[derive(Clone, Copy)]
pub(crate) struct Ray {
    mesh: Aabb,
    from: [f32; 3],
    direction: [f32; 3],
}

impl Ray {
    /// `None` unless the ray is finite and the box valid.
    pub(crate) fn new(mesh: Aabb, from: [f32; 3], direction: [f32; 3]) -> Option<Self> {
        let finite = from.iter().chain(&direction).all(|float| float.is_finite());
        finite.then_some(Self { mesh: mesh.validate().ok()?, from, direction })
    }

    /// The index of the nearest record that it meets, and the distance.
    pub(crate) fn cast(&self, floats: &[f32], layout: Layout) -> Option<(usize, f64)> {
        let mut nearest = None;
        self.each_met(floats, layout, |index, distance| {
            nearest = nearer(nearest, (index, distance))
        });
        nearest
    }

    /// Calls `met` with each record that the ray meets, and the distance.
    pub(crate) fn each_met(&self, floats: &[f32], layout: Layout, mut met: impl FnMut(usize, f64)) {
        near_line(floats, layout, &self.mesh, [self.from, self.direction], &mut |index| {
            if let Some(distance) =
                self.meet(&floats[index * layout.stride()..][..layout.transform.floats()])
            {
                met(index, distance);
            }
        });
    }

    /// Where it enters a box that was measured in `f32`.
    pub(crate) fn enter(&self, aabb: &Aabb) -> Option<f64> {
        let mut span = [0., f64::INFINITY];
        for axis in 0..3 {
            let [min, max, from] = [aabb.min, aabb.max, self.from].map(|at| f64::from(at[axis]));
            let rounding = (min.abs() + max.abs()) * 1e-6;
            span = clip(
                span,
                [min - rounding - from, max + rounding - from],
                self.direction[axis].into(),
            )?;
        }
        Some(span[0])
    }

    /// The box is the space between three pairs of planes, so no inverse is needed.
    fn meet(&self, transform: &[f32]) -> Option<f64> {
        let rows = transform.len() / 4;
        let axes = axes(transform, rows).map(|axis| axis.map(f64::from));
        let at = origin(transform, rows);
        let offset = from_fn(|axis| f64::from(at[axis]) - f64::from(self.from[axis]));
        let between = |span, normal: [f64; 3]| {
            let mut planes = [dot(normal, offset); 2];
            for (column, &axis) in axes.iter().enumerate() {
                let [a, b] = [self.mesh.min, self.mesh.max]
                    .map(|corner| dot(normal, axis) * f64::from(corner[column]));
                planes = [planes[0] + a.min(b), planes[1] + a.max(b)];
            }
            clip(span, planes, dot(normal, self.direction.map(f64::from)))
        };
        let normals: [[f64; 3]; 3] =
            from_fn(|axis| cross(axes[(axis + 1) % 3], axes[(axis + 2) % 3]));
        let mut span = normals.into_iter().try_fold([0., f64::INFINITY], between)?;
        if dot(normals[0], axes[0]) == 0. {
            // A flattened box has its other planes standing on its edges.
            let flat = normals.into_iter().find(|&normal| normal != [0.; 3])?;
            span = axes.map(|axis| cross(flat, axis)).into_iter().try_fold(span, between)?;
        }
        (span[0].is_finite() && transform.iter().all(|float| float.is_finite())).then_some(span[0])
    }
}

/// The part of a span of distances in which a point that starts at zero is between two limits.
fn clip([enter, leave]: [f64; 2], [low, high]: [f64; 2], speed: f64) -> Option<[f64; 2]> {
    if speed == 0. {
        return (low <= 0. && 0. <= high).then_some([enter, leave]);
    }
    let [first, last] =
        if speed > 0. { [low / speed, high / speed] } else { [high / speed, low / speed] };
    let span = [if first > enter { first } else { enter }, leave.min(last)];
    (span[0] <= span[1]).then_some(span)
}
