//! Derive the exact buffer of a Godot `MultiMesh` from a game struct, and upload it fast.
//!
//! Godot draws all instances of a MultiMesh from one buffer of floats. Each instance has a *record*
//! there: its transform, and then perhaps a color and custom data, of four *lanes* each. The derive
//! says which fields of your struct go where, and generates the record's type.
//!
//! ```
//! use mmbuf::MultiMeshInstance;
//!
//! #[derive(MultiMeshInstance)]
//! struct Boid {
//!     #[transform3d(position)] position: [f32; 3],
//!     #[transform3d(direction)] velocity: [f32; 3],
//!     #[color] tint: [u8; 4],
//!     #[custom(x)] health: f32,
//!     hunger: f32, // no attribute: game state, not packed
//! }
//!
//! const _: () = assert!(Boid::STRIDE == 20);
//!
//! # let boids = [Boid { position: [1.0; 3], velocity: [0.0; 3], tint: [255; 4], health: 1.0, hunger: 0.0 }];
//! let packed: Vec<BoidPacked> = mmbuf::pack(&boids);
//! let buffer: &[f32] = mmbuf::as_floats(&packed);
//! # assert_eq!(buffer[..4], [1.0, 0.0, 0.0, 1.0]);
//! ```
//!
//! | To | See |
//! |---|---|
//! | describe an instance | the [derive](derive@MultiMeshInstance), and [`convert`] for your own field types |
//! | upload to Godot 4 | `godot::Uploader` each frame, or `godot::upload` once |
//! | draw an army, of which the camera sees a part | `godot::Crowd` |
//! | draw a large world in Godot 4 | `godot::Chunks` |
//! | upload to Godot 3 | `gdnative::upload` |
//! | fill a buffer yourself | [`pack()`], [`pack_into`], [`pack_with_bounds`], [`pack_iter`] |
//! | read custom data and extras in a shader | [`shader`] |
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `glam-034` (default), `glam-033`, `glam-032` | that version's types as fields |
//! | `nalgebra` | nalgebra's types as fields |
//! | `godot` | the `godot` module, and Godot 4's math types as fields |
//! | `gdnative` | the `gdnative` module, and Godot 3's math types as fields |
//! | `rayon` | `par_pack`, `par_pack_into`, `par_pack_with_bounds` and `Uploader::par_upload` |

#![cfg_attr(docsrs, feature(doc_cfg))]
#![cfg_attr(
    not(feature = "godot"),
    allow(dead_code, unreachable_pub, unused_imports, reason = "Godot 4 uses all of the core")
)]

#[macro_use]
pub mod convert;
#[doc(hidden)]
#[path = "support/mod.rs"]
pub mod __private;
mod description;
mod error;
#[cfg(feature = "gdnative")]
pub mod gdnative;
#[cfg(feature = "godot")]
pub mod godot;
mod instance;
mod kernel;
mod layout;
mod order;
mod pack;
#[cfg(any(feature = "godot", feature = "gdnative", test))]
mod plan;
mod ray;
pub mod shader;
#[cfg(any(feature = "godot", test))]
mod spatial;

pub use error::Error;
pub use instance::{MultiMeshInstance, Record};
pub use layout::{Aabb, Format, Layout, Rows2d, Rows3d, TransformFormat};
/// Makes a struct a MultiMesh instance, and generates its record: `BulletPacked` for `Bullet`.
///
/// ```
/// #[derive(mmbuf::MultiMeshInstance)]
/// #[mmbuf(flip_y)]
/// struct Bullet {
///     #[transform2d(position)] position: [f32; 2],
///     #[transform2d(rotation)] angle: f32,
///     #[color(rgb)] tint: [u8; 3],
///     #[custom(x, cast)] frame: u32,
/// }
///
/// let bullet = Bullet { position: [1.0, 2.0], angle: 0.0, tint: [255, 0, 0], frame: 7 };
/// let packed: Vec<BulletPacked> = mmbuf::pack(&[bullet]);
/// assert_eq!(packed[0].custom, [7.0, 0.0, 0.0, 0.0]);
/// ```
///
pub use mmbuf_derive::MultiMeshInstance;
pub use order::Order;
#[cfg(feature = "rayon")]
pub use pack::parallel::{par_pack, par_pack_into, par_pack_with_bounds};
pub use pack::{
    as_floats, from_floats, pack, pack_into, pack_iter, pack_iter_into, pack_iter_with_bounds,
    pack_with_bounds,
};
pub use ray::raycast;
#[cfg(feature = "godot")]
pub use spatial::arena::Handle;
