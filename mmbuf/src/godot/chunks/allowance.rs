//! Keeps the number of MultiMeshes in all `Chunks` well below the number that crashes the engine.

use std::cell::Cell;

use crate::error::Error;
use crate::godot::engine::renderer::Renderer;

thread_local! {
    static TAKEN: Cell<usize> = const { Cell::new(0) };
}

/// How many of the MultiMeshes one world has taken.
#[derive(Default)]
pub(super) struct Allowance(usize);

impl Allowance {
    pub(super) fn set(&mut self, own: usize) -> Result<(), Error> {
        // The server has room for 262,144, and Compatibility draws at most 65,536 objects.
        let limit = if Renderer::get().compatibility { 50_000 } else { 100_000 };
        let multimeshes = TAKEN.get() - self.0 + own;
        if multimeshes > limit {
            return Err(Error::TooManyChunks { multimeshes, limit });
        }
        TAKEN.set(multimeshes);
        self.0 = own;
        Ok(())
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        TAKEN.set(TAKEN.get() - self.0);
    }
}
