use std::fmt::Display;

use quote::ToTokens;
use syn::Error;

/// Everything that is wrong with a struct, to be reported together.
#[derive(Default)]
pub(crate) struct Mistakes(Vec<Error>);

impl Mistakes {
    pub(crate) fn add(&mut self, at: impl ToTokens, message: impl Display) {
        self.0.push(Error::new_spanned(at, message));
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn into_errors(self) -> Vec<Error> {
        self.0
    }
}
