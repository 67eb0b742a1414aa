//! Reads each attribute's value, and passes it through its trait from `mmbuf::convert`.

use proc_macro2::{Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Member;
use syn::spanned::Spanned;

use super::{Expansion, expression, lane_type};
use crate::model::{DataField, Format, Origin, Part, Rotation, Source, TransformField};

/// The variable that holds `&Self` wherever a conversion stands.
pub(super) fn this() -> Ident {
    Ident::new("__mmbuf_this", Span::call_site())
}

/// One attribute's converted value. As tokens, it is an expression that needs only [`this`].
pub(super) struct Conversion<'a> {
    source: &'a Source<'a>,
    code: TokenStream,
    /// The type of `code`.
    output: TokenStream,
}

impl ToTokens for Conversion<'_> {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self.source.origin {
            Origin::Field(_) => self.code.to_tokens(tokens),
            Origin::Expression { index, .. } => {
                let (method, this) = (method_name(index), this());
                tokens.extend(quote!(Self::#method(#this)));
            }
        }
    }
}

impl Conversion<'_> {
    /// The method for a `from`. Its type is also needed where there is no `self`, and one copy of
    /// the expression gives each error and warning once.
    fn method(&self) -> Option<TokenStream> {
        let Self { source, code, output } = self;
        let Origin::Expression { tokens, index } = &source.origin else { return None };
        let (name, receiver) = (method_name(*index), expression::receiver(tokens));
        Some(quote! {
            #[doc(hidden)]
            #[inline(always)]
            fn #name(&#receiver) -> #output { #code }
        })
    }
}

fn method_name(index: usize) -> Ident {
    format_ident!("__mmbuf_from{index}")
}

impl Expansion<'_> {
    /// The private methods that evaluate each `from`.
    pub(super) fn expression_methods(&self) -> Option<TokenStream> {
        let methods = Vec::from_iter(self.conversions().filter_map(|value| value.method()));
        let name = &self.instance.input.ident;
        let (parameters, arguments, bounds) = self.instance.input.generics.split_for_impl();
        (!methods.is_empty()).then(|| {
            quote! {
                #[allow(single_use_lifetimes)]
                impl #parameters #name #arguments #bounds { #(#methods)* }
            }
        })
    }

    pub(super) fn conversions(&self) -> impl Iterator<Item = Conversion<'_>> {
        let instance = self.instance;
        (instance.transforms.iter().map(|field| self.convert_transform(field)))
            .chain(instance.colors.iter().map(|field| self.convert_color(field)))
            .chain(instance.customs.iter().map(|field| self.convert_custom(field)))
            .chain(instance.extras.iter().map(|source| self.convert_extra(source)))
    }

    pub(super) fn convert_transform<'a>(&self, field: &'a TransformField<'a>) -> Conversion<'a> {
        let size = Literal::usize_unsuffixed(field.dimensions);
        let (float, rows) = (lane_type(Format::F32), self.rows_type(field.dimensions));
        let vector = quote!([#float; #size]);
        let (bound, method, output) = match field.part {
            Part::Whole if field.dimensions == 2 => (quote!(ToTransform2d), "to_rows2d", rows),
            Part::Whole => (quote!(ToTransform3d), "to_rows3d", rows),
            Part::Position => (quote!(ToVector::<#size>), "to_vector", vector),
            Part::Scale => (quote!(ToScale::<#size>), "to_scale", vector),
            Part::Up | Part::Rotation(Rotation::Direction) => {
                (quote!(ToVector::<#size>), "to_direction", vector)
            }
            Part::Rotation(Rotation::Euler) => (quote!(ToVector::<#size>), "to_angles", vector),
            Part::Rotation(Rotation::Yaw | Rotation::Angle) => (quote!(ToAngle), "to_angle", float),
            Part::Rotation(Rotation::Basis) => (quote!(ToBasis), "to_axes", quote!([#vector; 3])),
            Part::Rotation(Rotation::Quaternion) => {
                (quote!(ToQuaternion), "to_quaternion", quote!([#float; 4]))
            }
        };
        self.convert(&field.source, bound, method, output)
    }

    /// Gives floats if `srgb_to_linear` is still to come, and otherwise the buffer's format.
    pub(super) fn convert_color<'a>(&self, field: &'a DataField<'a>) -> Conversion<'a> {
        let width = Literal::usize_unsuffixed(field.lanes.len());
        let (method, lane) = match (field.format, &field.conversion) {
            (Format::U8, None) => ("to_color_bytes", lane_type(Format::U8)),
            _ => ("to_color", lane_type(Format::F32)),
        };
        let (private, source, output) = (&self.private, &field.source, quote!([#lane; #width]));
        let (value_type, value) = self.read(source);
        let method = format_ident!("{method}");
        let code = if field.lanes == (0..3) {
            let span = error_span(source);
            let (private, method) = (self.private_at(span), Ident::new(&method.to_string(), span));
            quote_spanned! {span=>
                match #value { __mmbuf_color => #private::rgb_of(__mmbuf_color).lanes().#method(__mmbuf_color) }
            }
        } else if let Some(ty) = value_type.filter(|_| source.with.is_none()) {
            quote!(<#ty as #private::traits::ToColor<#width>>::#method(#value))
        } else {
            quote!(#private::ColorValue::<#width>::#method(#value))
        };
        Conversion { source, code, output }
    }

    /// Gives floats after a `cast`, and otherwise the value's own kind of lane.
    pub(super) fn convert_custom<'a>(&self, field: &'a DataField<'a>) -> Conversion<'a> {
        let (private, source) = (&self.private, &field.source);
        let width = Literal::usize_unsuffixed(field.lanes.len());
        if field.conversion.is_some() {
            let float = lane_type(Format::F32);
            let output = quote!([#float; #width]);
            return self.convert(source, quote!(CastToCustom::<#width>), "cast_to_custom", output);
        }
        let (value_type, value) = self.read(source);
        let code = match value_type {
            Some(ty) => quote!(#private::custom_lanes::<#ty, _, #width>(#value)),
            None => quote!(#private::custom_lanes_of::<_, #width>(#value)),
        };
        Conversion { source, code, output: quote!([impl #private::traits::Lane; #width]) }
    }

    pub(super) fn convert_extra<'a>(&self, source: &'a Source<'a>) -> Conversion<'a> {
        let private = &self.private;
        let (value_type, value) = self.read(source);
        let arguments = value_type.map(|ty| quote!(::<#ty, _>));
        let code = quote!(#private::extra_value #arguments(#value));
        Conversion { source, code, output: quote!(impl #private::traits::ExtraValue) }
    }

    fn convert<'a>(
        &self,
        source: &'a Source<'a>,
        bound: TokenStream,
        method: &str,
        output: TokenStream,
    ) -> Conversion<'a> {
        let (private, method) = (&self.private, format_ident!("{method}"));
        let (value_type, value) = self.read(source);
        let code = match value_type {
            Some(ty) => quote!(<#ty as #private::traits::#bound>::#method(#value)),
            None => quote!(#private::traits::#bound::#method(#value)),
        };
        Conversion { source, code, output }
    }

    /// The type to name in the call, and a reference to the value. Their spans put an error on
    /// `with` or on the field's type. With no type named, it lands on the whole expression.
    fn read(&self, source: &Source<'_>) -> (Option<TokenStream>, TokenStream) {
        let (value_type, value) = match &source.origin {
            Origin::Field(field) => {
                (Some(field.ty.to_token_stream()), self.borrow_field(&field.member))
            }
            Origin::Expression { tokens, .. } => {
                let must_copy = self.is_repr_packed() && expression::is_field(tokens);
                let tokens = if must_copy { &quote!({ #tokens }) } else { tokens };
                (None, expression::borrow(tokens, &self.private))
            }
        };
        match &source.with {
            Some(with) => {
                let span = error_span(source);
                let private = self.private_at(span);
                let call = quote_spanned! {span=>
                    &match (#with, #value) {
                        (__mmbuf_with, __mmbuf_value) => {
                            __mmbuf_with(#private::argument_of(&__mmbuf_with, __mmbuf_value).argument())
                        }
                    }
                };
                (Some(quote_spanned!(span=> _)), call)
            }
            None => (value_type, value),
        }
    }

    /// The path of the runtime's module, placed so that an error in a call through it lands there.
    fn private_at(&self, place: Span) -> TokenStream {
        let relocate = |mut token: TokenTree| {
            token.set_span(token.span().located_at(place));
            token
        };
        self.private.clone().into_iter().map(relocate).collect()
    }

    /// A field of a `#[repr(packed)]` struct may be unaligned, so it is copied before it is borrowed.
    fn is_repr_packed(&self) -> bool {
        self.instance.repr_hints().iter().any(|hint| hint == "packed")
    }

    fn borrow_field(&self, member: &Member) -> TokenStream {
        let this = this();
        if self.is_repr_packed() { quote!(&{ #this.#member }) } else { quote!(&#this.#member) }
    }
}

/// Where an error about a value belongs, marked as generated so that lints skip what stands there.
fn error_span(source: &Source<'_>) -> Span {
    let span = match (&source.with, &source.origin) {
        (Some(with), _) => with.path.segments.last().span(),
        (None, Origin::Field(field)) => field.ty.span(),
        (None, Origin::Expression { tokens, .. }) => tokens.span(),
    };
    span.resolved_at(Span::call_site())
}
