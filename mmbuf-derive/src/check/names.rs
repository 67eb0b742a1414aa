//! An accessor that `name` asks for must get that name.

use crate::mistakes::Mistakes;
use crate::model::Instance;

/// Names that come from fields may repeat, since `shader::include` tells those apart.
pub(super) fn check(instance: &Instance<'_>, mistakes: &mut Mistakes) {
    let customs = instance.customs.iter().map(|field| (&field.source, Some(field.accessor())));
    let extras = instance.extras.iter().map(|source| (source, source.accessor()));
    let mut accessors = Vec::from_iter(customs.chain(extras));
    accessors.sort_by_key(|(source, _)| source.name.is_some());
    for (index, (source, accessor)) in accessors.iter().enumerate() {
        if let Some(name) = &source.name
            && let Some((other, _)) = accessors[..index].iter().find(|(_, other)| other == accessor)
        {
            let other = other.describe();
            mistakes.add(
                name,
                format!("{other} already has the accessor `{name}`: choose another name"),
            );
        }
    }
}
