//! The grammar that all attributes share: `word` and `word = value`, between commas.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, ExprPath, Ident, Lit, LitStr, Meta, Token};

use crate::mistakes::Mistakes;

pub(super) struct Argument {
    pub(super) word: Ident,
    pub(super) value: Option<TokenStream>,
}

/// An identifier or a keyword.
pub(super) struct Word(pub(super) Ident);

impl Parse for Word {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ident::parse_any(input).map(Self)
    }
}

/// The attribute's arguments, less any that are malformed or repeated.
pub(super) fn read(attribute: &Attribute, mistakes: &mut Mistakes) -> Vec<Argument> {
    let tokens = match &attribute.meta {
        Meta::Path(_) => return Vec::new(),
        Meta::List(list) => list.tokens.clone(),
        Meta::NameValue(pair) => {
            let name = pair.path.to_token_stream();
            mistakes.add(pair, format!("arguments go in parentheses: write `#[{name}(..)]`"));
            return Vec::new();
        }
    };
    let mut arguments = Vec::<Argument>::new();
    let parser = |input: ParseStream<'_>| {
        while !input.is_empty() {
            match argument(input, mistakes)? {
                Some(Argument { word, .. })
                    if arguments.iter().any(|earlier| earlier.word == word) =>
                {
                    mistakes.add(&word, format!("`{word}` is given twice: remove one"));
                }
                argument => arguments.extend(argument),
            }
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(())
    };
    if let Err(error) = parser.parse2(tokens) {
        mistakes.add(attribute, error);
    }
    arguments
}

fn argument(input: ParseStream<'_>, mistakes: &mut Mistakes) -> syn::Result<Option<Argument>> {
    if !input.peek(Ident::peek_any) {
        let first: TokenTree = input.parse()?;
        if first.to_string() != "," {
            up_to_comma(input)?;
        }
        mistakes.add(&first, format!("expected a plain word with no quotes, but found `{first}`"));
        return Ok(None);
    }
    let word = input.call(Ident::parse_any)?;
    let value = match input.parse::<Option<Token![=]>>()? {
        Some(_) if word == "from" => Some(input.parse()?),
        Some(_) if word == "wrap" => Some(up_to_comma(input)?),
        Some(_) => Some(value(input)?),
        None => None,
    };
    if at_end(input) {
        return Ok(Some(Argument { word, value }));
    }
    let expected = if word == "from" { "`=`" } else { "a comma" };
    mistakes.add(up_to_comma(input)?, format!("expected {expected} after `{word}`"));
    Ok(None)
}

/// A path, a word or a literal. Anything else may hold commas of its own, so it takes the whole rest.
fn value(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    if holds_only::<ExprPath>(input) {
        Ok(input.parse::<ExprPath>()?.into_token_stream())
    } else if holds_only::<Word>(input) || holds_only::<Lit>(input) || at_end(input) {
        up_to_comma(input)
    } else {
        input.parse()
    }
}

fn holds_only<T: Parse>(input: ParseStream<'_>) -> bool {
    let ahead = input.fork();
    ahead.parse::<T>().is_ok() && at_end(&ahead)
}

fn at_end(input: ParseStream<'_>) -> bool {
    input.is_empty() || input.peek(Token![,])
}

fn up_to_comma(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let mut tokens = TokenStream::new();
    while !at_end(input) {
        tokens.extend([input.parse::<TokenTree>()?]);
    }
    Ok(tokens)
}

impl Argument {
    /// The word of an argument that takes no value.
    pub(super) fn flag(self, mistakes: &mut Mistakes) -> Ident {
        if self.value.is_some() {
            mistakes.add(&self.word, format!("`{0}` takes no value: write just `{0}`", self.word));
        }
        self.word
    }

    /// The value, which must be `what`. One in quotes is a mistake, but is still understood.
    pub(super) fn value<T: Parse>(
        self,
        what: &str,
        example: &str,
        mistakes: &mut Mistakes,
    ) -> Option<T> {
        let word = &self.word;
        let value = self.value.unwrap_or_default();
        if let Ok(parsed) = syn::parse2(value.clone()) {
            return Some(parsed);
        }
        if let Ok(quoted) = syn::parse2::<LitStr>(value.clone())
            && let Ok(parsed) = quoted.parse()
        {
            mistakes
                .add(&quoted, format!("remove the quotes: write `{word} = {}`", quoted.value()));
            return Some(parsed);
        }
        let at = if value.is_empty() { word.to_token_stream() } else { value };
        mistakes.add(at, format!("`{word}` takes {what}, as in `{word} = {example}`"));
        None
    }
}
