//! The usual expansion: a record type beside the struct, and the trait for both.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::DeriveInput;

use super::values::{staged_srgb, this};
use super::{Expansion, lane_type};
use crate::model::Part;

impl Expansion<'_> {
    pub(super) fn with_companion(&self) -> TokenStream {
        let (runtime, private) = (&self.runtime, &self.private);
        let DeriveInput { vis, ident, .. } = self.instance.input;
        let (record, rows, this) = (self.companion_name(), self.rows_type(), this());
        let doc = format!("One `{ident}` as the MultiMesh buffer stores it.");

        let (transform, turn) = self.transform();
        let mut fields = quote!(#[doc = "The transform."] pub transform: #rows,);
        let mut values = quote!(transform: #transform,);
        if let Some(color) = self.instance.colors.first() {
            let (lane, value) = (lane_type(color.format), self.color());
            fields.extend(quote!(#[doc = "Red, green, blue and alpha."] pub color: [#lane; 4],));
            values.extend(quote!(color: #value,));
        }
        if let Some(custom) = self.instance.customs.first() {
            let (lane, value) = (lane_type(custom.format), self.custom());
            fields.extend(quote!(#[doc = "The custom data."] pub custom: [#lane; 4],));
            values.extend(quote!(custom: #value,));
        }

        let constants = self.constants();
        let staged = format_ident!("Transform{}d", self.dimensions());
        let srgb = self.instance.colors.iter().any(staged_srgb);
        let whole = self.instance.transforms.iter().any(|field| field.part == Part::Whole);
        let custom_fields = self.custom_fields(|field| self.lane_kind(field));
        let instance_impl = self.implement(quote! {
            type Packed = #record;
            #constants
            const __STAGING: #private::Staging =
                #private::Staging { transform: #private::Staged::#staged(#turn), srgb: #srgb, whole: #whole };

            #[inline]
            fn pack(&self) -> #record {
                #private::pack_one(self)
            }

            #[inline(always)]
            fn __stage(&self) -> #record {
                let #this = self;
                #record { #values }
            }

            #custom_fields
        });

        let pod = self.implement_pod(
            &record,
            quote!(),
            quote!(<#record as #runtime::MultiMeshInstance>::STRIDE_BYTES),
        );
        let shared_fields = custom_fields.and(self.custom_fields_of_struct());
        quote! {
            #[doc = #doc]
            #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::cmp::PartialEq)]
            #[repr(C)]
            #vis struct #record { #fields }

            #pod
            #instance_impl

            #[automatically_derived]
            impl #runtime::MultiMeshInstance for #record {
                type Packed = Self;
                #constants

                #[inline(always)]
                fn pack(&self) -> Self {
                    *self
                }

                #shared_fields
            }
        }
    }

    /// The companion's `__custom_fields`. With type or const parameters, they have no one answer.
    fn custom_fields_of_struct(&self) -> Option<TokenStream> {
        let (runtime, private) = (&self.runtime, &self.private);
        let DeriveInput { ident, generics, .. } = self.instance.input;
        let lifetimes: Vec<TokenStream> = generics.lifetimes().map(|_| quote!('_)).collect();
        (lifetimes.len() == generics.params.len()).then(|| {
            quote! {
                fn __custom_fields() -> #private::CustomFields {
                    <#ident<#(#lifetimes),*> as #runtime::MultiMeshInstance>::__custom_fields()
                }
            }
        })
    }
}
