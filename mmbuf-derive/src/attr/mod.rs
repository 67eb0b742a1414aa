//! Reads attributes into the model, and reports what is wrong within any one of them.

mod arguments;
mod data;
mod options;
mod transform;

use syn::{Attribute, Data, DeriveInput, Field, Fields, Ident, Member};

use crate::mistakes::Mistakes;
use crate::model::{Instance, Options, Source};

const TRANSFORMS: [&str; 2] = ["transform3d", "transform2d"];
const DATA: [&str; 2] = ["color", "custom"];

pub(crate) fn read<'a>(input: &'a DeriveInput, mistakes: &mut Mistakes) -> Instance<'a> {
    let mut instance = Instance {
        input,
        options: Options::default(),
        transforms: Vec::new(),
        colors: Vec::new(),
        customs: Vec::new(),
        unpacked: Vec::new(),
        transform_unknown: false,
    };
    for (name, attribute) in named(&input.attrs) {
        if name == "mmbuf" {
            options::read(attribute, &mut instance.options, mistakes);
        } else if is_one_of(name, TRANSFORMS) || is_one_of(name, DATA) {
            mistakes.add(
                name,
                format!(
                    "`#[{name}]` belongs on a field: move it to the field that holds the value"
                ),
            );
            instance.transform_unknown |= is_one_of(name, TRANSFORMS);
        }
    }
    match fields(input, mistakes) {
        Some(fields) => {
            for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
                read_field(&mut instance, field, &member, index, mistakes);
            }
        }
        None => instance.transform_unknown = true,
    }
    instance
}

fn fields<'a>(input: &'a DeriveInput, mistakes: &mut Mistakes) -> Option<&'a Fields> {
    match &input.data {
        Data::Struct(data) if !matches!(data.fields, Fields::Unit) => return Some(&data.fields),
        Data::Struct(_) => mistakes.add(
            &input.ident,
            "a unit struct has nothing to pack: add a field with `#[transform3d]` or `#[transform2d]`",
        ),
        Data::Enum(data) => mistakes.add(
            data.enum_token,
            "an enum cannot be an instance, since every record has the same fields: derive on a struct, and pack an enum field by `with = path`",
        ),
        Data::Union(data) => mistakes.add(
            data.union_token,
            "a union cannot be an instance, since its fields overlap: derive on a struct",
        ),
    }
    None
}

fn read_field<'a>(
    instance: &mut Instance<'a>,
    field: &'a Field,
    member: &Member,
    index: usize,
    mistakes: &mut Mistakes,
) {
    let mut packed = false;
    for (name, attribute) in named(&field.attrs) {
        let source = Source { field, member: member.clone(), index, attribute: name, with: None };
        if is_one_of(name, TRANSFORMS) {
            match transform::read(attribute, source, mistakes) {
                Some(transform) => instance.transforms.push(transform),
                None => instance.transform_unknown = true,
            }
        } else if name == "color" {
            instance.colors.extend(data::read(attribute, source, mistakes));
        } else if name == "custom" {
            instance.customs.extend(data::read(attribute, source, mistakes));
        } else if name == "mmbuf" {
            mistakes.add(
                name,
                "`#[mmbuf(..)]` belongs on the struct: a field takes `#[transform3d]`, `#[transform2d]`, `#[color]` or `#[custom]`, and is skipped if it has none",
            );
            // Code that uses the struct expects the options, and `#[mmbuf(position)]` was a transform.
            let mut unknown_options = Mistakes::default();
            options::read(attribute, &mut instance.options, &mut unknown_options);
            instance.transform_unknown |= unknown_options.count() > 0;
        } else {
            continue;
        }
        packed = true;
    }
    if !packed {
        instance.unpacked.push(field);
    }
}

fn named(attributes: &[Attribute]) -> impl Iterator<Item = (&Ident, &Attribute)> {
    attributes.iter().filter_map(|attribute| Some((attribute.path().get_ident()?, attribute)))
}

fn is_one_of(name: &Ident, names: [&str; 2]) -> bool {
    names.iter().any(|other| name == other)
}
