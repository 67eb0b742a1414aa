//! mmbuf against the real engines. `cargo test -p mmbuf-engine-tests` runs it.

mod extensions;
mod layouts;
mod project;
mod shaders;
