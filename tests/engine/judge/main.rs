//! mmbuf against the real engines. `cargo test -p mmbuf-engine-tests` runs it.

mod extensions;
mod first_steps;
mod layouts;
mod project;
mod shaders;
