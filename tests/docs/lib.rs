//! Compiles and runs the Rust in the README and in the pages under `docs`.

#![cfg(doctest)]

macro_rules! pages {
    ($($name:ident: $path:literal),*) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        pub struct $name;
    )*};
}

pages!(
    Readme: "README.md",
    Architecture: "docs/architecture.md",
    Attributes: "docs/attributes.md",
    Chunks: "docs/chunks.md",
    Crowd: "docs/crowd.md",
    Layout: "docs/layout.md",
    Performance: "docs/performance.md",
    Shaders: "docs/shaders.md",
    Uploading: "docs/uploading.md"
);
