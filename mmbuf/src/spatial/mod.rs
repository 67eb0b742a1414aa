//! Organises instances by position: rays, chunks, their levels of detail, and what has changed.
//! Nothing here calls an engine.

pub(crate) mod ray;

#[cfg(any(feature = "godot", test))]
pub(crate) mod arena;
#[cfg(any(feature = "godot", test))]
pub(crate) mod chunk;
#[cfg(any(feature = "godot", test))]
pub(crate) mod detail;
#[cfg(any(feature = "godot", test))]
pub(crate) mod partition;
#[cfg(any(feature = "godot", test))]
pub(crate) mod policy;
#[cfg(any(feature = "godot", test))]
mod queries;
#[cfg(any(feature = "godot", test))]
pub(crate) mod store;
#[cfg(test)]
mod tests;
#[cfg(any(feature = "godot", test))]
mod tree;
