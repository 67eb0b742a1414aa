use crate::error::Error;
use crate::layout::Aabb;

/// The bounds of a mesh under the instances so far, or a note that nobody wants them.
#[derive(Clone, Copy)]
pub(crate) struct Coverage {
    pub(super) mesh: Option<Aabb>,
    total: Aabb,
}

impl Coverage {
    pub(crate) const UNWANTED: Self = Self { mesh: None, total: Aabb::EMPTY };

    #[inline]
    pub(crate) fn of(mesh: Aabb) -> Result<Self, Error> {
        if mesh.is_valid() {
            Ok(Self { mesh: Some(mesh), total: Aabb::EMPTY })
        } else {
            Err(Error::InvalidBounds(mesh))
        }
    }

    #[inline]
    pub(crate) fn include(&mut self, bounds: Aabb) {
        if self.mesh.is_some() {
            self.total = self.total.union(bounds);
        }
    }

    #[inline]
    pub(crate) fn bounds(&self) -> Option<Aabb> {
        self.total.is_valid().then_some(self.total)
    }
}
