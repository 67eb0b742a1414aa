//! A `pod` struct is the buffer as it stands. Its `Pod` impl is sound because of these rules and
//! the field types that the expansion asserts.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{DeriveInput, Ident, Meta};

use super::data::free_lanes;
use crate::mistakes::Mistakes;
use crate::model::{DataField, Format, Instance, Part, Source};

pub(super) fn check(instance: &mut Instance<'_>, mistakes: &mut Mistakes) {
    nothing_converts(instance, mistakes);
    // A field that a mistake has dropped would look like a gap.
    if mistakes.count() == 0 {
        no_gaps(&instance.colors, mistakes);
        no_gaps(&instance.customs, mistakes);
    }
    in_buffer_order(instance, mistakes);

    let input = instance.input;
    only_repr_c(input, instance.options.pod.as_ref(), mistakes);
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
        let at = field.ident.as_ref().map_or(field.ty.to_token_stream(), Ident::to_token_stream);
        mistakes.add(at, "every field of a `pod` struct is in the buffer: mark this one, keep it elsewhere, or remove `pod`");
    }
}

fn converts(what: &str, instead: &str) -> String {
    format!(
        "nothing converts in a `pod` struct, so it cannot have {what}: {instead}, or remove `pod`"
    )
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
                "a `pod` struct cannot split a `u8` slot: store one `[u8; 4]`, or remove `pod`",
            );
            fields.clear();
        }
    }
}

fn only_repr_c(input: &DeriveInput, pod: Option<&Ident>, mistakes: &mut Mistakes) {
    let hints: Vec<Ident> = input
        .attrs
        .iter()
        .filter_map(|attribute| match &attribute.meta {
            Meta::List(list) if list.path.is_ident("repr") => Some(list.tokens.clone()),
            _ => None,
        })
        .flat_map(words)
        .collect();
    if hints.is_empty() {
        mistakes
            .add(pod, "a `pod` struct needs `#[repr(C)]`, or Rust may reorder its fields: add it");
    }
    for hint in hints.iter().filter(|hint| *hint != "C") {
        mistakes.add(hint, format!("a `pod` struct must have the buffer's own layout, which `{hint}` does not promise: write just `#[repr(C)]`"));
    }
}

/// The words of a `repr`, also where `macro_rules!` has wrapped them in an invisible group.
fn words(tokens: TokenStream) -> Vec<Ident> {
    tokens
        .into_iter()
        .flat_map(|token| match token {
            TokenTree::Ident(word) => vec![word],
            TokenTree::Group(group) => words(group.stream()),
            _ => Vec::new(),
        })
        .collect()
}

fn in_buffer_order(instance: &mut Instance<'_>, mistakes: &mut Mistakes) {
    instance.colors.sort_by_key(|field| field.lanes.start);
    instance.customs.sort_by_key(|field| field.lanes.start);
    let transforms = instance.transforms.iter().map(|field| &field.source);
    let data = instance.colors.iter().chain(&instance.customs).map(|field| &field.source);
    let sources: Vec<&Source<'_>> = transforms.chain(data).collect();

    let shared =
        |at: &usize| sources[..*at].iter().any(|earlier| earlier.index == sources[*at].index);
    if let Some(at) = (0..sources.len()).find(shared) {
        mistakes.add(sources[at].attribute, "a field of a `pod` struct has one place in the buffer: add a field for this attribute, or remove `pod`");
    } else if let Some(pair) = sources.windows(2).find(|pair| pair[0].index > pair[1].index) {
        let order: Vec<String> =
            sources.iter().map(|source| format!("`{}`", source.name())).collect();
        mistakes.add(
            pair[1].attribute,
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
