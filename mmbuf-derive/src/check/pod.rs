//! A `pod` struct is the buffer as it stands. Its `Pod` impl is sound because of these rules and
//! the field types that the expansion asserts.

use quote::ToTokens;
use syn::{Ident, Member};

use super::data::free_lanes;
use crate::mistakes::Mistakes;
use crate::model::{DataField, Format, Instance, Origin, Part, Source};

pub(super) fn check(instance: &mut Instance<'_>, mistakes: &mut Mistakes) {
    only_fields(instance, mistakes);
    nothing_converts(instance, mistakes);
    // A field that a mistake has dropped would look like a gap.
    if mistakes.count() == 0 {
        no_gaps(&instance.colors, mistakes);
        no_gaps(&instance.customs, mistakes);
    }
    in_buffer_order(instance, mistakes);

    let input = instance.input;
    only_repr_c(&instance.repr_hints(), instance.options.pod.as_ref(), mistakes);
    if let Some(flip_y) = instance.options.flip_y.take() {
        mistakes.add(flip_y, converts("`flip_y`", "store `Rows2d::flip_y()` of the transform"));
    }
    if let Some(packed) = &instance.options.packed {
        mistakes.add(
            packed,
            "a `pod` struct is its own record, so there is none to name: remove `packed` or `pod`",
        );
    }
    if !input.generics.params.is_empty() {
        mistakes.add(&input.generics, "a `pod` struct cannot be generic, since its layout must be known: remove the generics or `pod`");
    }
    for field in &instance.unpacked {
        let at = match &field.member {
            Member::Named(name) => name.to_token_stream(),
            Member::Unnamed(_) => field.ty.to_token_stream(),
        };
        mistakes.add(at, "every field of a `pod` struct is in the buffer: mark this one, keep it elsewhere, or remove `pod`");
    }
}

fn converts(what: &str, instead: &str) -> String {
    format!(
        "nothing converts in a `pod` struct, so it cannot have {what}: {instead}, or remove `pod`"
    )
}

/// Refuses `#[extra]` and `from`.
fn only_fields(instance: &mut Instance<'_>, mistakes: &mut Mistakes) {
    for extra in instance.extras.drain(..) {
        mistakes.add(extra.attribute, "a `pod` struct holds only what is in the buffer, and an extra is not: remove it or `pod`");
    }
    let mut is_field = |source: &Source<'_>| {
        let Origin::Expression { tokens, .. } = &source.origin else { return true };
        mistakes.add(tokens, converts("`from`", "store the value in a field"));
        // The expression probably reads the fields that have no attribute.
        instance.unpacked.clear();
        false
    };
    instance.transforms.retain(|field| is_field(&field.source));
    instance.colors.retain(|field| is_field(&field.source));
    instance.customs.retain(|field| is_field(&field.source));
}

fn nothing_converts(instance: &mut Instance<'_>, mistakes: &mut Mistakes) {
    const STORE: &str = "store the converted value";
    let parts: Vec<_> =
        instance.transforms.extract_if(.., |field| field.part != Part::Whole).collect();
    if let Some(part) = parts.first() {
        let instead = format!("store one `mmbuf::Rows{}d`", part.dimensions);
        mistakes.add(&part.word, converts("a transform in parts", &instead));
    }
    for field in instance.transforms.extract_if(.., |field| field.source.with.is_some()) {
        mistakes.add(field.source.with, converts("`with`", STORE));
    }
    for fields in [&mut instance.colors, &mut instance.customs] {
        fields.retain(|field| {
            if let Some(with) = &field.source.with {
                mistakes.add(with, converts("`with`", STORE));
            } else if let Some(conversion) = &field.conversion {
                mistakes.add(conversion, converts(&format!("`{conversion}`"), STORE));
            } else {
                return true;
            }
            false
        });
        if let Some(split) =
            fields.iter().find(|field| field.format == Format::U8 && field.lanes.len() < 4)
        {
            mistakes.add(
                &split.lanes_word,
                "a `pod` struct cannot split the `u8` format's four bytes: store one `[u8; 4]`, or remove `pod`",
            );
            fields.clear();
        }
    }
}

fn only_repr_c(hints: &[Ident], pod: Option<&Ident>, mistakes: &mut Mistakes) {
    if hints.is_empty() {
        mistakes
            .add(pod, "a `pod` struct needs `#[repr(C)]`, or Rust may reorder its fields: add it");
    }
    for hint in hints.iter().filter(|hint| *hint != "C") {
        mistakes.add(hint, format!("a `pod` struct must have the buffer's own layout, which `{hint}` does not promise: write just `#[repr(C)]`"));
    }
}

fn in_buffer_order(instance: &mut Instance<'_>, mistakes: &mut Mistakes) {
    instance.colors.sort_by_key(|field| field.lanes.start);
    instance.customs.sort_by_key(|field| field.lanes.start);
    let transforms = instance.transforms.iter().map(|field| &field.source);
    let data = instance.colors.iter().chain(&instance.customs).map(|field| &field.source);
    let fields = Vec::from_iter(
        transforms.chain(data).filter_map(|source| Some((source.field()?, source.attribute))),
    );

    let repeats =
        |at: &usize| fields[..*at].iter().any(|(field, _)| field.index == fields[*at].0.index);
    if let Some(at) = (0..fields.len()).find(repeats) {
        mistakes.add(fields[at].1, "a field of a `pod` struct has one place in the buffer: add a field for this attribute, or remove `pod`");
    } else if let Some(pair) = fields.windows(2).find(|pair| pair[0].0.index > pair[1].0.index) {
        let order = Vec::from_iter(fields.iter().map(|(field, _)| format!("`{}`", field.name())));
        mistakes.add(
            pair[1].1,
            format!(
                "this comes too early: a `pod` struct is in buffer order, so order its fields {}",
                order.join(", ")
            ),
        );
    }
}

fn no_gaps(fields: &[DataField<'_>], mistakes: &mut Mistakes) {
    let Some(last) = fields.last() else { return };
    let missing = free_lanes(fields);
    if !missing.is_empty() {
        mistakes.add(
            &last.lanes_word,
            format!("a `pod` struct holds every lane, but no field fills `{missing}`: add `f32` fields for the rest, or remove `pod`"),
        );
    }
}
