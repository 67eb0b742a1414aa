//! `#[color(..)]` and `#[custom(..)]`

use syn::Ident;

use super::arguments::Argument;
use crate::mistakes::Mistakes;
use crate::model::{DataField, Format, Motion, Source};

pub(super) fn read<'a>(
    source: Source<'a>,
    arguments: Vec<Argument>,
    mistakes: &mut Mistakes,
) -> DataField<'a> {
    let name = source.attribute;
    let is_color = name == "color";
    let conversion = if is_color { "srgb_to_linear" } else { "cast" };
    let mut field = DataField {
        source,
        format: Format::F32,
        format_word: name.clone(),
        lanes: 0..4,
        lanes_word: name.clone(),
        conversion: None,
        motion: None,
    };
    let letters = field.spell(0..4);
    for argument in arguments {
        let word = argument.word.to_string();
        if let Some(format) =
            [Format::U8, Format::F32].into_iter().find(|format| format.name() == word)
        {
            if field.format_word != *name {
                mistakes.add(
                    &argument.word,
                    "there are two formats: keep `f32`, or `u8` for Godot 3's bytes",
                );
            }
            (field.format, field.format_word) = (format, argument.flag(mistakes));
        } else if let Some(start) = letters.find(&word) {
            if field.lanes_word != *name {
                let example = field.spell(0..3);
                mistakes.add(
                    &argument.word,
                    format!("lanes are named twice: write them as one word, such as `{example}`"),
                );
            }
            (field.lanes, field.lanes_word) = (start..start + word.len(), argument.flag(mistakes));
        } else if word == conversion {
            field.conversion = Some(argument.flag(mistakes));
        } else if !is_color && (word == "snap" || word == "wrap") {
            if field.motion.is_some() {
                mistakes.add(
                    &argument.word,
                    "a lane that snaps is not interpolated, so it cannot wrap: keep `snap` or `wrap`",
                );
            }
            field.motion = Some(motion(argument, mistakes));
        } else {
            mistakes.add(&argument.word, explain_unknown(&word, name, letters, conversion));
        }
    }
    if let Some(conversion) = &field.conversion {
        if is_color && field.lanes == (3..4) {
            mistakes.add(
                conversion,
                "alpha is never converted: move `srgb_to_linear` to the `rgb` field",
            );
        } else if !is_color && field.format == Format::U8 {
            mistakes.add(
                conversion,
                "`cast` gives a float, which the `u8` format has no room for: write `f32`, or split the integer into bytes by `with` or `from`",
            );
        }
    }
    field
}

fn motion(argument: Argument, mistakes: &mut Mistakes) -> Motion {
    if argument.word == "snap" {
        return Motion { word: argument.flag(mistakes), period: None };
    }
    let period = argument.value.filter(|period| !period.is_empty());
    if period.is_none() {
        mistakes.add(
            &argument.word,
            "`wrap` takes the period after which the value repeats, as in `wrap = 1.0`",
        );
    }
    Motion { word: argument.word, period }
}

fn explain_unknown(word: &str, attribute: &Ident, letters: &str, conversion: &str) -> String {
    let looks_like_lanes = word.chars().all(|letter| "xyzwrgba".contains(letter));
    let looks_like_format =
        word.len() > 1 && word.chars().skip(1).all(|letter| letter.is_ascii_digit());
    if looks_like_format {
        format!(
            "unknown format `{word}`: the buffer stores `f32`, or `u8` on Godot 3, whatever the field's own type"
        )
    } else if looks_like_lanes {
        let (one, two, three) = (&letters[..1], &letters[..2], &letters[1..]);
        format!(
            "`{word}` is not a run of the four lanes `{letters}`: name neighbours in order, such as `{one}`, `{two}` or `{three}`"
        )
    } else {
        let name = if attribute == "custom" { "`snap`, `wrap`, `name`, " } else { "" };
        format!(
            "unknown argument `{word}`: `#[{attribute}]` takes a format (`f32` or `u8`), lanes (a run of `{letters}`), `{conversion}`, {name}`with` and `from`"
        )
    }
}
