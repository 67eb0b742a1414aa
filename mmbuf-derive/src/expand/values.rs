//! The expressions that turn fields into the parts of a record.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Member;
use syn::spanned::Spanned;

use super::Expansion;
use crate::model::{DataField, Format, Part, Rotation, Source, TransformField};

/// The variable that holds `&Self` wherever these expressions stand.
pub(super) fn this() -> Ident {
    Ident::new("__mmbuf_this", Span::call_site())
}

/// Whether the kernel converts this color. A `u8` slot has no room to wait for it.
pub(super) fn staged_srgb(field: &DataField<'_>) -> bool {
    field.conversion.is_some() && field.format == Format::F32
}

impl Expansion<'_> {
    /// The staged transform, and the `Option` of the way it turns.
    pub(super) fn transform(&self) -> (TokenStream, TokenStream) {
        let (private, fields) = (&self.private, &self.instance.transforms);
        let dimensions = self.dimensions();
        let flip_y = self.instance.options.flip_y.is_some();
        let mut position = quote!([0.0; #dimensions]);
        let mut scale = quote!([1.0; #dimensions]);
        let (mut turn, mut staging) = (quote!([]), quote!(#private::None));
        for field in fields {
            let value = self.transform_part(field);
            match field.part {
                Part::Whole if flip_y => return (quote!(#value.flip_y()), staging),
                Part::Whole => return (value, staging),
                Part::Position => position = value,
                Part::Scale => scale = value,
                Part::Rotation(way) => {
                    let way = match way {
                        Rotation::Quaternion => quote!(Quaternion),
                        Rotation::Euler => quote!(Euler),
                        Rotation::Yaw => quote!(Yaw),
                        Rotation::Angle => quote!(Angle),
                        Rotation::Direction => quote!(Direction),
                    };
                    let ways = format_ident!("Rotation{dimensions}d");
                    (turn, staging) = (value, quote!(#private::Some(#private::#ways::#way)));
                }
            }
        }
        if flip_y {
            scale = quote!(#private::flip_scale(#scale));
        }
        let stage = format_ident!("stage{dimensions}d");
        (quote!(#private::#stage(#position, #turn, #scale)), staging)
    }

    pub(super) fn transform_part(&self, field: &TransformField<'_>) -> TokenStream {
        let size = Some(field.dimensions);
        let convert = |name: &str, size: Option<usize>, method: &str| {
            self.convert(&field.source, name, size, method)
        };
        match field.part {
            Part::Whole if field.dimensions == 2 => convert("ToTransform2d", None, "to_rows2d"),
            Part::Whole => convert("ToTransform3d", None, "to_rows3d"),
            Part::Position => convert("ToVector", size, "to_vector"),
            Part::Scale => convert("ToScale", size, "to_scale"),
            Part::Rotation(Rotation::Quaternion) => convert("ToQuaternion", None, "to_quaternion"),
            Part::Rotation(Rotation::Euler) => convert("ToVector", size, "to_angles"),
            Part::Rotation(Rotation::Direction) => convert("ToVector", size, "to_direction"),
            Part::Rotation(Rotation::Yaw | Rotation::Angle) => {
                let angle = convert("ToAngle", None, "to_angle");
                quote!([#angle])
            }
        }
    }

    pub(super) fn color(&self) -> TokenStream {
        let private = &self.private;
        join_lanes(&self.instance.colors, (1., u8::MAX), |field| {
            let convert = |method: &str| {
                self.convert(&field.source, "ToColor", Some(field.lanes.len()), method)
            };
            match (field.format, &field.conversion) {
                (Format::F32, _) => convert("to_color"),
                (Format::U8, None) => convert("to_color_bytes"),
                (Format::U8, Some(_)) => {
                    let srgb = convert("to_color");
                    quote!(#private::linear_bytes(#srgb))
                }
            }
        })
    }

    pub(super) fn custom(&self) -> TokenStream {
        let private = &self.private;
        join_lanes(&self.instance.customs, (0., 0), |field| {
            let lanes = self.custom_lanes(field);
            match (field.format, &field.conversion) {
                (_, Some(_)) => lanes,
                (Format::F32, None) => quote!(#private::lane_floats(#lanes)),
                (Format::U8, None) => quote!(#private::lane_bytes(#lanes)),
            }
        })
    }

    /// This repeats the field's conversion token for token, so that the compiler reports an error
    /// in it once.
    pub(super) fn lane_kind(&self, field: &DataField<'_>) -> TokenStream {
        let (private, this, lanes) = (&self.private, this(), self.custom_lanes(field));
        match field.conversion {
            Some(_) => quote!(#private::LaneKind::Signed),
            None => quote!(#private::lane_kind(|#this: &Self| #lanes)),
        }
    }

    fn custom_lanes(&self, field: &DataField<'_>) -> TokenStream {
        let width = field.lanes.len();
        if field.conversion.is_some() {
            return self.convert(&field.source, "CastToCustom", Some(width), "cast_to_custom");
        }
        let (private, (value_type, value)) = (&self.private, read(&field.source));
        quote!(#private::custom_lanes::<#value_type, _, #width>(#value))
    }

    fn convert(
        &self,
        source: &Source<'_>,
        name: &str,
        size: Option<usize>,
        method: &str,
    ) -> TokenStream {
        let (runtime, (value_type, value)) = (&self.runtime, read(source));
        let (name, method) = (format_ident!("{name}"), format_ident!("{method}"));
        let size = size.map(Literal::usize_unsuffixed).map(|size| quote!(<#size>));
        quote!(<#value_type as #runtime::convert::#name #size>::#method(#value))
    }
}

/// The type to convert and a reference to its value, placed so that an error lands on the field's
/// type or on `with`.
fn read(source: &Source<'_>) -> (TokenStream, TokenStream) {
    let (mut this, mut member) = (this(), source.member.clone());
    let Some(with) = &source.with else {
        return (source.field.ty.to_token_stream(), quote!(&#this.#member));
    };
    let span = with.path.segments.last().span().resolved_at(Span::call_site());
    this.set_span(span);
    match &mut member {
        Member::Named(name) => name.set_span(span),
        Member::Unnamed(index) => index.span = span,
    }
    (quote_spanned!(span=> _), quote_spanned!(span=> &#with(&#this.#member)))
}

/// An array of four lanes from the fields' arrays, with `missing` in each format for the rest.
fn join_lanes(
    fields: &[DataField<'_>],
    missing: (f32, u8),
    value: impl Fn(&DataField<'_>) -> TokenStream,
) -> TokenStream {
    let name = |field: &DataField<'_>| format_ident!("__mmbuf_lanes{}", field.lanes.start);
    let lanes = (0..4).map(|lane| match fields.iter().find(|field| field.lanes.contains(&lane)) {
        Some(field) => {
            let (name, index) = (name(field), lane - field.lanes.start);
            quote!(#name[#index])
        }
        None => {
            let bytes = fields.iter().any(|field| field.format == Format::U8);
            let literal = if bytes {
                Literal::u8_suffixed(missing.1)
            } else {
                Literal::f32_suffixed(missing.0)
            };
            quote!(#literal)
        }
    });
    let (names, values) = (fields.iter().map(name), fields.iter().map(&value));
    quote!({ #(let #names = #values;)* [#(#lanes),*] })
}
