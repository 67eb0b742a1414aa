use std::path::{Path, PathBuf};

pub(crate) use mmbuf_launcher::Project;

pub(crate) fn here(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
