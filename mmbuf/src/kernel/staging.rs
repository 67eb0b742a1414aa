use super::transform::{Rotation2d, Rotation3d};
use crate::layout::TransformFormat;
use crate::layout::vector::origin;

/// The transform of a staged record: in parts with this kind of rotation, or else finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Staged {
    /// In a 2D record.
    Transform2d(Option<Rotation2d>),
    /// In a 3D record.
    Transform3d(Option<Rotation3d>),
}

/// The state in which generated code leaves a record, and so what the kernel has left to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Staging {
    /// The state of the transform.
    pub transform: Staged,
    /// Whether four floats of color follow the transform and are still sRGB.
    pub srgb: bool,
    /// The form in which the struct holds the transform.
    pub given: Given,
}

/// The form in which a struct holds its transform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Given {
    /// As a position, a rotation and a scale, or some of these.
    InParts,
    /// As one value, such as a matrix.
    Whole,
    /// As the rows of a record.
    InRows,
}

impl Staging {
    /// For records that are staged in their final form.
    pub(crate) const fn finished(format: TransformFormat) -> Self {
        let transform = match format {
            TransformFormat::Transform2d => Staged::Transform2d(None),
            TransformFormat::Transform3d => Staged::Transform3d(None),
        };
        Self { transform, srgb: false, given: Given::InRows }
    }

    pub(crate) const fn is_finished(self) -> bool {
        !self.srgb && self.has_finished_transform()
    }

    const fn has_finished_transform(self) -> bool {
        matches!(self.transform, Staged::Transform2d(None) | Staged::Transform3d(None))
    }

    /// Whether the transform is finished, and comes from axes rather than from rows in memory.
    pub(crate) const fn is_read_by_axes(self) -> bool {
        !matches!(self.given, Given::InRows) && self.has_finished_transform()
    }

    /// The origin in a record that is staged so.
    #[inline(always)]
    pub(crate) fn origin(self, staged: &[f32]) -> [f32; 3] {
        match self.transform {
            Staged::Transform2d(Some(_)) => [staged[0], staged[1], 0.],
            Staged::Transform3d(Some(_)) => [staged[0], staged[1], staged[2]],
            Staged::Transform2d(None) | Staged::Transform3d(None) => origin(staged, self.rows()),
        }
    }

    /// The rows of the transform, which is also the number of its axes.
    pub(crate) const fn rows(self) -> usize {
        match self.transform {
            Staged::Transform2d(_) => 2,
            Staged::Transform3d(_) => 3,
        }
    }
}
