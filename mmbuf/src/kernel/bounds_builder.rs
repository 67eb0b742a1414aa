use crate::error::Error;
use crate::layout::Aabb;

/// The bounds of a mesh under the instances so far, or a note that nobody wants them.
#[derive(Clone, Copy)]
pub(crate) struct BoundsBuilder<'a> {
    pub(super) mesh: Option<&'a Aabb>,
    /// Inside out until it has met a finite transform.
    pub(super) total: Aabb,
}

impl<'a> BoundsBuilder<'a> {
    #[inline(always)]
    pub(crate) fn none() -> Self {
        let total = Aabb { min: [f32::INFINITY; 3], max: [f32::NEG_INFINITY; 3] };
        Self { mesh: None, total }
    }

    #[inline]
    pub(crate) fn of(mesh: &'a Aabb) -> Result<Self, Error> {
        Ok(Self { mesh: Some(mesh.validate()?), ..Self::none() })
    }

    #[inline(always)]
    pub(crate) fn is_wanted(&self) -> bool {
        self.mesh.is_some()
    }

    /// Joins the work of two threads.
    #[cfg(feature = "rayon")]
    pub(crate) fn merge(&mut self, other: Self) {
        self.total = self.total.union(other.total);
    }

    #[inline]
    pub(crate) fn bounds(&self) -> Option<Aabb> {
        (self.total.min[0] <= self.total.max[0]).then_some(self.total)
    }
}

impl Aabb {
    /// Checks that the corners are finite and in order.
    #[inline]
    pub(crate) fn validate(&self) -> Result<&Self, Error> {
        let valid = |axis: usize| {
            f32::MIN <= self.min[axis]
                && self.min[axis] <= self.max[axis]
                && self.max[axis] <= f32::MAX
        };
        if (0..3).all(valid) { Ok(self) } else { Err(Error::InvalidBounds(*self)) }
    }
}
