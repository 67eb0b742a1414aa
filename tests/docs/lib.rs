//! Compiles and runs the Rust in the README and in the pages under `docs`, and checks their text.

#![cfg(any(doctest, test))]

macro_rules! pages {
    ($($name:ident: $path:literal),*) => {
        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../../", $path))]
            pub struct $name;
        )*

        #[cfg(test)]
        const PAGES: &[&str] = &[$($path),*];
    };
}

pages!(
    Readme: "README.md",
    Changelog: "CHANGELOG.md",
    Architecture: "docs/architecture.md",
    Attributes: "docs/attributes.md",
    Crowds: "docs/crowds.md",
    Ecs: "docs/ecs.md",
    Editor: "docs/editor.md",
    FirstSteps: "docs/first-steps.md",
    Guarantees: "docs/guarantees.md",
    Instances: "docs/instances.md",
    Interpolation: "docs/interpolation.md",
    LargeWorlds: "docs/large-worlds.md",
    Layout: "docs/layout.md",
    Performance: "docs/performance.md",
    Shaders: "docs/shaders.md",
    Sprites: "docs/sprites.md",
    Symptoms: "docs/symptoms.md",
    Uploading: "docs/uploading.md",
    Benchmarks: "tests/benchmarks/README.md"
);

#[cfg(test)]
mod text;
