//! `#[mmbuf(..)]`

use syn::{Attribute, LitInt};

use super::arguments;
use crate::mistakes::Mistakes;
use crate::model::Options;

pub(super) fn read(attribute: &Attribute, options: &mut Options, mistakes: &mut Mistakes) {
    for argument in arguments::read(attribute, mistakes) {
        let word = argument.word.clone();
        let repeated = match word.to_string().as_str() {
            "pod" => options.pod.replace(argument.flag(mistakes)).is_some(),
            "flip_y" => options.flip_y.replace(argument.flag(mistakes)).is_some(),
            "packed" => keep_first(
                &mut options.packed,
                argument.value("a name for the record", "BoidRecord", mistakes),
            ),
            "crate" => keep_first(
                &mut options.runtime,
                argument.value("the path of mmbuf", "engine::mmbuf", mistakes),
            ),
            "godot" => {
                let version: Option<LitInt> =
                    argument.value("the engine's major version", "4", mistakes);
                match version.as_ref().map(LitInt::base10_digits) {
                    Some("4") => options.godot4 = true,
                    Some("3") | None => {}
                    Some(_) => mistakes
                        .add(version, "unknown Godot version: write `godot = 3` or `godot = 4`"),
                }
                false
            }
            _ => {
                mistakes.add(
                    &word,
                    format!("unknown option `{word}`: `#[mmbuf(..)]` takes `pod`, `flip_y`, `godot = 4`, `packed = Name` and `crate = path`"),
                );
                false
            }
        };
        if repeated {
            mistakes.add(&word, format!("`{word}` is given twice: remove one"));
        }
    }
}

/// Returns whether there was a value already.
fn keep_first<T>(kept: &mut Option<T>, value: Option<T>) -> bool {
    let repeated = kept.is_some() && value.is_some();
    *kept = kept.take().or(value);
    repeated
}
