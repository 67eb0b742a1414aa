//! Wrappers around the engine's objects and state, for the rest of the `godot` module.

pub(super) mod aabb;
pub(super) mod affine;
pub(super) mod array;
pub(super) mod canvas_views;
pub(super) mod frames;
mod lens;
pub(super) mod lent;
mod lights;
pub(super) mod look;
pub(super) mod node;
pub(super) mod owners;
pub(super) mod parameters;
pub(super) mod renderer;
pub(super) mod screens;
pub(super) mod tree;
pub(super) mod views;
