use super::transform::{Turn2d, Turn3d};
use crate::layout::TransformFormat;

/// The transform slot of a staged record: in parts that turn this way, or else ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Staged {
    /// The slot of a 2D record.
    Transform2d(Option<Turn2d>),
    /// The slot of a 3D record.
    Transform3d(Option<Turn3d>),
}

/// What is left to do on a staged record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recipe {
    /// The state of the transform.
    pub transform: Staged,
    /// Whether four floats of color follow the transform and are still sRGB.
    pub srgb: bool,
    /// Whether a plain loop stages it faster than a kernel can, as when it is mostly a copy.
    pub plain: bool,
}

impl Recipe {
    /// For records that are staged in their final form.
    pub(crate) const fn ready(format: TransformFormat) -> Self {
        let transform = match format {
            TransformFormat::Transform2d => Staged::Transform2d(None),
            TransformFormat::Transform3d => Staged::Transform3d(None),
        };
        Self { transform, srgb: false, plain: true }
    }

    pub(crate) const fn is_ready(self) -> bool {
        !self.srgb
            && matches!(self.transform, Staged::Transform2d(None) | Staged::Transform3d(None))
    }

    /// The rows of the transform, which is also the number of its axes.
    pub(super) const fn rows(self) -> usize {
        match self.transform {
            Staged::Transform2d(_) => 2,
            Staged::Transform3d(_) => 3,
        }
    }
}
