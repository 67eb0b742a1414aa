//! Describes the custom data and the extras, for shaders and for interpolation.
//!
//! The macro knows no types, so it hands the runtime a closure that converts the value, and the
//! runtime reads the closure's result type. The closure repeats the conversion token for token,
//! so that the compiler reports an error in it only once.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Generics, Type};

use super::Expansion;
use super::conversion::this;
use crate::model::{DataField, Motion};
use crate::tokens::{is_punct, leaves};

impl Expansion<'_> {
    /// A `Fields`, from expressions for its two lists.
    pub(super) fn fields(&self, custom: TokenStream, extras: TokenStream) -> TokenStream {
        let (private, name) = (&self.private, self.instance.input.ident.unraw().to_string());
        quote!(#private::Fields { name: #name, custom: #custom, extras: #extras })
    }

    /// The `Fields` of the user's type.
    pub(super) fn fields_of_instance(&self) -> TokenStream {
        let (private, this) = (&self.private, this());
        let custom = self
            .custom_fields(|field| self.lane_kind(field, quote!(Self), self.convert_custom(field)));
        let extras = self.instance.extras.iter().enumerate().map(|(index, source)| {
            let name = source.accessor().unwrap_or_else(|| format!("extra_{index}"));
            let value = self.convert_extra(source);
            quote!(#private::extra_field::<Self, _>(#name, |#this| #value))
        });
        self.fields(custom, quote!(#private::Some(const { &[#(#extras),*] })))
    }

    /// The `Fields` of the record, which leaves the extras out.
    pub(super) fn fields_of_record(&self) -> TokenStream {
        let private = &self.private;
        let extras = match self.instance.extras.is_empty() {
            true => quote!(#private::Some(&[])),
            false => quote!(#private::None),
        };
        self.fields(self.custom_fields_of_record(), extras)
    }

    /// `Fields::custom`, where `kind` gives an expression for a field's `LaneKind`.
    pub(super) fn custom_fields(
        &self,
        kind: impl Fn(&DataField<'_>) -> TokenStream,
    ) -> TokenStream {
        let (private, fields) = (&self.private, &self.instance.customs);
        let lanes =
            (0..4).map(|lane| match fields.iter().find(|field| field.lanes.start == lane) {
                Some(field) => self.custom_field(field, kind(field)),
                None => quote!(#private::None),
            });
        quote!(#private::Some([#(#lanes),*]))
    }

    fn custom_field(&self, field: &DataField<'_>, kind: TokenStream) -> TokenStream {
        let (private, name, width) = (&self.private, field.accessor(), field.lanes.len());
        let described = quote!(#private::Field { name: #name, width: #width, kind: #kind });
        match &field.motion {
            None => quote!(#private::custom_field(#described, #private::LaneMotion::Linear)),
            Some(Motion { period: None, .. }) => {
                quote!(#private::custom_field(#described, #private::LaneMotion::Snap))
            }
            Some(Motion { word, period: Some(period) }) => {
                let motion =
                    quote!(#private::LaneMotion::Wrap((#period) as ::core::primitive::f32));
                // The call spans `wrap`, so that a wrong period or type is reported there.
                let span = word.span().resolved_at(Span::call_site());
                let function = located(quote!(#private::custom_field), span);
                quote_spanned!(span=> #function(#described, #motion))
            }
        }
    }

    /// Evaluates the record's fields if any wraps, so that `cargo check` reports a wrong period.
    pub(super) fn check_periods(&self, record: &Ident) -> Option<TokenStream> {
        let private = &self.private;
        let wraps = self.instance.customs.iter().any(|field| period(field).is_some());
        wraps.then(|| quote!(const _: #private::Fields = <#record as #private::Record>::__FIELDS;))
    }

    /// The record's `Fields::custom`, which is `None` if it may depend on a type or const parameter.
    fn custom_fields_of_record(&self) -> TokenStream {
        let (runtime, private) = (&self.runtime, &self.private);
        let (name, generics) = (&self.instance.input.ident, &self.instance.input.generics);
        if generics.lifetimes().count() == generics.params.len() {
            let lifetimes = generics.lifetimes().map(|_| quote!('_));
            return quote!(<#name<#(#lifetimes),*> as #runtime::MultiMeshInstance>::__DESCRIPTION.fields.custom);
        }
        let is_known = |field: &DataField<'_>| {
            (field.conversion.is_some() || concrete_type(field, generics).is_some())
                && period(field).is_none_or(|period| is_concrete(period, generics))
        };
        if !self.instance.customs.iter().all(is_known) {
            return quote!(#private::None);
        }
        self.custom_fields(|field| {
            let (ty, width, this) = (concrete_type(field, generics), field.lanes.len(), this());
            self.lane_kind(field, ty, quote!(#private::custom_lanes::<#ty, _, #width>(#this)))
        })
    }

    /// The kind of `lanes`, an expression in which `this` is a reference to an `input`.
    fn lane_kind(
        &self,
        field: &DataField<'_>,
        input: impl ToTokens,
        lanes: impl ToTokens,
    ) -> TokenStream {
        let (private, this) = (&self.private, this());
        match field.conversion {
            Some(_) => quote!(#private::LaneKind::Signed),
            None => quote!(#private::lane_kind::<#input, _, _>(|#this| #lanes)),
        }
    }

    /// The method that writes the extras, if there are any.
    pub(super) fn write_extras(&self) -> Option<TokenStream> {
        let (private, this, extras) = (&self.private, this(), &self.instance.extras);
        let values = extras.iter().map(|source| self.convert_extra(source));
        (!extras.is_empty()).then(|| {
            quote! {
                #[inline(always)]
                fn __extras(&self, mut __mmbuf_words: &mut [::core::primitive::u32]) {
                    let #this = self;
                    #(#private::write_extra(#values, &mut __mmbuf_words);)*
                }
            }
        })
    }
}

fn period<'a>(field: &'a DataField<'_>) -> Option<&'a TokenStream> {
    field.motion.as_ref()?.period.as_ref()
}

/// A path that resolves as before, but is reported at `span`.
fn located(path: TokenStream, span: Span) -> TokenStream {
    let relocate = |mut token: TokenTree| {
        token.set_span(token.span().located_at(span));
        token
    };
    path.into_iter().map(relocate).collect()
}

/// The type of a field that is packed as it is, if that names no parameter.
fn concrete_type<'a>(field: &DataField<'a>, generics: &Generics) -> Option<&'a Type> {
    let ty = field.source.field().filter(|_| field.source.with.is_none())?.ty;
    is_concrete(ty, generics).then_some(ty)
}

/// Whether the tokens name no parameter. A macro might.
fn is_concrete(tokens: impl ToTokens, generics: &Generics) -> bool {
    let is_generic = |token: &TokenTree| match token {
        TokenTree::Ident(word) => {
            word == "Self"
                || generics.type_params().any(|parameter| parameter.ident == *word)
                || generics.const_params().any(|parameter| parameter.ident == *word)
                || generics.lifetimes().any(|parameter| parameter.lifetime.ident == *word)
        }
        token => is_punct(token, '!'),
    };
    !leaves(tokens.to_token_stream()).iter().any(is_generic)
}
