//! Joins converted values into the transform, the color and the custom data of a staged record.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::Expansion;
use crate::model::{DataField, Format, Part, Rotation};

impl Expansion<'_> {
    /// The staged transform, and the `Option` of the rotation that the kernel must apply.
    pub(super) fn transform(&self) -> (TokenStream, TokenStream) {
        let (private, dimensions) = (&self.private, self.dimensions());
        let flip_y = self.instance.options.flip_y.is_some();
        let finished = quote!(#private::None);
        let mut position = quote!([0.0; #dimensions]);
        let mut scale = quote!([1.0; #dimensions]);
        let mut way = None;
        let mut rotation = quote!([]);
        let mut up = None;
        for field in &self.instance.transforms {
            let value = self.convert_transform(field).into_token_stream();
            match field.part {
                Part::Whole if flip_y => return (quote!(#value.flip_y()), finished),
                Part::Whole => return (value, finished),
                Part::Position => position = value,
                Part::Scale => scale = value,
                Part::Up => up = Some(value),
                Part::Rotation(given) => {
                    let is_one_angle = matches!(given, Rotation::Yaw | Rotation::Angle);
                    way = Some(given);
                    rotation = if is_one_angle { quote!([#value]) } else { value };
                }
            }
        }
        if flip_y {
            scale = quote!(#private::flip_scale(#scale));
        }
        if let Some(up) = &up {
            rotation = quote!(#private::with_up(#rotation, #up));
        }
        let stage = format_ident!("stage{dimensions}d");
        let staged = quote!(#private::#stage(#position, #rotation, #scale));
        let formula = match (way, up) {
            (None, None) => return (staged, finished),
            (Some(Rotation::Basis), _) => {
                return (quote!(#private::scaled_basis(#position, #rotation, #scale)), finished);
            }
            (None, Some(_)) => quote!(Up),
            (Some(Rotation::Yaw), Some(_)) => quote!(YawAndUp),
            (Some(Rotation::Direction), Some(_)) => quote!(DirectionAndUp),
            (Some(Rotation::Quaternion), _) => quote!(Quaternion),
            (Some(Rotation::Euler), _) => quote!(Euler),
            (Some(Rotation::Yaw), _) => quote!(Yaw),
            (Some(Rotation::Angle), _) => quote!(Angle),
            (Some(Rotation::Direction), _) => quote!(Direction),
        };
        let formulas = format_ident!("Rotation{dimensions}d");
        (staged, quote!(#private::Some(#private::#formulas::#formula)))
    }

    /// Whether the kernel applies `srgb_to_linear`. It needs floats, and converts red, green and
    /// blue together.
    pub(super) fn stages_srgb(&self) -> bool {
        let mut rgb = self.instance.colors.iter().filter(|field| field.lanes.start < 3).peekable();
        rgb.peek().is_some()
            && rgb.all(|field| field.conversion.is_some() && field.format == Format::F32)
    }

    pub(super) fn color(&self) -> TokenStream {
        let private = &self.private;
        join_lanes(&self.instance.colors, (1., u8::MAX), |field| {
            let lanes = self.convert_color(field);
            if field.conversion.is_none() || self.stages_srgb() {
                return lanes.into_token_stream();
            }
            let first_lane = field.lanes.start;
            self.in_format(field, quote!(#private::linear_lanes(#lanes, #first_lane)))
        })
    }

    pub(super) fn custom(&self) -> TokenStream {
        join_lanes(&self.instance.customs, (0., 0), |field| {
            self.in_format(field, self.convert_custom(field))
        })
    }

    fn in_format(&self, field: &DataField<'_>, lanes: impl ToTokens) -> TokenStream {
        let private = &self.private;
        match field.format {
            Format::F32 => quote!(#private::lane_floats(#lanes)),
            Format::U8 => quote!(#private::lane_bytes(#lanes)),
        }
    }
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
