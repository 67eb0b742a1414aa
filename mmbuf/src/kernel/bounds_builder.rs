use crate::error::Error;
use crate::layout::Aabb;

/// Collects the AABB around a mesh under many transforms.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BoundsBuilder {
    /// `None` if no bounds are wanted.
    pub(crate) mesh: Option<Aabb>,
    /// `Aabb::EMPTY` until a finite transform has been added.
    pub(super) total: Aabb,
    /// Whether an instance was left out because its AABB is not finite.
    pub(crate) left_out: bool,
}

impl BoundsBuilder {
    /// Collects nothing.
    pub(crate) const NONE: Self = Self::new(None);

    /// The `mesh` must be a valid AABB. [`checked`](Self::checked) takes any.
    #[inline(always)]
    pub(crate) const fn new(mesh: Option<Aabb>) -> Self {
        Self { mesh, total: Aabb::EMPTY, left_out: false }
    }

    #[inline]
    pub(crate) fn checked(mesh: Aabb) -> Result<Self, Error> {
        Ok(Self::new(Some(mesh.validate()?)))
    }

    /// Joins the work of two threads.
    #[cfg(feature = "rayon")]
    pub(crate) fn merge(&mut self, other: Self) {
        self.total = self.total.union(other.total);
        self.left_out |= other.left_out;
    }

    #[inline]
    pub(crate) fn build(&self) -> Option<Aabb> {
        (self.total.min[0] <= self.total.max[0]).then_some(self.total)
    }
}

impl Aabb {
    /// Checks that the corners are finite and in order.
    #[inline]
    pub(crate) fn validate(self) -> Result<Self, Error> {
        let valid = |axis: usize| {
            f32::MIN <= self.min[axis]
                && self.min[axis] <= self.max[axis]
                && self.max[axis] <= f32::MAX
        };
        if (0..3).all(valid) { Ok(self) } else { Err(Error::InvalidBounds(self)) }
    }
}
