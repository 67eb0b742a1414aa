//! Decides what to send to an engine: which instances, how far interpolated, in how many slots and
//! with which AABB. Nothing here calls an engine, so all of it is tested without one.

pub(crate) mod limit;
pub(crate) mod slots;
pub(crate) mod stride;

#[cfg(any(feature = "godot", test))]
pub(crate) mod atlas;
#[cfg(any(feature = "godot", test))]
pub(crate) mod bands;
#[cfg(any(feature = "godot", test))]
pub(crate) mod bounds;
#[cfg(any(feature = "godot", test))]
pub(crate) mod capacity;
#[cfg(any(feature = "godot", test))]
pub(crate) mod crowd_motion;
#[cfg(any(feature = "godot", test))]
pub(crate) mod interpolation;
#[cfg(any(feature = "godot", test))]
pub(crate) mod keys;
#[cfg(any(feature = "godot", test))]
pub(crate) mod motion;
#[cfg(any(feature = "godot", test))]
pub(crate) mod owners;
#[cfg(any(feature = "godot", test))]
pub(crate) mod packer;
#[cfg(any(feature = "godot", test))]
pub(crate) mod pick;
#[cfg(any(feature = "godot", test))]
mod pool;
#[cfg(any(feature = "godot", test))]
pub(crate) mod population;
#[cfg(any(feature = "godot", test))]
pub(crate) mod records;
#[cfg(any(feature = "godot", test))]
pub(crate) mod release;
#[cfg(any(feature = "godot", test))]
pub(crate) mod select;
#[cfg(any(feature = "godot", test))]
pub(crate) mod shading;
#[cfg(any(feature = "godot", test))]
mod slerp;
#[cfg(any(feature = "godot", test))]
pub(crate) mod storage;
#[cfg(any(feature = "godot", test))]
pub(crate) mod timeline;
#[cfg(any(feature = "godot", test))]
pub(crate) mod transfer;
#[cfg(any(feature = "godot", test))]
pub(crate) mod uniforms;
#[cfg(any(feature = "godot", test))]
pub(crate) mod view;
