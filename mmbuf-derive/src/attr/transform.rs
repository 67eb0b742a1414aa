//! `#[transform3d(..)]` and `#[transform2d(..)]`

use super::arguments::Argument;
use crate::mistakes::Mistakes;
use crate::model::{Part, Rotation, Source, TransformField};

const PARTS_3D: [(&str, Part); 8] = [
    ("position", Part::Position),
    ("rotation", Part::Rotation(Rotation::Quaternion)),
    ("euler", Part::Rotation(Rotation::Euler)),
    ("yaw", Part::Rotation(Rotation::Yaw)),
    ("direction", Part::Rotation(Rotation::Direction)),
    ("basis", Part::Rotation(Rotation::Basis)),
    ("up", Part::Up),
    ("scale", Part::Scale),
];

const PARTS_2D: [(&str, Part); 4] = [
    ("position", Part::Position),
    ("rotation", Part::Rotation(Rotation::Angle)),
    ("direction", Part::Rotation(Rotation::Direction)),
    ("scale", Part::Scale),
];

pub(super) fn read<'a>(
    source: Source<'a>,
    arguments: Vec<Argument>,
    mistakes: &mut Mistakes,
) -> TransformField<'a> {
    let name = source.attribute;
    let (dimensions, parts) =
        if name == "transform3d" { (3, &PARTS_3D[..]) } else { (2, &PARTS_2D[..]) };
    let mut field = TransformField { source, dimensions, part: Part::Whole, word: name.clone() };
    for argument in arguments {
        let word = &argument.word;
        match parts.iter().find(|(part, _)| word == part) {
            Some(&(_, part)) if field.part == Part::Whole => (field.part, field.word) = (part, argument.flag(mistakes)),
            Some(_) => mistakes.add(
                word,
                format!("an attribute names one part: write `#[{name}({})]` and `#[{name}({word})]` apart", field.word),
            ),
            None if word == "flip_y" => mistakes.add(word, "`flip_y` is an option of the struct: write `#[mmbuf(flip_y)]` there"),
            None => {
                let valid: String = parts.iter().map(|(part, _)| format!("`{part}`, ")).collect();
                mistakes.add(word, format!("unknown part `{word}`: `#[{name}]` takes {valid}or no part for a whole transform"));
            }
        }
    }
    field
}
