//! A struct has one transform: whole, or in parts with at most one rotation.

use std::mem;

use syn::Data;

use super::most_common;
use crate::mistakes::Mistakes;
use crate::model::{Instance, Part, Rotation, TransformField};

pub(super) fn check(instance: &mut Instance<'_>, mistakes: &mut Mistakes) {
    let Some(usual) = most_common(&instance.transforms, |field| field.dimensions) else {
        if !instance.transform_unknown {
            let name = &instance.input.ident;
            let fix = match &instance.input.data {
                Data::Struct(data) if !data.fields.is_empty() => {
                    "mark a field `#[transform3d]` or `#[transform2d]`, or mark its parts, as in `#[transform3d(position)]`"
                }
                _ => "give it one, as in `#[transform3d(position, from = EXPRESSION)]`",
            };
            mistakes.add(name, format!("`{name}` has no transform: {fix}"));
        }
        return;
    };
    let (dimensions, other) = (usual.dimensions, usual.source.describe());
    for field in instance.transforms.extract_if(.., |field| field.dimensions != dimensions) {
        mistakes.add(
            field.source.attribute,
            format!("a transform is either 2D or 3D, and {other} is {dimensions}D: write `transform{dimensions}d` here too"),
        );
    }

    let mut fields = mem::take(&mut instance.transforms);
    refuse_components(&mut fields, mistakes);
    // Beside several parts, a whole transform goes last, so that the conflict is blamed on it.
    if fields.iter().filter(|field| field.part != Part::Whole).count() > 1 {
        fields.sort_by_key(|field| field.part == Part::Whole);
    }
    for field in fields {
        match instance.transforms.iter().find_map(|kept| conflict(kept, &field)) {
            Some(message) => mistakes.add(&field.word, message),
            None => instance.transforms.push(field),
        }
    }

    if let Some(flip_y) = instance.options.flip_y.take_if(|_| dimensions == 3) {
        mistakes.add(flip_y, "`flip_y` is for 2D, where a `QuadMesh` is drawn upside down: remove it from this 3D struct");
    }
}

/// Several fields that give one vector are likely its components. All are dropped, since each would
/// add an error about its type.
fn refuse_components(fields: &mut Vec<TransformField<'_>>, mistakes: &mut Mistakes) {
    let rotations =
        [Rotation::Quaternion, Rotation::Euler, Rotation::Direction].map(Part::Rotation);
    for part in [Part::Position, Part::Scale, Part::Up].into_iter().chain(rotations) {
        let gives_it =
            |field: &TransformField<'_>| field.part == part && field.source.field().is_some();
        if fields.iter().filter(|field| gives_it(field)).count() < 2 {
            continue;
        }
        let group = Vec::from_iter(fields.extract_if(.., |field| gives_it(field)));
        let members = group.iter().filter_map(|field| field.source.field());
        let members =
            Vec::from_iter(members.map(|field| format!("self.{}", field.name()))).join(", ");
        let (attribute, word) = (group[1].source.attribute, &group[1].word);
        mistakes.add(
            word,
            format!("{} already gives the `{word}`: remove one, or if each is a component, put `#[{attribute}({word}, from = [{members}])]` on the struct instead", group[0].source.describe()),
        );
    }
}

fn conflict(kept: &TransformField<'_>, field: &TransformField<'_>) -> Option<String> {
    let (other, other_word, word) = (kept.source.describe(), &kept.word, &field.word);
    Some(match (kept.part, field.part) {
        (Part::Whole, Part::Whole) => format!(
            "an instance has one transform, and {other} is already it: remove one, or combine them in one field"
        ),
        (Part::Whole, _) => format!(
            "{other} is already the whole transform, so it cannot have a `{word}` too: remove this, or give the transform in parts"
        ),
        (_, Part::Whole) => format!(
            "this is a whole transform, but {other} gives its `{other_word}`: name the part that this is, or remove the parts"
        ),
        (first, second) if first == second => {
            format!("{other} already gives the `{word}`: remove one")
        }
        (Part::Rotation(_), Part::Rotation(_)) => format!(
            "a transform has one rotation, and {other} already gives its `{other_word}`: keep that or `{word}`"
        ),
        (Part::Up, Part::Rotation(way)) | (Part::Rotation(way), Part::Up)
            if !matches!(way, Rotation::Yaw | Rotation::Direction) =>
        {
            let rotation = if field.part == Part::Up { other_word } else { word };
            format!(
                "`{rotation}` already decides which way is up: remove `up`, or rotate by `yaw` or `direction`"
            )
        }
        _ => return None,
    })
}
