//! Rules that span attributes. An attribute that breaks one is dropped, so it is reported once.

mod data;
mod names;
mod pod;
mod transform;

use crate::mistakes::Mistakes;
use crate::model::Instance;

pub(crate) fn all(instance: &mut Instance<'_>, mistakes: &mut Mistakes) {
    transform::check(instance, mistakes);
    data::check(&mut instance.colors, instance.options.godot4, mistakes);
    data::check(&mut instance.customs, instance.options.godot4, mistakes);
    names::check(instance, mistakes);
    if let Some(name) = instance.options.packed.take_if(|name| *name == instance.input.ident) {
        mistakes.add(name, "the record needs a name of its own: choose another, or write `pod` to make the struct its own record");
    }
    if instance.options.pod.is_some() {
        pod::check(instance, mistakes);
    }
}

/// The first of the items with the most common key. Those that differ from it are at fault.
fn most_common<T, K: PartialEq>(items: &[T], key: impl Fn(&T) -> K) -> Option<&T> {
    items
        .iter()
        .rev()
        .max_by_key(|item| items.iter().filter(|other| key(other) == key(item)).count())
}
