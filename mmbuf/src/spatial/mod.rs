//! Instances by place: rays, chunks, and what has changed. Nothing here calls an engine.

pub(crate) mod ray;

#[cfg(any(feature = "godot", test))]
pub(crate) mod chunk;
#[cfg(any(feature = "godot", test))]
pub(crate) mod dense;
#[cfg(any(feature = "godot", test))]
pub(crate) mod partition;
#[cfg(any(feature = "godot", test))]
pub(crate) mod store;
#[cfg(test)]
mod tests;
#[cfg(any(feature = "godot", test))]
mod tree;
