//! The box that the engine culls a MultiMesh by.

use godot::builtin::{Aabb as EngineAabb, Vector3};
use godot::classes::{ArrayMesh, Mesh, PrimitiveMesh, RenderingServer};
use godot::obj::{Gd, Singleton};

use super::target::Target;
use crate::error::Error;
use crate::kernel::BoundsBuilder;
use crate::layout::{Aabb, TransformFormat};

/// How an [`Uploader`](super::Uploader) finds the box that the engine culls its instances by.
///
/// In 2D, a bare RID cannot refresh its canvas item's rectangle, so there all but `Fixed` mean
/// never culled.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Bounds {
    /// Tight around the mesh's box, which is read at each upload.
    ///
    /// A `custom_aabb` property that is set wins. With no mesh to read, as on a bare RID, the engine
    /// computes the bounds, which is much slower.
    #[default]
    Auto,
    /// Tight around this box in place of the mesh's, for a shader that moves vertices.
    Mesh(Aabb),
    /// This far around each instance's origin, whatever its scale, as for billboards.
    Radius(f32),
    /// This box for the whole MultiMesh, with nothing computed.
    Fixed(Aabb),
}

/// Beyond this, an `f32` cannot place a pixel anyway.
const EVERYWHERE: Aabb = Aabb { min: [-1e9; 3], max: [1e9; 3] };

/// [`Bounds`], resolved for one upload.
pub(super) enum Plan {
    /// Cover `mesh` under every instance, and add `margin` all round.
    Cover { mesh: Aabb, margin: f32 },
    /// A box of ours that is known already.
    Ours(Aabb),
    /// The user's `custom_aabb`, where all zeroes leaves the bounds to the engine.
    Theirs(EngineAabb),
    /// Whatever the server has.
    Untouched,
}

impl Plan {
    pub(super) fn new(
        bounds: Bounds,
        target: &Target,
        transform: TransformFormat,
    ) -> Result<Self, Error> {
        let plan = match (bounds, target) {
            (Bounds::Fixed(aabb), _) => return Ok(Self::Ours(aabb.validate()?)),
            (Bounds::Mesh(mesh), _) => Self::Cover { mesh: mesh.validate()?, margin: 0. },
            (Bounds::Radius(radius), _) => {
                Aabb { min: [-radius; 3], max: [radius; 3] }.validate()?;
                Self::Cover { mesh: Aabb::default(), margin: radius }
            }
            (Bounds::Auto, Target::Rid(_)) => Self::Untouched,
            (Bounds::Auto, Target::Resource(multimesh)) => {
                match (multimesh.get_custom_aabb(), multimesh.get_mesh()) {
                    (property, Some(mesh)) if property == EngineAabb::default() => {
                        Self::Cover { mesh: box_of(mesh), margin: 0. }
                    }
                    (property, _) => Self::Theirs(property),
                }
            }
        };
        Ok(match (target, transform) {
            (Target::Rid(_), TransformFormat::Transform2d) => Self::Ours(EVERYWHERE),
            _ => plan,
        })
    }

    pub(super) fn coverage(&self) -> Result<BoundsBuilder, Error> {
        match self {
            Self::Cover { mesh, .. } => BoundsBuilder::checked(*mesh),
            _ => Ok(BoundsBuilder::new(None)),
        }
    }

    /// The box that we give the server, if it is one of ours.
    pub(super) fn ours(&self, coverage: &BoundsBuilder) -> Option<EngineAabb> {
        let aabb = match *self {
            Self::Cover { margin, .. } => {
                let Aabb { min, max } = coverage.build().unwrap_or_default();
                Aabb { min: min.map(|low| low - margin), max: max.map(|high| high + margin) }.into()
            }
            Self::Ours(aabb) => aabb.into(),
            Self::Theirs(_) | Self::Untouched => return None,
        };
        // All zeroes would mean no box at all.
        let speck = EngineAabb::new(Vector3::ZERO, Vector3::splat(1e-6));
        Some(if aabb == EngineAabb::default() { speck } else { aabb })
    }
}

/// The box that the renderer uses, which is the mesh's custom one if it has one.
fn box_of(mesh: Gd<Mesh>) -> Aabb {
    let server = RenderingServer::singleton();
    let own = mesh.get_aabb();
    let custom = if server.is_on_render_thread() {
        server.mesh_get_custom_aabb(mesh.get_rid())
    } else {
        // That getter would wait for the render thread, so ask the resource.
        match mesh.try_cast::<ArrayMesh>() {
            Ok(mesh) => mesh.get_custom_aabb(),
            Err(mesh) => mesh
                .try_cast::<PrimitiveMesh>()
                .map(|mesh| mesh.get_custom_aabb())
                .unwrap_or_default(),
        }
    };
    if custom == EngineAabb::default() { own } else { custom }.abs().into()
}
