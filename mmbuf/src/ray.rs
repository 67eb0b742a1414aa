//! Finds where a ray hits a mesh's AABB under an instance's transform.

use std::array::from_fn;

use crate::instance::MultiMeshInstance;
use crate::kernel::near_line;
use crate::layout::vector::{axes, cross, dot, origin};
use crate::layout::{Aabb, Layout};
use crate::pack::pack_into;

/// Finds the nearest instance that a ray hits. Each instance is the `mesh` AABB under its
/// transform.
///
/// Returns the instance's index and its distance in lengths of `direction`, which is zero if the
/// ray starts inside. A tie goes to the last instance, which is drawn on top.
///
/// A 2D instance lies at Z = 0. An instance that is not finite, or is scaled to a line or a point,
/// is never hit. This tests every instance, so for many rays see `godot::Chunks`.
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
    let ray = Ray::new(mesh, from, direction)?;
    let mut nearest = None;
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

/// The nearer of the nearest hit so far and a new hit. A hit is an index and a distance, and a tie
/// goes to the higher index.
pub(crate) fn nearer(nearest: Option<(usize, f64)>, hit: (usize, f64)) -> Option<(usize, f64)> {
    let (index, distance) = hit;
    let keeps_nearest = nearest.is_some_and(|(best_index, best)| {
        best < distance || best == distance && best_index > index
    });
    if keeps_nearest { nearest } else { Some(hit) }
}

#[derive(Clone, Copy)]
pub(crate) struct Ray {
    mesh: Aabb,
    from: [f32; 3],
    direction: [f32; 3],
}

impl Ray {
    /// Returns `None` unless the ray is finite and the AABB is valid.
    pub(crate) fn new(mesh: Aabb, from: [f32; 3], direction: [f32; 3]) -> Option<Self> {
        let finite = from.iter().chain(&direction).all(|float| float.is_finite());
        finite.then_some(Self { mesh: mesh.validate().ok()?, from, direction })
    }

    /// The index of the nearest record that the ray hits, and its distance.
    pub(crate) fn cast(&self, floats: &[f32], layout: Layout) -> Option<(usize, f64)> {
        let mut nearest = None;
        self.each_met(floats, layout, |index, distance| {
            nearest = nearer(nearest, (index, distance))
        });
        nearest
    }

    /// Calls `met` with the index and distance of each record that the ray hits.
    pub(crate) fn each_met(&self, floats: &[f32], layout: Layout, mut met: impl FnMut(usize, f64)) {
        near_line(floats, layout, &self.mesh, [self.from, self.direction], &mut |index| {
            if let Some(distance) =
                self.meet(&floats[index * layout.stride()..][..layout.transform.floats()])
            {
                met(index, distance);
            }
        });
    }

    /// The distance at which the ray enters an AABB, allowing for the AABB's rounding to `f32`.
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

    /// The distance at which the ray hits the mesh's AABB under `transform`. That skewed box is the
    /// space between three pairs of planes, so no inverse transform is needed.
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
            // The box is flat, so bound it by planes that stand upright on its edges.
            let flat = normals.into_iter().find(|&normal| normal != [0.; 3])?;
            span = axes.map(|axis| cross(flat, axis)).into_iter().try_fold(span, between)?;
        }
        (span[0].is_finite() && transform.iter().all(|float| float.is_finite())).then_some(span[0])
    }
}

/// Narrows a span of distances to where a point is between `low` and `high`. The point starts at
/// zero and moves by `speed` per unit of distance.
fn clip([enter, leave]: [f64; 2], [low, high]: [f64; 2], speed: f64) -> Option<[f64; 2]> {
    if speed == 0. {
        return (low <= 0. && 0. <= high).then_some([enter, leave]);
    }
    let [first, last] =
        if speed > 0. { [low / speed, high / speed] } else { [high / speed, low / speed] };
    let span = [if first > enter { first } else { enter }, leave.min(last)];
    (span[0] <= span[1]).then_some(span)
}
