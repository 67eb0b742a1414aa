//! Which uploader wrote to each MultiMesh last. Only that one may write to it unasked.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use godot::builtin::Rid;
use godot::obj::InstanceId;

thread_local! {
    static OWNERS: RefCell<HashMap<Rid, Owner>> = RefCell::default();
}

#[derive(Clone, Copy)]
pub(super) struct Owner {
    pub(super) writer: WriterId,
    /// The node whose own copy the MultiMesh is.
    pub(super) node: Option<InstanceId>,
    /// Whether the server has a box of the writer's, which would not suit other contents.
    pub(super) set_a_box: bool,
    /// Whether the user has been told that writers take turns here.
    pub(super) warned: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct WriterId(u64);

impl WriterId {
    pub(super) fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

pub(super) fn get(rid: Rid) -> Option<Owner> {
    OWNERS.try_with(|owners| owners.borrow().get(&rid).copied()).ok()?
}

pub(super) fn set(rid: Rid, owner: Owner) {
    OWNERS.with_borrow_mut(|owners| owners.insert(rid, owner));
}

pub(super) fn remove(rid: Rid) {
    OWNERS.with_borrow_mut(|owners| {
        // Hot reloading runs no destructor of a thread local.
        if owners.remove(&rid).is_some() && owners.is_empty() {
            owners.shrink_to_fit();
        }
    });
}
