//! Searches in tokens that the macro does not parse.

use proc_macro2::{Ident, TokenStream, TokenTree};

/// Every token in order, with each group replaced by its contents.
pub(crate) fn leaves(tokens: TokenStream) -> Vec<TokenTree> {
    let leaves_of = |token| match token {
        TokenTree::Group(group) => leaves(group.stream()),
        token => vec![token],
    };
    tokens.into_iter().flat_map(leaves_of).collect()
}

/// Every identifier and keyword, at any depth.
pub(crate) fn words(tokens: TokenStream) -> impl Iterator<Item = Ident> {
    leaves(tokens).into_iter().filter_map(|token| match token {
        TokenTree::Ident(word) => Some(word),
        _ => None,
    })
}

pub(crate) fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}
