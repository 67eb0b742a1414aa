/// The order in which instances are drawn. Later ones are drawn over earlier ones.
///
/// It goes by origins, in the MultiMesh's own space. Ties keep their order, so nothing flickers,
/// and an instance whose position is NaN comes last.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Order {
    /// The order of the slice or iterator.
    #[default]
    AsGiven,
    /// The farthest from this eye first, as transparent instances need.
    FarToNear([f32; 3]),
    /// The nearest to this eye first, which spares opaque instances some overdraw.
    NearToFar([f32; 3]),
    /// The farthest along this axis last.
    Along([f32; 3]),
    /// The greatest Y last, as in Godot's Y sorting.
    Y,
}
