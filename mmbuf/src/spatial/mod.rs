//! Organises instances by position: chunks, their levels of detail, and what has changed.
//! Nothing here calls an engine.

pub(crate) mod arena;
pub(crate) mod chunk;
pub(crate) mod detail;
pub(crate) mod partition;
pub(crate) mod policy;
mod queries;
pub(crate) mod store;
#[cfg(test)]
mod tests;
mod tree;
