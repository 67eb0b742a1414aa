//! The engine's own things, as the rest of this module needs them.

pub(super) mod aabb;
pub(super) mod array;
pub(super) mod frames;
pub(super) mod lent;
pub(super) mod look;
pub(super) mod node;
pub(super) mod owners;
pub(super) mod renderer;
pub(super) mod tree;
