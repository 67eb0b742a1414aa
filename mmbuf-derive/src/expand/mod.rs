//! Writes the code. It only wires fields to the runtime's traits, and never looks at a type's name.

mod accessors;
mod companion;
mod conversion;
mod expression;
mod fallback;
mod pod;
mod values;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

use crate::mistakes::Mistakes;
use crate::model::{Format, Instance};
use crate::optimisation::is_optimised;

pub(crate) fn instance(instance: &Instance<'_>, mistakes: Mistakes) -> TokenStream {
    let runtime =
        instance.options.runtime.as_ref().map_or(quote!(::mmbuf), ToTokens::to_token_stream);
    let expansion = Expansion { instance, private: quote!(#runtime::__private), runtime };
    if mistakes.count() > 0 {
        expansion.fallback(mistakes)
    } else if instance.options.pod.is_some() {
        expansion.pod()
    } else {
        expansion.with_companion()
    }
}

struct Expansion<'a> {
    instance: &'a Instance<'a>,
    /// The path of `mmbuf`.
    runtime: TokenStream,
    /// The path of its module for generated code.
    private: TokenStream,
}

impl Expansion<'_> {
    /// Implements the trait for the user's type.
    fn implement(&self, items: TokenStream) -> TokenStream {
        let (runtime, name) = (&self.runtime, &self.instance.input.ident);
        let (parameters, arguments, bounds) = self.instance.input.generics.split_for_impl();
        let methods = self.expression_methods();
        quote! {
            #methods

            #[automatically_derived]
            impl #parameters #runtime::MultiMeshInstance for #name #arguments #bounds { #items }
        }
    }

    fn companion_name(&self) -> Ident {
        let name = &self.instance.input.ident;
        // Resolved like the struct's own name, but marked as generated so that lints skip it.
        let default =
            || format_ident!("{}Packed", name, span = Span::call_site().located_at(name.span()));
        self.instance.options.packed.clone().unwrap_or_else(default)
    }

    fn dimensions(&self) -> usize {
        self.instance.transforms.first().map_or(3, |field| field.dimensions)
    }

    fn rows_type(&self, dimensions: usize) -> TokenStream {
        let (runtime, rows) = (&self.runtime, format_ident!("Rows{dimensions}d"));
        quote!(#runtime::#rows)
    }

    /// The `LAYOUT` that a struct shares with its companion.
    fn layout(&self) -> TokenStream {
        let (runtime, private) = (&self.runtime, &self.private);
        let transform = format_ident!("Transform{}d", self.dimensions());
        let [color, custom] = [&self.instance.colors, &self.instance.customs].map(|fields| {
            match fields.first().map(|field| field.format) {
                Some(Format::U8) => quote!(#private::Some(#private::DataFormat::U8)),
                Some(Format::F32) => quote!(#private::Some(#private::DataFormat::F32)),
                None => quote!(#private::None),
            }
        });
        quote! {
            const LAYOUT: #runtime::Layout = #runtime::Layout {
                transform: #private::Dimensions::#transform,
                color: #color,
                custom: #custom,
            };
        }
    }

    /// The `__DESCRIPTION` of a type that is its own record.
    fn record_description(&self) -> TokenStream {
        let (runtime, private, optimised) = (&self.runtime, &self.private, is_optimised());
        quote! {
            const __DESCRIPTION: #private::Description = #private::Description::of_records(
                <Self as #runtime::MultiMeshInstance>::LAYOUT.transform,
                #optimised,
                <Self as #private::Record>::__FIELDS,
            );
        }
    }

    /// The `Pod` and `Record` impls of a `#[repr(C)]` record, whose fields the caller knows to be `Pod` and to
    /// take `field_bytes` in all. The assertion then rules out padding.
    fn implement_pod(
        &self,
        record: &Ident,
        bounds: TokenStream,
        field_bytes: TokenStream,
        fields: TokenStream,
    ) -> TokenStream {
        let (private, periods) = (&self.private, self.check_periods(record));
        quote! {
            const _: () = #private::assert_no_padding::<#record>(#field_bytes);
            #[automatically_derived]
            unsafe impl #private::Zeroable for #record {}
            #[automatically_derived]
            unsafe impl #private::Pod for #record #bounds {}
            #[automatically_derived]
            impl #private::Record for #record #bounds {
                const __FIELDS: #private::Fields = #fields;
            }
            #periods
        }
    }
}

fn lane_type(format: Format) -> TokenStream {
    let name = Ident::new(format.name(), Span::call_site());
    quote!(::core::primitive::#name)
}
