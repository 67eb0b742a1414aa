//! What a field, or the expression of a `from`, may hold.
//!
//! Each attribute takes any type with the matching trait, or a reference to one. Implement them
//! for your own types, and name them as bounds on generic fields.
//!
//! | Attribute | Trait |
//! |---|---|
//! | `transform3d`, `transform2d` | [`ToTransform3d`], [`ToTransform2d`] |
//! | `position`, `direction`, `up`, `euler` | [`ToVector`] |
//! | `rotation` in 3D | [`ToQuaternion`] |
//! | `basis` | [`ToBasis`] |
//! | `yaw`, and `rotation` in 2D | [`ToAngle`] |
//! | `scale` | [`ToScale`] |
//! | `color` | [`ToColor`] |
//! | `custom` | [`ToCustom`], or [`CastToCustom`] with `cast` |
//! | `extra` | [`ToExtra`] |
//!
//! ```
//! use mmbuf::MultiMeshInstance;
//! use mmbuf::convert::ToVector;
//!
//! struct Hex { q: i16, r: i16 }
//!
//! impl ToVector<2> for Hex {
//!     fn to_vector(&self) -> [f32; 2] {
//!         let (q, r) = (f32::from(self.q), f32::from(self.r));
//!         [q + r / 2.0, r * 0.75]
//!     }
//! }
//!
//! #[derive(MultiMeshInstance)]
//! struct Marker<P: ToVector<2>>(#[transform2d(position)] P);
//!
//! assert_eq!(Marker(Hex { q: 1, r: 2 }).pack().transform.origin(), [2.0, 1.5]);
//! assert_eq!(Marker([3.0_f32, 4.0]).pack().transform.origin(), [3.0, 4.0]);
//! ```

// Every impl here is `do_not_recommend`: the notes on the traits say what converts, and the
// compiler's own list of dozens of types would bury them.

#[macro_use]
mod forward;

#[macro_use]
mod color;
pub(crate) mod custom;
mod extra;
#[cfg(feature = "gdnative")]
mod gdnative;
#[cfg(any(feature = "glam-032", feature = "glam-033", feature = "glam-034"))]
mod glam;
#[cfg(feature = "godot")]
mod godot;
#[cfg(feature = "nalgebra")]
mod nalgebra;
mod transform;
mod tuple;

pub use color::ToColor;
pub(crate) use color::to_byte;
pub use custom::{CastToCustom, Lane, ToCustom};
pub use extra::{ExtraValue, ToExtra};
pub use transform::{
    ToAngle, ToBasis, ToQuaternion, ToScale, ToTransform2d, ToTransform3d, ToVector,
};
