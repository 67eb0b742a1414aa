//! Describes the custom data and the extras, for shaders and for blending.
//!
//! The macro knows no types, so it hands the runtime a closure that converts the value, and the
//! runtime reads the closure's result type. The closure repeats the conversion token for token,
//! so that the compiler reports an error in it only once.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Generics, Type};

use super::Expansion;
use super::conversion::this;
use crate::model::DataField;
use crate::tokens::{is_punct, leaves};

impl Expansion<'_> {
    /// `__custom_fields`, where `kind` gives an expression for a field's `LaneKind`.
    pub(super) fn custom_fields(
        &self,
        kind: impl Fn(&DataField<'_>) -> TokenStream,
    ) -> Option<TokenStream> {
        let (private, fields) = (&self.private, &self.instance.customs);
        let lanes = (0..4).map(|lane| match fields.iter().find(|field| field.lanes.start == lane) {
            Some(field) => {
                let (name, width, kind) = (field.accessor(), field.lanes.len(), kind(field));
                quote!(#private::Some(#private::CustomField { name: #name, width: #width, kind: #kind }))
            }
            None => quote!(#private::None),
        });
        (!fields.is_empty())
            .then(|| quote!(fn __custom_fields() -> #private::CustomFields { [#(#lanes),*] }))
    }

    /// The `__custom_fields` of the user's type.
    pub(super) fn custom_fields_of_instance(&self) -> Option<TokenStream> {
        self.custom_fields(|field| self.lane_kind(field, quote!(Self), self.convert_custom(field)))
    }

    /// The record's `__custom_fields`, or `__KNOWS_FIELDS` if they may depend on a type or const
    /// parameter, which the record does not have.
    pub(super) fn custom_fields_of_record(&self) -> Option<TokenStream> {
        let (runtime, private) = (&self.runtime, &self.private);
        if self.instance.customs.is_empty() {
            return None;
        }
        let (name, generics) = (&self.instance.input.ident, &self.instance.input.generics);
        if generics.lifetimes().count() == generics.params.len() {
            let lifetimes = generics.lifetimes().map(|_| quote!('_));
            return Some(quote! {
                fn __custom_fields() -> #private::CustomFields {
                    <#name<#(#lifetimes),*> as #runtime::MultiMeshInstance>::__custom_fields()
                }
            });
        }
        let is_known = |field: &DataField<'_>| {
            field.conversion.is_some() || concrete_type(field, generics).is_some()
        };
        if !self.instance.customs.iter().all(is_known) {
            return Some(quote!(
                const __KNOWS_FIELDS: ::core::primitive::bool = false;
            ));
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

    /// The items that describe and write the extras.
    pub(super) fn extras(&self) -> Option<TokenStream> {
        let (runtime, private, this) = (&self.runtime, &self.private, this());
        let extras = &self.instance.extras;
        let values = Vec::from_iter(extras.iter().map(|source| self.convert_extra(source)));
        let names = extras
            .iter()
            .enumerate()
            .map(|(index, source)| source.accessor().unwrap_or_else(|| format!("extra_{index}")));
        (!extras.is_empty()).then(|| {
            quote! {
                const __EXTRA_FIELDS: &'static [#private::ExtraField] =
                    &[#(#private::extra_field::<Self, _>(#names, |#this| #values)),*];
                const __EXTRA_WORDS: ::core::primitive::usize =
                    #private::count_words(<Self as #runtime::MultiMeshInstance>::__EXTRA_FIELDS);

                #[inline(always)]
                fn __extras(&self, mut __mmbuf_words: &mut [::core::primitive::u32]) {
                    let #this = self;
                    #(#private::write_extra(#values, &mut __mmbuf_words);)*
                }
            }
        })
    }
}

/// The type of a field that is packed as it is, if that names no parameter. A macro might.
fn concrete_type<'a>(field: &DataField<'a>, generics: &Generics) -> Option<&'a Type> {
    let ty = field.source.field().filter(|_| field.source.with.is_none())?.ty;
    let is_generic = |token: &TokenTree| match token {
        TokenTree::Ident(word) => {
            word == "Self"
                || generics.type_params().any(|parameter| parameter.ident == *word)
                || generics.const_params().any(|parameter| parameter.ident == *word)
                || generics.lifetimes().any(|parameter| parameter.lifetime.ident == *word)
        }
        token => is_punct(token, '!'),
    };
    (!leaves(ty.to_token_stream()).iter().any(is_generic)).then_some(ty)
}
