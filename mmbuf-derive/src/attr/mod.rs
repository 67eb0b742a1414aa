//! Reads attributes into the model, and reports what is wrong within any one of them.

mod arguments;
mod data;
mod expression;
mod options;
mod source;
mod transform;

use syn::{Attribute, Data, DataEnum, DeriveInput, Ident};

use crate::mistakes::Mistakes;
use crate::model::{Field, Instance, Options};
use source::Place;

const TRANSFORMS: [&str; 2] = ["transform3d", "transform2d"];
const OTHERS: [&str; 4] = ["color", "custom", "extra", "mmbuf"];

pub(crate) fn read<'a>(input: &'a DeriveInput, mistakes: &mut Mistakes) -> Instance<'a> {
    let mut instance = Instance {
        input,
        options: Options::default(),
        transforms: Vec::new(),
        colors: Vec::new(),
        customs: Vec::new(),
        extras: Vec::new(),
        unpacked: Vec::new(),
        transform_unknown: false,
    };
    for (index, (name, attribute)) in ours(&input.attrs).enumerate() {
        if name == "mmbuf" {
            options::read(attribute, &mut instance.options, mistakes);
        } else {
            read_value(&mut instance, name, attribute, Place::Type { index }, mistakes);
        }
    }
    match &input.data {
        Data::Struct(data) => {
            for (index, (field, member)) in
                data.fields.iter().zip(data.fields.members()).enumerate()
            {
                let model = Field { member, ty: &field.ty, index };
                read_field(&mut instance, model, &field.attrs, mistakes);
            }
        }
        Data::Enum(data) => refuse_in_variants(&mut instance, data, mistakes),
        Data::Union(data) => {
            mistakes.add(
                data.union_token,
                "a union cannot be an instance, since its fields overlap: derive on a struct",
            );
            instance.transform_unknown = true;
        }
    }
    instance
}

fn read_field<'a>(
    instance: &mut Instance<'a>,
    field: Field<'a>,
    attributes: &'a [Attribute],
    mistakes: &mut Mistakes,
) {
    for (name, attribute) in ours(attributes) {
        if name == "mmbuf" {
            let message = "`#[mmbuf(..)]` belongs on the struct: a field takes `#[transform3d]`, `#[transform2d]`, `#[color]`, `#[custom]` or `#[extra]`, and is skipped if it has none";
            mistakes.add(name, message);
            read_misplaced_options(instance, attribute);
        } else {
            read_value(instance, name, attribute, Place::Field(field.clone()), mistakes);
        }
    }
    if ours(attributes).next().is_none() {
        instance.unpacked.push(field);
    }
}

fn refuse_in_variants(instance: &mut Instance<'_>, data: &DataEnum, mistakes: &mut Mistakes) {
    for variant in &data.variants {
        let on_fields = variant.fields.iter().flat_map(|field| ours(&field.attrs));
        for (name, attribute) in ours(&variant.attrs).chain(on_fields) {
            if name == "mmbuf" {
                mistakes.add(name, "`#[mmbuf(..)]` belongs on the enum: move it there");
                read_misplaced_options(instance, attribute);
            } else {
                mistakes.add(
                    name,
                    format!("every variant packs into the same record: move `#[{name}]` to the enum, and end it with `from = match self {{ .. }}`"),
                );
                instance.transform_unknown |= is_transform(name);
            }
        }
    }
}

/// Applies the options anyway, since code that uses the type may name its record. An unknown
/// option, as in `#[mmbuf(position)]`, may have been meant as the transform.
fn read_misplaced_options(instance: &mut Instance<'_>, attribute: &Attribute) {
    let mut unknown_options = Mistakes::default();
    options::read(attribute, &mut instance.options, &mut unknown_options);
    instance.transform_unknown |= unknown_options.count() > 0;
}

/// Adds an attribute that packs a value to the model, unless it has a mistake.
fn read_value<'a>(
    instance: &mut Instance<'a>,
    name: &'a Ident,
    attribute: &Attribute,
    place: Place<'a>,
    mistakes: &mut Mistakes,
) {
    let earlier_mistakes = mistakes.count();
    let mut arguments = arguments::read(attribute, mistakes);
    let source = source::read(name, place, &mut arguments, mistakes);
    let lacks_value = source::lacks_value(&source);
    let is_valid = |mistakes: &mut Mistakes| {
        // After another mistake, such as `form = ..`, the missing `from` would be a second error.
        if lacks_value && mistakes.count() == earlier_mistakes {
            mistakes.add(
                name,
                format!("`#[{name}]` has no value here: end it with `from = EXPRESSION`, or move it to the field that holds the value"),
            );
        }
        mistakes.count() == earlier_mistakes
    };
    if is_transform(name) {
        let field = transform::read(source, arguments, mistakes);
        if is_valid(mistakes) {
            instance.transforms.push(field);
        } else {
            instance.transform_unknown = true;
        }
    } else if name == "extra" {
        for word in arguments.into_iter().map(|argument| argument.word) {
            mistakes.add(
                &word,
                format!("unknown argument `{word}`: `#[extra]` takes its size and format from the value's type, and accepts only `name`, `with` and `from`"),
            );
        }
        instance.extras.extend(is_valid(mistakes).then_some(source));
    } else {
        let field = data::read(source, arguments, mistakes);
        let fields = if name == "color" { &mut instance.colors } else { &mut instance.customs };
        fields.extend(is_valid(mistakes).then_some(field));
    }
}

/// The attributes of this derive, with their names.
fn ours(attributes: &[Attribute]) -> impl Iterator<Item = (&Ident, &Attribute)> {
    attributes
        .iter()
        .filter_map(|attribute| Some((attribute.path().get_ident()?, attribute)))
        .filter(|(name, _)| is_transform(name) || OTHERS.iter().any(|other| name == other))
}

fn is_transform(name: &Ident) -> bool {
    TRANSFORMS.iter().any(|other| name == other)
}
