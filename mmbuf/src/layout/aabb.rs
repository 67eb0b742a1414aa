use std::array;

/// An axis-aligned bounding box. In 2D, leave `z` at zero.
///
/// ```
/// let unit_cube = mmbuf::Aabb { min: [-0.5; 3], max: [0.5; 3] };
/// let above = mmbuf::Aabb { min: [0.0, 1.0, 0.0], max: [0.0, 2.0, 0.0] };
/// assert_eq!(unit_cube.union(above).max, [0.5, 2.0, 0.5]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aabb {
    /// The corner with the lowest coordinates.
    pub min: [f32; 3],
    /// The corner with the highest coordinates.
    pub max: [f32; 3],
}

impl Aabb {
    /// Holds nothing, so that its union with any AABB is that AABB.
    pub(crate) const EMPTY: Self = Self { min: [f32::INFINITY; 3], max: [f32::NEG_INFINITY; 3] };

    /// The AABB with `margin` added on every side.
    #[inline]
    pub(crate) fn grow(self, margin: f32) -> Self {
        Self { min: self.min.map(|low| low - margin), max: self.max.map(|high| high + margin) }
    }

    /// The smallest AABB that holds both.
    #[inline]
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: array::from_fn(|axis| self.min[axis].min(other.min[axis])),
            max: array::from_fn(|axis| self.max[axis].max(other.max[axis])),
        }
    }
}
