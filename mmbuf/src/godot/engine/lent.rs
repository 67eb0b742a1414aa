//! An engine array that any thread may fill.
//!
//! This is sound because:
//!
//! - The main thread makes the array unique, by borrowing its floats mutably, and then moves it
//!   into a `Lent`. Nothing else can reach the array, so nothing shares, resizes or frees its
//!   floats.
//! - Other threads touch only those floats, by `&self` and `&mut self` as with a `Box`. The array
//!   itself is a pointer that may move between threads, and is used only on the thread that lent
//!   it.
//! - An array that is dropped on another thread is parked for the main thread to free. After the
//!   engine has shut down, an array is never freed. The engine does not take back what it
//!   allocated, so the floats stay valid.

use std::mem::{self, ManuallyDrop};
use std::ptr::NonNull;
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};

use super::array::Array;
use super::renderer::engine_is_running;
use crate::plan::storage::Storage;

static PARKED: Mutex<Vec<Lent>> = Mutex::new(Vec::new());

pub(crate) struct Lent {
    /// `None` once it has been taken back.
    array: Option<ManuallyDrop<Array>>,
    floats: NonNull<[f32]>,
    lender: ThreadId,
}

// SAFETY: see the module's argument. The array is used only where `can_use_array` holds.
unsafe impl Send for Lent {}
// SAFETY: `&self` gives only `&[f32]`.
unsafe impl Sync for Lent {}

impl Lent {
    pub(crate) fn new(mut array: Array) -> Self {
        let floats = NonNull::from(array.as_mut_slice());
        Self { array: Some(ManuallyDrop::new(array)), floats, lender: thread::current().id() }
    }

    pub(crate) fn as_slice(&self) -> &[f32] {
        // SAFETY: the floats are initialised, live as long as `self`, and are ours alone.
        unsafe { self.floats.as_ref() }
    }

    pub(crate) fn as_mut_slice(&mut self) -> &mut [f32] {
        // SAFETY: as in `as_slice`, and `self` is borrowed mutably.
        unsafe { self.floats.as_mut() }
    }

    /// Takes the array back. Returns `None` off the thread that lent it, or after the engine has
    /// shut down.
    pub(crate) fn take_back(&mut self) -> Option<Array> {
        if !self.can_use_array() {
            return None;
        }
        let array = self.array.take()?;
        self.floats = NonNull::from(&mut []);
        Some(ManuallyDrop::into_inner(array))
    }

    fn can_use_array(&self) -> bool {
        self.lender == thread::current().id() && engine_is_running()
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        if let Some(array) = self.take_back() {
            drop(array);
        } else if self.array.is_some() && engine_is_running() {
            let parked = Self { array: self.array.take(), ..*self };
            PARKED.lock().unwrap_or_else(PoisonError::into_inner).push(parked);
        }
    }
}

/// Frees the arrays that were dropped on other threads.
pub(crate) fn free_parked() {
    // The lock is released first, since an array from another thread parks itself again.
    let parked = mem::take(&mut *PARKED.lock().unwrap_or_else(PoisonError::into_inner));
    drop(parked);
}
