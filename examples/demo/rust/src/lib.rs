//! A swarm of 100,000 fish in 3D, and bullets that spawn and die in 2D.

mod bullets;
mod swarm;

use godot::prelude::*;

struct Demo;

// SAFETY: this is the library's only entry point, and the rest of it is safe code.
#[gdextension]
unsafe impl ExtensionLibrary for Demo {}
