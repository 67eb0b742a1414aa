//! The value of `from`.
//!
//! Only the compiler parses it, so any expression works. The checks here catch the mistakes that
//! the compiler would explain badly.

use proc_macro2::{TokenStream, TokenTree};
use syn::LitStr;

use super::arguments::Argument;
use crate::mistakes::Mistakes;
use crate::tokens::{is_punct, leaves};

pub(super) fn read(from: Argument, mistakes: &mut Mistakes) -> TokenStream {
    let mut tokens = Vec::from_iter(from.value.unwrap_or_default());
    tokens.pop_if(|last| is_punct(last, ','));
    let expression = TokenStream::from_iter(tokens.clone());
    if tokens.is_empty() {
        mistakes.add(from.word, "`from` takes an expression, as in `from = self.body.position`");
    } else if let Ok(quoted) = syn::parse2::<LitStr>(expression.clone()) {
        mistakes.add(&quoted, format!("remove the quotes: write `from = {}`", quoted.value()));
    } else if is_punct(&tokens[0], '|') || tokens[0].to_string() == "move" {
        mistakes.add(
            &tokens[0],
            "`from` takes an expression rather than a closure: call the instance `self`, as in `from = self.body.position`",
        );
    } else if let Some(word) = trailing_argument(&tokens) {
        mistakes
            .add(word, format!("`from` takes the rest of the attribute: move `{word}` before it"));
    } else if let Some(exit) = early_exit(expression.clone()) {
        mistakes.add(
            &exit,
            format!("`from` must give a value for every instance, so it cannot leave by `{exit}`: use `match` or `unwrap_or`, or call a method"),
        );
    }
    expression
}

/// An argument after the expression. Commas alone do not show one, as in `pair::<A, B>()`.
fn trailing_argument(tokens: &[TokenTree]) -> Option<&TokenTree> {
    (0..tokens.len()).find_map(|start| match &tokens[start..] {
        [comma, word @ TokenTree::Ident(name), rest @ ..] if is_punct(comma, ',') => {
            let takes_value = name == "name" || name == "with" || name == "from";
            rest.first().is_none_or(|next| takes_value && is_punct(next, '=')).then_some(word)
        }
        _ => None,
    })
}

/// A `return` or `?` before anything that could give it another meaning: a closure, a function,
/// an `async` block or a macro.
fn early_exit(expression: TokenStream) -> Option<TokenTree> {
    let is = |token: &TokenTree, texts: &[&str]| texts.contains(&token.to_string().as_str());
    leaves(expression)
        .into_iter()
        .take_while(|token| !is(token, &["|", "fn", "async", "!"]))
        .find(|token| is(token, &["return", "?"]))
}
