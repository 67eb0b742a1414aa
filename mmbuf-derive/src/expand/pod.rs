//! `#[mmbuf(pod)]`: the struct is its own record.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::{Expansion, lane_type};
use crate::model::{Field, Format};

impl Expansion<'_> {
    pub(super) fn pod(&self) -> TokenStream {
        let (private, layout) = (&self.private, self.layout());
        let name = &self.instance.input.ident;
        // This is `Self`. If `Copy` is missing it becomes an erroneous type, which the compiler
        // reports once rather than for each impl.
        let record =
            quote!(<[(); <#name as #private::PodStruct>::CHECKED] as #private::After<#name>>::Type);
        let custom = self.custom_fields(|field| match field.format {
            Format::U8 => quote!(#private::LaneKind::Unsigned),
            Format::F32 => quote!(#private::LaneKind::Float),
        });
        let description = self.record_description();
        let mut tokens = self.implement(quote! {
            type Packed = #record;
            #layout
            #description

            #[inline(always)]
            fn pack(&self) -> Self {
                #private::copy(self)
            }
        });
        tokens.extend(self.implement_pod(
            name,
            quote!(where #record: ::core::marker::Copy),
            self.pod_field_bytes(),
            self.fields(custom, quote!(#private::Some(&[]))),
        ));
        tokens
    }

    /// The size of all fields, in an expression that compiles only if each has the buffer's type.
    pub(super) fn pod_field_bytes(&self) -> TokenStream {
        let (private, name) = (&self.private, &self.instance.input.ident);
        let transforms = self
            .instance
            .transforms
            .iter()
            .map(|field| (&field.source, self.rows_type(field.dimensions)));
        let data = self.instance.colors.iter().chain(&self.instance.customs).map(|field| {
            let (lane, width) =
                (lane_type(field.format), Literal::usize_unsuffixed(field.lanes.len()));
            (&field.source, if field.lanes.len() == 1 { lane } else { quote!([#lane; #width]) })
        });
        let sizes = transforms.chain(data).filter_map(|(source, stored)| {
            let Field { member, ty, .. } = source.field()?;
            Some(quote!(#private::pod_field_size::<#stored, #name, #ty>(|__mmbuf_this| __mmbuf_this.#member)))
        });
        quote!(0 #(+ #sizes)*)
    }
}
