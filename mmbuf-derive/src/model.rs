//! A type as its attributes describe it. Tokens are kept wherever an error may point.

use std::ops::Range;

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::{DeriveInput, ExprPath, Ident, Member, Meta, Path, Type};

use crate::tokens::words;

pub(crate) struct Instance<'a> {
    pub(crate) input: &'a DeriveInput,
    pub(crate) options: Options,
    pub(crate) transforms: Vec<TransformField<'a>>,
    pub(crate) colors: Vec<DataField<'a>>,
    pub(crate) customs: Vec<DataField<'a>>,
    pub(crate) extras: Vec<Source<'a>>,
    /// Fields with none of our attributes.
    pub(crate) unpacked: Vec<Field<'a>>,
    /// Whether a transform attribute was dropped for a mistake, which explains a missing transform.
    pub(crate) transform_unknown: bool,
}

impl Instance<'_> {
    /// The words in the type's `#[repr(..)]` attributes.
    pub(crate) fn repr_hints(&self) -> Vec<Ident> {
        let lists = self.input.attrs.iter().filter_map(|attribute| match &attribute.meta {
            Meta::List(list) if list.path.is_ident("repr") => Some(list.tokens.clone()),
            _ => None,
        });
        lists.flat_map(words).collect()
    }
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

/// Where one attribute gets its value.
pub(crate) struct Source<'a> {
    /// The attribute's name.
    pub(crate) attribute: &'a Ident,
    pub(crate) origin: Origin<'a>,
    pub(crate) with: Option<ExprPath>,
    /// The value of `name`.
    pub(crate) name: Option<Ident>,
}

pub(crate) enum Origin<'a> {
    Field(Field<'a>),
    /// The value of `from`, in the type's attribute at `index`.
    Expression {
        tokens: TokenStream,
        index: usize,
    },
}

#[derive(Clone)]
pub(crate) struct Field<'a> {
    pub(crate) member: Member,
    pub(crate) ty: &'a Type,
    /// The field's position in the struct.
    pub(crate) index: usize,
}

impl Field<'_> {
    /// The field's name without `r#`, or its index.
    pub(crate) fn name(&self) -> String {
        match &self.member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        }
    }
}

impl<'a> Source<'a> {
    pub(crate) fn field(&self) -> Option<&Field<'a>> {
        match &self.origin {
            Origin::Field(field) => Some(field),
            Origin::Expression { .. } => None,
        }
    }

    /// What an error about another attribute calls this one.
    pub(crate) fn describe(&self) -> String {
        match self.field() {
            Some(field) => format!("field `{}`", field.name()),
            None => format!("another `#[{}]` with `from`", self.attribute),
        }
    }

    /// The name for its accessor in a shader, if `name` or a field gives one.
    pub(crate) fn accessor(&self) -> Option<String> {
        let given = self.name.as_ref().map(|name| name.unraw().to_string());
        given.or_else(|| self.field().map(Field::name))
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
    Up,
    Scale,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rotation {
    Quaternion,
    Euler,
    Yaw,
    Angle,
    Direction,
    Basis,
}

/// Some lanes of the color or of the custom data.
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
    /// `snap` or `wrap` on custom data.
    pub(crate) motion: Option<Motion>,
}

/// How custom data is interpolated, if not along a straight line.
pub(crate) struct Motion {
    pub(crate) word: Ident,
    /// The value of `wrap`. `snap` has none.
    pub(crate) period: Option<TokenStream>,
}

impl DataField<'_> {
    /// The letters for `lanes` in this field's attribute.
    pub(crate) fn spell(&self, lanes: Range<usize>) -> &'static str {
        let letters = if self.source.attribute == "color" { "rgba" } else { "xyzw" };
        &letters[lanes]
    }

    /// The name for its accessor in a shader.
    pub(crate) fn accessor(&self) -> String {
        self.source.accessor().unwrap_or_else(|| self.spell(self.lanes.clone()).to_owned())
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
