//! The one loop that every way of packing goes through.

use std::slice;

use crate::error::Error;
use crate::instance::MultiMeshInstance;
use crate::kernel;
use crate::layout::Aabb;

/// Records staged before a kernel finishes them: few enough to still be in the L1 cache.
const RUN: usize = 128;

/// Floats per record, from the type itself rather than from constants that anyone may implement.
pub(crate) const fn stride_of<P>() -> usize {
    const {
        assert!(
            size_of::<P>() > 0 && align_of::<P>() == align_of::<f32>(),
            "a packed record must be made of floats, with an alignment of 4"
        );
    }
    size_of::<P>() / size_of::<f32>()
}

/// The bounds of a mesh under the instances so far, or a note that nobody wants them.
#[derive(Clone, Copy)]
pub(crate) struct Coverage {
    mesh: Option<Aabb>,
    total: Aabb,
}

impl Coverage {
    pub(crate) const UNWANTED: Self = Self { mesh: None, total: Aabb::EMPTY };

    #[inline]
    pub(crate) fn of(mesh: Aabb) -> Result<Self, Error> {
        if mesh.is_valid() {
            Ok(Self { mesh: Some(mesh), total: Aabb::EMPTY })
        } else {
            Err(Error::InvalidBounds(mesh))
        }
    }

    #[inline]
    pub(crate) fn include(&mut self, bounds: Aabb) {
        self.total = self.total.union(bounds);
    }

    #[inline]
    pub(crate) fn bounds(&self) -> Option<Aabb> {
        self.total.is_valid().then_some(self.total)
    }
}

/// Packs items into the front of `records` until either ends, and returns how many.
#[inline]
pub(crate) fn fill<T: MultiMeshInstance>(
    items: &mut impl Iterator<Item = T>,
    records: &mut [T::Packed],
    coverage: &mut Coverage,
) -> usize {
    let mut count: usize = 0;
    for run in records.chunks_mut(RUN) {
        let staged: usize = stage(items, run);
        finish::<T>(&mut run[..staged], coverage);
        count += staged;
        if staged < RUN {
            break;
        }
    }
    count
}

/// Packs a slice into as many records.
#[inline]
pub(crate) fn fill_from_slice<T: MultiMeshInstance>(items: &[T], records: &mut [T::Packed], coverage: &mut Coverage) {
    let mut items: slice::Iter<'_, T> = items.iter();
    fill(&mut items, records, coverage);
}

/// Packs all items into a new `Vec`, which is never written twice to clear it first.
#[inline]
pub(super) fn collect<T: MultiMeshInstance>(mut items: impl Iterator<Item = T>) -> Vec<T::Packed> {
    let mut records: Vec<T::Packed> = Vec::with_capacity(items.size_hint().0);
    loop {
        let start: usize = records.len();
        records.extend(items.by_ref().take(RUN).map(|item| item.__stage()));
        finish::<T>(&mut records[start..], &mut { Coverage::UNWANTED });
        if records.len() - start < RUN {
            return records;
        }
    }
}

#[inline(always)]
fn stage<T: MultiMeshInstance>(items: &mut impl Iterator<Item = T>, run: &mut [T::Packed]) -> usize {
    let mut staged: usize = 0;
    while staged < run.len() {
        let Some(item) = items.next() else { break };
        run[staged] = item.__stage();
        staged += 1;
    }
    staged
}

#[inline(always)]
fn finish<T: MultiMeshInstance>(run: &mut [T::Packed], coverage: &mut Coverage) {
    if const { T::__RECIPE.is_ready() } && coverage.mesh.is_none() {
        return;
    }
    let floats: &mut [f32] = bytemuck::cast_slice_mut(run);
    let bounds: Aabb = kernel::finish(T::__RECIPE, floats, stride_of::<T::Packed>(), coverage.mesh.as_ref());
    if coverage.mesh.is_some() {
        coverage.include(bounds);
    }
}
