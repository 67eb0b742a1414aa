//! The shader's side of a layout.
//!
//! [`include()`] and [`glsl`] return source text, to join to a shader at run time or to write to a
//! file in the Godot project. Every name in it starts with the struct's or with `mmbuf_`, so a
//! field may be called anything.

mod custom;
mod extras;
mod file;
mod glsl;
mod include;
mod names;

pub(crate) use extras::{EXTRAS_START, LEAST_EXTRAS_WIDTH, extras_uniform, is_shared_uniform};
#[cfg(feature = "godot")]
pub use file::update_include;
pub use file::write_include;
pub use glsl::glsl;
pub use include::include;
