//! `from`, `with` and `name`: the arguments that say where a value comes from, and what it is called.

use proc_macro2::TokenStream;
use syn::Ident;

use super::arguments::{Argument, Word};
use super::expression;
use crate::mistakes::Mistakes;
use crate::model::{Field, Origin, Source};

/// What an attribute stands on.
pub(super) enum Place<'a> {
    Field(Field<'a>),
    /// The struct or enum itself, where this is the attribute at `index`.
    Type {
        index: usize,
    },
}

/// Takes these arguments out of `arguments`, and leaves the rest.
pub(super) fn read<'a>(
    attribute: &'a Ident,
    place: Place<'a>,
    arguments: &mut Vec<Argument>,
    mistakes: &mut Mistakes,
) -> Source<'a> {
    let mut take = |word: &str| arguments.extract_if(.., |argument| argument.word == word).next();
    let with =
        take("with").and_then(|with| with.value("the path of a function", "Team::index", mistakes));
    let name = take("name").and_then(|name| accessor_name(attribute, name, mistakes));
    let origin = match (place, take("from")) {
        (Place::Field(field), from) => {
            if let Some(from) = from {
                mistakes.add(
                    from.word,
                    "an attribute on a field packs that field: move this one to the struct to use `from`, or convert the field by `with = path`",
                );
            }
            Origin::Field(field)
        }
        (Place::Type { index }, from) => {
            let tokens =
                from.map_or_else(TokenStream::new, |from| expression::read(from, mistakes));
            Origin::Expression { tokens, index }
        }
    };
    Source { attribute, origin, with, name }
}

/// Whether the attribute has neither a field nor a `from`.
pub(super) fn lacks_value(source: &Source<'_>) -> bool {
    matches!(&source.origin, Origin::Expression { tokens, .. } if tokens.is_empty())
}

fn accessor_name(attribute: &Ident, name: Argument, mistakes: &mut Mistakes) -> Option<Ident> {
    if attribute != "custom" && attribute != "extra" {
        mistakes.add(
            name.word,
            "`name` names an accessor in a shader, which only `#[custom]` and `#[extra]` have: remove it",
        );
        return None;
    }
    name.value("a name for the shader's accessor", "health", mistakes).map(|Word(word)| word)
}
