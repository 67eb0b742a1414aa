//! The errors of a struct with mistakes, and enough code that using the struct adds no more.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Error};

use super::Expansion;
use super::conversion::this;
use crate::mistakes::Mistakes;

impl Expansion<'_> {
    pub(super) fn fallback(&self, mistakes: Mistakes) -> TokenStream {
        let (runtime, visibility) = (&self.runtime, &self.instance.input.vis);
        let mut errors = mistakes.into_errors().into_iter().map(Error::into_compile_error);
        // The record's type contains the first error. The compiler then accepts any use of the
        // record, and of the constants that come from it.
        let broken = errors.next();
        let record = self.companion_name();
        let (field_checks, pod) = match self.instance.options.pod {
            Some(_) => (self.pod_field_checks(), Some(self.unchecked_pod())),
            None => (self.field_checks(), None),
        };
        let instance_impl = self.implement(quote! {
            type Packed = #record;
            const LAYOUT: #runtime::Layout = <#record>::LAYOUT;

            fn pack(&self) -> #record {
                #field_checks
                loop {}
            }
        });
        quote! {
            #visibility type #record = <[(); #broken] as ::core::iter::IntoIterator>::Item;
            #(#errors)*
            #instance_impl
            #pod
        }
    }

    /// Converts the fields that are left, so that their type errors are reported in the same run.
    fn field_checks(&self) -> TokenStream {
        let (this, values) = (this(), self.conversions());
        quote! {
            let #this = self;
            let _ = (#(#values,)*);
        }
    }

    fn pod_field_checks(&self) -> TokenStream {
        let sizes = self.instance.input.generics.params.is_empty().then(|| self.pod_field_bytes());
        quote!(let _ = (#sizes);)
    }

    /// Keeps casts of the struct from adding errors. The build fails, so this never runs.
    fn unchecked_pod(&self) -> TokenStream {
        let private = &self.private;
        let DeriveInput { ident, generics, .. } = self.instance.input;
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let bounds = bounds.into_iter().flat_map(|bounds| &bounds.predicates);
        let header = quote!(for #ident #arguments where #(#bounds,)* for<'__mmbuf> Self: ::core::marker::Copy + 'static);
        quote! {
            unsafe impl #parameters #private::Zeroable #header {}
            unsafe impl #parameters #private::Pod #header {}
        }
    }
}
