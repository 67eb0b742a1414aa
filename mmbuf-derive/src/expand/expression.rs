//! Prepares the value of `from` to stand in a generated method.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::quote_spanned;
use syn::TypePath;

use crate::tokens::words;

/// The `self` that the method must declare. `self` is hygienic, so it has to resolve as the
/// expression's own does, which may come from any level of `macro_rules!`.
pub(super) fn receiver(expression: &TokenStream) -> Ident {
    let written = words(expression.clone()).find(|word| word == "self");
    let hygiene = written.map_or_else(Span::call_site, |word| word.span());
    Ident::new("self", Span::call_site().resolved_at(hygiene))
}

/// `&(expression)`, spanning the expression so that a type error underlines it.
pub(super) fn borrow(expression: &TokenStream, private: &TokenStream) -> TokenStream {
    let tokens = prepare(expression.clone(), receiver(expression).span());
    let [start, end] =
        [expression.clone().into_iter().next(), expression.clone().into_iter().last()]
            .map(generated);
    let value = quote_spanned!(end=> (#private::expression!(#tokens)));
    quote_spanned!(start=> &#value)
}

/// Whether the expression only names a field or an element of one, as `self.body.corners[0]` does.
pub(super) fn is_field(expression: &TokenStream) -> bool {
    expression.clone().into_iter().all(|token| match token {
        TokenTree::Ident(_) | TokenTree::Literal(_) => true,
        TokenTree::Punct(mark) => mark.as_char() == '.',
        TokenTree::Group(group) => group.delimiter() == Delimiter::Bracket,
    })
}

/// The token's place, marked as generated so that lints skip what stands there.
fn generated(token: Option<TokenTree>) -> Span {
    token.map_or_else(Span::call_site, |token| token.span().resolved_at(Span::call_site()))
}

/// Gives every `self` the receiver's hygiene, and keeps every token's place in the source.
fn prepare(tokens: TokenStream, receiver: Span) -> TokenStream {
    let prepare_one = |token| match token {
        TokenTree::Ident(word) if word == "self" => {
            Ident::new("self", word.span().resolved_at(receiver)).into()
        }
        TokenTree::Group(group) => {
            let (delimiter, span) = if needs_parentheses(&group) {
                (Delimiter::Parenthesis, group.span().resolved_at(Span::call_site()))
            } else {
                (group.delimiter(), group.span())
            };
            let mut group = Group::new(delimiter, prepare(group.stream(), receiver));
            group.set_span(span);
            group.into()
        }
        token => token,
    };
    tokens.into_iter().map(prepare_one).collect()
}

/// The compiler ignores the invisible group around a `$value:expr` that has been through a derive,
/// so `$value * 2.0` would change its meaning. Paths and statements cannot take parentheses.
fn needs_parentheses(group: &Group) -> bool {
    let tokens = Vec::from_iter(group.stream());
    group.delimiter() == Delimiter::None
        && tokens.len() > 1
        && tokens[0].to_string() != "let"
        && syn::parse2::<TypePath>(group.stream()).is_err()
}
