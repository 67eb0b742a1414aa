//! Which AABB the engine should cull a MultiMesh by.

use crate::error::Error;
use crate::layout::Aabb;

/// How to find the AABB that the engine culls instances by.
///
/// In 2D, only a `MultiMeshInstance2D` refreshes the rectangle that it is culled by. Instances that
/// are drawn in any other way are never culled, unless the bounds are `Fixed`.
///
/// A `Bounds` is plain data, which any thread can make and keep. The uploads that use it belong to
/// the main thread.
///
/// ```no_run
/// # use godot::{classes::MultiMeshInstance3D, prelude::*};
/// use mmbuf::Aabb;
/// use mmbuf::godot::{Bounds, Uploader};
///
/// #[derive(mmbuf::MultiMeshInstance)]
/// struct Blade(#[transform3d(position)] Vector3);
///
/// # let node = MultiMeshInstance3D::new_alloc();
/// let mut grass = Uploader::<Blade>::for_node(node);
/// // The shader sways each blade by up to half a metre, beyond the mesh's own AABB.
/// grass.set_bounds(Bounds::Mesh(Aabb { min: [-0.5, 0.0, -0.5], max: [0.5, 1.0, 0.5] }));
/// grass.upload(&[Blade(Vector3::ZERO)])?;
/// # Ok::<(), mmbuf::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Bounds {
    /// Fits the mesh's AABB under every instance, and follows changes to the mesh.
    ///
    /// If the `custom_aabb` property is set, it is used instead. With no mesh to read, as on a bare
    /// RID, the engine computes the bounds, which is much slower.
    #[default]
    Auto,
    /// Fits this AABB under every instance in place of the mesh's, for a shader that moves
    /// vertices.
    Mesh(Aabb),
    /// Reaches this far around each instance's origin, whatever its scale. This suits billboards.
    Radius(f32),
    /// Uses this AABB for the whole MultiMesh.
    Fixed(Aabb),
}

impl Bounds {
    pub(crate) fn validate(self) -> Result<Self, Error> {
        let aabb = match self {
            Self::Auto => Aabb::default(),
            Self::Mesh(aabb) | Self::Fixed(aabb) => aabb,
            Self::Radius(radius) => Aabb::default().grow(radius),
        };
        aabb.validate()?;
        Ok(self)
    }
}

/// An AABB that is never culled. Farther out, an `f32` cannot place a pixel anyway.
pub(crate) const EVERYWHERE: Aabb = Aabb { min: [-1e9; 3], max: [1e9; 3] };

/// What the engine says about a MultiMesh and its mesh.
#[derive(Clone, Copy, Default)]
pub(crate) struct BoundsFacts {
    /// The mesh's AABB, if there is one to read.
    pub(crate) mesh: Option<Aabb>,
    /// A number that differs for each mesh.
    pub(crate) mesh_id: u64,
    pub(crate) has_custom_aabb: bool,
    /// Whether the MultiMesh is 2D, and nothing refreshes the rectangle of its canvas item.
    pub(crate) keeps_first_rect: bool,
}

/// Where the AABB comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Culling {
    /// The AABB around `mesh` under every instance, grown by `margin`.
    Measured {
        mesh: Aabb,
        margin: f32,
    },
    Known(Aabb),
    /// The user's `custom_aabb` property.
    Property,
    /// The engine's own loop over all slots.
    Engine,
}

impl Culling {
    pub(crate) fn choose(bounds: Bounds, facts: BoundsFacts) -> Result<Self, Error> {
        Ok(match (bounds.validate()?, facts.mesh) {
            (Bounds::Fixed(aabb), _) => Self::Known(aabb),
            (Bounds::Auto, _) if facts.has_custom_aabb => Self::Property,
            _ if facts.keeps_first_rect => Self::Known(EVERYWHERE),
            (Bounds::Mesh(mesh), _) | (Bounds::Auto, Some(mesh)) => {
                Self::Measured { mesh: mesh.validate()?, margin: 0. }
            }
            (Bounds::Radius(margin), _) => Self::Measured { mesh: Aabb::default(), margin },
            (Bounds::Auto, None) => Self::Engine,
        })
    }

    /// Whether the engine may compute bounds from the records, either now or for a copy of a
    /// resource. A single transform that is not finite would spoil those bounds.
    pub(crate) fn engine_may_measure(self, is_resource: bool) -> bool {
        match self {
            Self::Engine => true,
            Self::Measured { .. } | Self::Known(_) => is_resource,
            Self::Property => false,
        }
    }

    /// The AABB to measure while packing. Measuring also finds transforms that are not finite.
    pub(crate) fn mesh_to_measure(self, is_resource: bool) -> Option<Aabb> {
        match self {
            Self::Measured { mesh, .. } => Some(mesh),
            _ => self.engine_may_measure(is_resource).then(Aabb::default),
        }
    }

    /// The AABB to give the server, or `None` if the user's property or the engine supplies it.
    pub(crate) fn aabb(self, measured: Option<Aabb>) -> Option<Aabb> {
        match self {
            Self::Measured { margin, .. } => Some(measured.unwrap_or_default().grow(margin)),
            Self::Known(aabb) => Some(aabb),
            Self::Property | Self::Engine => None,
        }
    }
}

/// What becomes of the server's custom AABB.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ServerAabb {
    Set(Aabb),
    /// Returns to the resource's `custom_aabb`. If that is not set, the engine computes the bounds.
    Restore,
    Keep,
}

impl ServerAabb {
    /// The AABB for contents that no uploader looks after.
    pub(crate) fn unattended(facts: BoundsFacts) -> Self {
        if facts.keeps_first_rect && !facts.has_custom_aabb {
            Self::Set(EVERYWHERE)
        } else {
            Self::Restore
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CUBE: Aabb = Aabb { min: [-1.; 3], max: [1.; 3] };
    const MESH: BoundsFacts = BoundsFacts {
        mesh: Some(CUBE),
        mesh_id: 1,
        has_custom_aabb: false,
        keeps_first_rect: false,
    };

    #[test]
    fn explicit_bounds_beat_the_property_which_beats_the_mesh() {
        let choose = |bounds, facts| Culling::choose(bounds, facts).unwrap();
        let property = BoundsFacts { has_custom_aabb: true, ..MESH };
        assert_eq!(choose(Bounds::Auto, MESH), Culling::Measured { mesh: CUBE, margin: 0. });
        assert_eq!(choose(Bounds::Auto, property), Culling::Property);
        assert_eq!(choose(Bounds::Auto, BoundsFacts::default()), Culling::Engine);
        assert_eq!(choose(Bounds::Radius(2.), property).aabb(Some(CUBE)), Some(CUBE.grow(2.)));
    }

    #[test]
    fn a_rectangle_that_is_never_refreshed_holds_everything_unless_it_is_fixed() {
        let facts = BoundsFacts { keeps_first_rect: true, ..MESH };
        for (bounds, aabb) in [
            (Bounds::Auto, EVERYWHERE),
            (Bounds::Radius(1.), EVERYWHERE),
            (Bounds::Fixed(CUBE), CUBE),
        ] {
            assert_eq!(Culling::choose(bounds, facts), Ok(Culling::Known(aabb)));
        }
    }

    #[test]
    fn aabbs_that_are_inside_out_or_not_finite_are_refused() {
        for bounds in [Bounds::Radius(-1.), Bounds::Radius(f32::NAN), Bounds::Mesh(Aabb::EMPTY)] {
            assert!(matches!(Culling::choose(bounds, MESH), Err(Error::InvalidBounds(_))));
        }
    }
}
