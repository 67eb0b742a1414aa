//! A struct as its attributes describe it. Tokens are kept wherever an error may point.

use std::ops::Range;

use syn::{DeriveInput, ExprPath, Field, Ident, Member, Path};

pub(crate) struct Instance<'a> {
    pub(crate) input: &'a DeriveInput,
    pub(crate) options: Options,
    pub(crate) transforms: Vec<TransformField<'a>>,
    pub(crate) colors: Vec<DataField<'a>>,
    pub(crate) customs: Vec<DataField<'a>>,
    /// Fields with none of our attributes.
    pub(crate) unpacked: Vec<&'a Field>,
    /// Whether a mistake may hide a transform, so that having none is no news.
    pub(crate) transform_unknown: bool,
}

/// What `#[mmbuf(..)]` says.
#[derive(Default)]
pub(crate) struct Options {
    pub(crate) pod: Option<Ident>,
    pub(crate) flip_y: Option<Ident>,
    pub(crate) packed: Option<Ident>,
    pub(crate) godot4: bool,
    pub(crate) runtime: Option<Path>,
}

/// One attribute on one field.
pub(crate) struct Source<'a> {
    pub(crate) field: &'a Field,
    pub(crate) member: Member,
    /// The field's position in the struct.
    pub(crate) index: usize,
    /// The attribute's name.
    pub(crate) attribute: &'a Ident,
    pub(crate) with: Option<ExprPath>,
}

impl Source<'_> {
    /// The field's name without `r#`, or its index.
    pub(crate) fn name(&self) -> String {
        match &self.member {
            Member::Named(name) => syn::ext::IdentExt::unraw(name).to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        }
    }
}

pub(crate) struct TransformField<'a> {
    pub(crate) source: Source<'a>,
    /// 2 or 3.
    pub(crate) dimensions: usize,
    pub(crate) part: Part,
    /// The part's name, or the attribute's for a whole transform.
    pub(crate) word: Ident,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Whole,
    Position,
    Rotation(Rotation),
    Scale,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rotation {
    Quaternion,
    Euler,
    Yaw,
    Angle,
    Direction,
}

/// A share of the color or of the custom data.
pub(crate) struct DataField<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) format: Format,
    /// The format's name, or the attribute's if it gives none.
    pub(crate) format_word: Ident,
    pub(crate) lanes: Range<usize>,
    /// The lanes' name, or the attribute's if it gives none.
    pub(crate) lanes_word: Ident,
    /// `srgb_to_linear` on a color, or `cast` on custom data.
    pub(crate) conversion: Option<Ident>,
}

impl DataField<'_> {
    /// The letters for `lanes` in this field's attribute.
    pub(crate) fn spell(&self, lanes: Range<usize>) -> &'static str {
        let letters = if self.source.attribute == "color" { "rgba" } else { "xyzw" };
        &letters[lanes]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    U8,
    F32,
}

impl Format {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::U8 => "u8",
            Self::F32 => "f32",
        }
    }
}
