//! The fields of a color, or of the custom data, share one format and no lane.

use std::mem;
use std::ops::Range;

use super::most_common;
use crate::mistakes::Mistakes;
use crate::model::{DataField, Format};

pub(super) fn check(fields: &mut Vec<DataField<'_>>, godot4: bool, mistakes: &mut Mistakes) {
    for field in fields.extract_if(.., |field| godot4 && field.format == Format::U8) {
        mistakes.add(
            field.format_word,
            "Godot 4 has no `u8` format: write `f32`, which takes a field of bytes too",
        );
    }

    let Some(usual) = most_common(fields, |field| field.format) else { return };
    let (format, other) = (usual.format, usual.source.describe());
    for field in fields.extract_if(.., |field| field.format != format) {
        let (attribute, format) = (field.source.attribute, format.name());
        mistakes.add(
            field.format_word,
            format!("all `{attribute}` fields share one format, and {other} has `{format}`: write `{format}` here too"),
        );
    }

    let mut candidates = mem::take(fields);
    // A field that takes all four lanes goes last, so that an overlap is blamed on it.
    candidates.sort_by_key(|field| field.lanes.len() == 4);
    for field in candidates {
        match fields.iter().find(|kept| !shared_lanes(kept, &field).is_empty()) {
            Some(kept) => mistakes.add(&field.lanes_word, explain_overlap(kept, &field, fields)),
            None => fields.push(field),
        }
    }
}

fn shared_lanes(a: &DataField<'_>, b: &DataField<'_>) -> Range<usize> {
    a.lanes.start.max(b.lanes.start)..a.lanes.end.min(b.lanes.end)
}

fn explain_overlap(
    kept: &DataField<'_>,
    field: &DataField<'_>,
    filled: &[DataField<'_>],
) -> String {
    let free = free_lanes(filled);
    let fix = if free.is_empty() {
        "an instance has just four lanes, so give one fewer, or move it to `#[extra]`".to_owned()
    } else {
        format!("name lanes that are free (`{free}`)")
    };
    let (other, shared) = (kept.source.describe(), field.spell(shared_lanes(kept, field)));
    format!("{other} already fills `{shared}`: {fix}")
}

/// The letters of the lanes that none of the fields fills. There must be a field.
pub(super) fn free_lanes(fields: &[DataField<'_>]) -> String {
    (0..4)
        .filter(|lane| !fields.iter().any(|field| field.lanes.contains(lane)))
        .map(|lane| fields[0].spell(lane..lane + 1))
        .collect()
}
