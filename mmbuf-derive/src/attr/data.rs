//! `#[color(..)]` and `#[custom(..)]`

use std::ops::Range;

use syn::Attribute;

use super::arguments;
use crate::mistakes::Mistakes;
use crate::model::{DataField, Format, Source};

pub(super) fn read<'a>(
    attribute: &Attribute,
    source: Source<'a>,
    mistakes: &mut Mistakes,
) -> Option<DataField<'a>> {
    let name = source.attribute;
    let is_color = name == "color";
    let mut field = DataField {
        source,
        format: Format::F32,
        format_word: name.clone(),
        lanes: 0..4,
        lanes_word: name.clone(),
        conversion: None,
    };
    let earlier_mistakes = mistakes.count();
    for argument in arguments::read(attribute, mistakes) {
        let word = argument.word.to_string();
        if let Some(format) =
            [Format::U8, Format::F32].into_iter().find(|format| format.name() == word)
        {
            if field.format_word != *name {
                mistakes.add(
                    &argument.word,
                    "there are two formats: keep `f32`, or `u8` for Godot 3's one-slot format",
                );
            }
            (field.format, field.format_word) = (format, argument.flag(mistakes));
        } else if let Some(lanes) = if is_color { color_lanes(&word) } else { custom_lanes(&word) }
        {
            if field.lanes_word != *name {
                let example = field.spell(0..3);
                mistakes.add(
                    &argument.word,
                    format!("lanes are named twice: write them as one word, such as `{example}`"),
                );
            }
            (field.lanes, field.lanes_word) = (lanes, argument.flag(mistakes));
        } else if word == "with" {
            field.source.with = argument.function(mistakes);
        } else if word == if is_color { "srgb_to_linear" } else { "cast" } {
            field.conversion = Some(argument.flag(mistakes));
        } else {
            mistakes.add(&argument.word, explain_unknown(&word, is_color));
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
                "`cast` gives a float, which the `u8` format has no room for: write `f32`, or split the integer into bytes by `with = path`",
            );
        }
    }
    (mistakes.count() == earlier_mistakes).then_some(field)
}

fn color_lanes(word: &str) -> Option<Range<usize>> {
    match word {
        "rgba" => Some(0..4),
        "rgb" => Some(0..3),
        "a" => Some(3..4),
        _ => None,
    }
}

fn custom_lanes(word: &str) -> Option<Range<usize>> {
    "xyzw".find(word).map(|start| start..start + word.len())
}

fn explain_unknown(word: &str, is_color: bool) -> String {
    let looks_like_lanes = word.chars().all(|letter| "xyzwrgba".contains(letter));
    let looks_like_format =
        word.len() > 1 && word.chars().skip(1).all(|letter| letter.is_ascii_digit());
    if looks_like_format {
        format!(
            "unknown format `{word}`: the buffer stores `f32`, or `u8` on Godot 3, whatever the field's own type"
        )
    } else if looks_like_lanes && is_color {
        format!("a color has no lanes `{word}`: write `rgb` or `a`, or no lanes for all of it")
    } else if looks_like_lanes {
        format!(
            "`{word}` is not a run of the four lanes `xyzw`: name neighbours in order, such as `x`, `xy` or `yzw`"
        )
    } else if is_color {
        format!(
            "unknown argument `{word}`: `#[color]` takes a format (`f32` or `u8`), lanes (`rgb` or `a`), `srgb_to_linear` and `with = path`"
        )
    } else {
        format!(
            "unknown argument `{word}`: `#[custom]` takes a format (`f32` or `u8`), lanes (a run of `xyzw`), `cast` and `with = path`"
        )
    }
}
