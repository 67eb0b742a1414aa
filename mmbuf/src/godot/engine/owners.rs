//! Which uploader owns each MultiMesh. Only the main thread uses this table.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use godot::builtin::Rid;

use crate::plan::owners::Owners;

thread_local! {
    /// `ManuallyDrop`, so that an uploader in another thread local can still reach the table when
    /// the thread ends.
    static OWNERS: ManuallyDrop<RefCell<Owners<Rid>>> = ManuallyDrop::default();
}

pub(crate) fn with_owners<R>(action: impl FnOnce(&mut Owners<Rid>) -> R) -> R {
    OWNERS.with(|owners| action(&mut owners.borrow_mut()))
}
