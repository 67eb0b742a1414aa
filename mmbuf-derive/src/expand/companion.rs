//! The usual expansion: a record type beside the struct, and the trait for both.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::DeriveInput;

use super::conversion::this;
use super::{Expansion, is_optimised, lane_type};
use crate::model::Part;

impl Expansion<'_> {
    pub(super) fn with_companion(&self) -> TokenStream {
        let (runtime, private) = (&self.runtime, &self.private);
        let DeriveInput { vis, ident, .. } = self.instance.input;
        let (record, rows, this) =
            (self.companion_name(), self.rows_type(self.dimensions()), this());
        let doc = format!("One `{ident}` as the MultiMesh buffer stores it.");

        let (transform, rotation) = self.transform();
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

        let layout = self.layout();
        let staged = format_ident!("Transform{}d", self.dimensions());
        let srgb = self.stages_srgb();
        let is_whole = self.instance.transforms.iter().any(|field| field.part == Part::Whole);
        let given = if is_whole { quote!(Whole) } else { quote!(InParts) };
        let (optimised, described) = (is_optimised(), self.fields_of_instance());
        let write_extras = self.write_extras();
        let instance_impl = self.implement(quote! {
            type Packed = #record;
            #layout
            const __DESCRIPTION: #private::Description = #private::Description {
                staging: #private::Staging { transform: #private::Staged::#staged(#rotation), srgb: #srgb, given: #private::Given::#given },
                optimised: #optimised,
                fields: #described,
            };

            #[inline(always)]
            fn pack(&self) -> #record {
                #private::pack_one(self)
            }

            #[inline(always)]
            fn __stage(&self) -> #record {
                let #this = self;
                #record { #values }
            }

            #write_extras
        });

        let pod = self.implement_pod(
            &record,
            quote!(),
            quote!(<#record as #runtime::MultiMeshInstance>::STRIDE_BYTES),
            self.fields_of_record(),
        );
        let record_description = self.record_description();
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
                #layout
                #record_description

                #[inline(always)]
                fn pack(&self) -> Self {
                    *self
                }
            }
        }
    }
}
