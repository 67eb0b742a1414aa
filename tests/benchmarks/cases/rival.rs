//! What a careful user writes with glam and no mmbuf.

use glam_034::{Affine2, Affine3A, Mat4, Vec3A};
use mmbuf::{Aabb, MultiMeshInstance};

/// A game struct, with the hand-written code that packs it.
pub(crate) trait Case: MultiMeshInstance + Sized + Sync {
    type Transform: Transform;

    fn random(rng: &mut fastrand::Rng) -> Self;
    fn transform(&self) -> Self::Transform;
    /// The record, given the floats of `transform`.
    fn record(&self, rows: <Self::Transform as Transform>::Rows) -> Self::Packed;

    #[inline(always)]
    fn by_hand(&self) -> Self::Packed {
        self.record(self.transform().rows())
    }
}

pub(crate) trait Transform: Copy {
    type Rows;

    fn rows(self) -> Self::Rows;
    fn origin(self) -> Vec3A;
    /// The centre and half size of a transformed box.
    fn carry(self, centre: Vec3A, half: Vec3A) -> (Vec3A, Vec3A);
}

impl Transform for Affine3A {
    type Rows = [[f32; 4]; 3];

    #[inline(always)]
    fn rows(self) -> Self::Rows {
        let [a, b, c, _] = Mat4::from(self).transpose().to_cols_array_2d();
        [a, b, c]
    }

    #[inline(always)]
    fn origin(self) -> Vec3A {
        self.translation
    }

    #[inline(always)]
    fn carry(self, centre: Vec3A, half: Vec3A) -> (Vec3A, Vec3A) {
        (self.transform_point3a(centre), self.matrix3.abs() * half)
    }
}

impl Transform for Affine2 {
    type Rows = [[f32; 4]; 2];

    #[inline(always)]
    fn rows(self) -> Self::Rows {
        let (x, y, origin) = (self.x_axis, self.y_axis, self.translation);
        [[x.x, y.x, 0., origin.x], [x.y, y.y, 0., origin.y]]
    }

    #[inline(always)]
    fn origin(self) -> Vec3A {
        self.translation.extend(0.).into()
    }

    #[inline(always)]
    fn carry(self, centre: Vec3A, half: Vec3A) -> (Vec3A, Vec3A) {
        (
            self.transform_point2(centre.truncate()).extend(centre.z).into(),
            (self.matrix2.abs() * half.truncate()).extend(half.z).into(),
        )
    }
}

pub(crate) const MESH: Aabb = Aabb { min: [-0.5, -0.25, -1.], max: [0.5, 0.75, 1.5] };

pub(crate) fn items<T: Case>(count: usize) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| T::random(&mut rng)).collect()
}

pub(crate) fn living<'a, T>(items: &'a [T], alive: &'a [bool]) -> impl Iterator<Item = &'a T> {
    items.iter().zip(alive).filter(|(_, alive)| **alive).map(|(item, _)| item)
}

#[inline(never)]
pub(crate) fn pack_into<'a, T: Case + 'a>(items: impl IntoIterator<Item = &'a T>, out: &mut [f32]) {
    let records: &mut [T::Packed] = bytemuck::cast_slice_mut(out);
    for (item, record) in items.into_iter().zip(records) {
        *record = item.by_hand();
    }
}

#[inline(never)]
pub(crate) fn pack_with_bounds<T: Case>(items: &[T], out: &mut [f32], mesh: Aabb) -> Aabb {
    let (low, high) = (Vec3A::from(mesh.min), Vec3A::from(mesh.max));
    let (centre, half) = ((low + high) / 2., (high - low) / 2.);
    let (mut min, mut max) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
    let records: &mut [T::Packed] = bytemuck::cast_slice_mut(out);
    for (item, record) in items.iter().zip(records) {
        let transform = item.transform();
        *record = item.record(transform.rows());
        let (centre, half) = transform.carry(centre, half);
        (min, max) = (min.min(centre - half), max.max(centre + half));
    }
    Aabb { min: min.into(), max: max.into() }
}
