//! What a MultiMesh buffer looks like. Nothing here depends on the rest of the crate.

mod aabb;
mod rows;
pub(crate) mod vector;

use std::fmt;

pub use aabb::Aabb;
pub use rows::{Rows2d, Rows3d};

/// The kind of transform that starts each record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TransformFormat {
    /// A [`Rows2d`]: 8 floats.
    Transform2d,
    /// A [`Rows3d`]: 12 floats.
    Transform3d,
}

impl TransformFormat {
    /// The floats that the transform takes in the buffer.
    pub const fn floats(self) -> usize {
        match self {
            Self::Transform2d => 8,
            Self::Transform3d => 12,
        }
    }

    /// The rows of four floats, which is also the number of axes.
    pub(crate) const fn rows(self) -> usize {
        self.floats() / 4
    }
}

/// How the buffer stores a color or custom data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// Four bytes in the place of one float. Only Godot 3 has this.
    U8,
    /// Four floats.
    F32,
}

impl Format {
    /// The floats that the four values take in the buffer.
    pub const fn floats(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::F32 => 4,
        }
    }
}

/// The formats of one record, from which its stride and offsets follow.
///
/// ```
/// use mmbuf::{Format, Layout, TransformFormat};
///
/// let layout = Layout {
///     transform: TransformFormat::Transform3d,
///     color: Some(Format::U8),
///     custom: Some(Format::F32),
/// };
/// assert_eq!((layout.stride(), layout.custom_offset()), (17, Some(13)));
/// assert_eq!(layout.to_string(), "3D transform + u8 color + f32 custom data");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The transform, which comes first.
    pub transform: TransformFormat,
    /// The color, which follows the transform.
    pub color: Option<Format>,
    /// The custom data, which comes last.
    pub custom: Option<Format>,
}

impl Layout {
    /// Floats per instance.
    pub const fn stride(self) -> usize {
        self.transform.floats() + floats(self.color) + floats(self.custom)
    }

    /// Bytes per instance.
    pub const fn stride_bytes(self) -> usize {
        self.stride() * size_of::<f32>()
    }

    /// Where the color starts in a record, in floats.
    pub const fn color_offset(self) -> Option<usize> {
        match self.color {
            Some(_) => Some(self.transform.floats()),
            None => None,
        }
    }

    /// Where the custom data starts in a record, in floats.
    pub const fn custom_offset(self) -> Option<usize> {
        match self.custom {
            Some(_) => Some(self.transform.floats() + floats(self.color)),
            None => None,
        }
    }

    /// Whether Godot 4 has this layout, which it does unless a format is [`Format::U8`].
    pub const fn fits_godot4(self) -> bool {
        !matches!(self.color, Some(Format::U8)) && !matches!(self.custom, Some(Format::U8))
    }
}

const fn floats(format: Option<Format>) -> usize {
    match format {
        Some(format) => format.floats(),
        None => 0,
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.transform {
            TransformFormat::Transform2d => "2D transform",
            TransformFormat::Transform3d => "3D transform",
        })?;
        for (format, name) in [(self.color, "color"), (self.custom, "custom data")] {
            match format {
                Some(Format::U8) => write!(f, " + u8 {name}")?,
                Some(Format::F32) => write!(f, " + f32 {name}")?,
                None => {}
            }
        }
        Ok(())
    }
}
