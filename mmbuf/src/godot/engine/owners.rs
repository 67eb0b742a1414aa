//! The owners of all MultiMeshes, which only the main thread asks for.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use godot::builtin::Rid;

use crate::plan::owners::Owners;

thread_local! {
    /// It has no destructor, so that an uploader in another thread local can still reach it.
    static OWNERS: ManuallyDrop<RefCell<Owners<Rid>>> = ManuallyDrop::default();
}

pub(crate) fn with_owners<R>(action: impl FnOnce(&mut Owners<Rid>) -> R) -> R {
    OWNERS.with(|owners| action(&mut owners.borrow_mut()))
}
