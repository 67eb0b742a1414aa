//! What the derive knows about a type, beyond its layout.

use crate::convert::custom::LaneKind;
use crate::kernel::Staging;
use crate::layout::TransformFormat;

/// How a type is packed, and what its fields mean.
#[derive(Clone, Copy, Debug)]
pub struct Description {
    /// The arithmetic that is left to do after `__stage`.
    pub staging: Staging,
    /// Whether the crate that derived the type is compiled with optimisation.
    pub optimised: bool,
    /// The fields that shaders and interpolation need to know.
    pub fields: Fields,
}

impl Description {
    /// Describes a type whose `pack` gives finished records, and that writes no extras.
    pub const fn of_records(transform: TransformFormat, optimised: bool, fields: Fields) -> Self {
        Self { staging: Staging::finished(transform), optimised, fields }
    }
}

/// The custom data and the extras of a struct.
#[derive(Clone, Copy, Debug)]
pub struct Fields {
    /// The struct's name, which shader code is named after.
    pub name: &'static str,
    /// The field that starts at each lane of the custom data. It is `None` for the record of a
    /// generic struct whose custom data depends on a parameter.
    pub custom: Option<[Option<CustomField>; 4]>,
    /// The `#[extra]` fields, in the order of their words. It is `None` for the record of a struct
    /// that has some, since a record leaves them out.
    pub extras: Option<&'static [Field]>,
}

impl Fields {
    /// Describes floats that no derive has named.
    pub(crate) const UNNAMED: Self =
        Self { name: "Instance", custom: Some([None; 4]), extras: Some(&[]) };

    /// How many 32-bit words the extras of one instance take.
    pub const fn extra_words(&self) -> usize {
        let Some(mut extras) = self.extras else { return 0 };
        let mut words = 0;
        while let [first, rest @ ..] = extras {
            words += first.width;
            extras = rest;
        }
        words
    }
}

/// A value that a shader reads through an accessor.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// The accessor's name, without the struct's.
    pub name: &'static str,
    /// How many lanes or words the value fills.
    pub width: usize,
    /// What each of them holds.
    pub kind: LaneKind,
}

/// A field of the custom data.
#[derive(Clone, Copy, Debug)]
pub struct CustomField {
    /// The field as a shader reads it.
    pub field: Field,
    /// How its lanes move between two ticks.
    pub motion: LaneMotion,
}

/// How a lane of custom data is interpolated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LaneMotion {
    /// Along a straight line.
    Linear,
    /// Not at all: the lane shows the current tick's value.
    Snap,
    /// The short way round a circle of this period.
    Wrap(f32),
}
