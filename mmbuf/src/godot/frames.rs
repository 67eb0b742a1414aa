//! Work that is done just before each frame is drawn, through one connection for all of it.

use std::cell::RefCell;
use std::mem;
use std::rc::{Rc, Weak};

use godot::builtin::{Callable, varray};
use godot::classes::{GDExtensionManager, Object, RenderingServer};
use godot::obj::{Gd, InstanceId, NewAlloc, Singleton};
use slotmap::{DefaultKey, SlotMap};

use super::lent::free_parked;
use super::renderer::{engine_is_running, scene_tree};

pub(super) trait BeforeDraw {
    fn before_draw(&mut self);
}

#[derive(Default)]
struct Frames {
    watchers: SlotMap<DefaultKey, Weak<RefCell<dyn BeforeDraw>>>,
    /// The watchers of one frame, which may add and drop others.
    due: Vec<Weak<RefCell<dyn BeforeDraw>>>,
    /// The object that the connection lives as long as.
    link: Option<InstanceId>,
}

thread_local! {
    static FRAMES: RefCell<Frames> = RefCell::default();
}

/// State that is called before each frame, for as long as this handle lives.
pub(super) struct Watched<T> {
    pub(super) state: Rc<RefCell<T>>,
    key: DefaultKey,
}

impl<T: BeforeDraw + 'static> Watched<T> {
    pub(super) fn new(state: T) -> Self {
        let state = Rc::new(RefCell::new(state));
        let watcher = Rc::downgrade(&state);
        let key = FRAMES.with_borrow_mut(|frames| frames.watchers.insert(watcher));
        connect();
        Self { state, key }
    }
}

impl<T> Drop for Watched<T> {
    fn drop(&mut self) {
        if !engine_is_running() {
            return mem::forget(self.state.clone());
        }
        free_parked();
        let link = FRAMES.with_borrow_mut(|frames| {
            frames.watchers.remove(self.key);
            frames.watchers.is_empty().then(|| mem::take(frames).link)
        });
        if let Some(Ok(link)) = link.flatten().map(Gd::<Object>::try_from_instance_id) {
            link.free();
        }
    }
}

/// Connects to `frame_pre_draw`, unless that is done.
pub(super) fn connect() {
    if FRAMES.with_borrow(|frames| frames.link.is_some_and(InstanceId::lookup_validity)) {
        return;
    }
    let link = Object::new_alloc();
    FRAMES.with_borrow_mut(|frames| frames.link = Some(link.instance_id()));
    // By name, because the binding's own `connect` warns at each hot reload.
    let callable = Callable::from_linked_fn("mmbuf", &link, |_| before_draw());
    RenderingServer::singleton().callv("connect", &varray!["frame_pre_draw", &callable]);

    // A watcher in a static is never dropped, and the connection must not outlive this library.
    let free = link.callable("free");
    GDExtensionManager::singleton().connect("extension_unloading", &free.unbind(1));
    if let Some(mut root) = scene_tree().and_then(|tree| tree.get_root()) {
        root.connect("tree_exiting", &free);
    }
}

fn before_draw() {
    free_parked();
    let mut due = FRAMES.with_borrow_mut(|frames| {
        frames.due.extend(frames.watchers.values().cloned());
        mem::take(&mut frames.due)
    });
    for watcher in due.drain(..).filter_map(|watcher| watcher.upgrade()) {
        // It is busy if the frame was forced from inside its upload.
        if let Ok(mut watcher) = watcher.try_borrow_mut() {
            watcher.before_draw();
        }
    }
    FRAMES.with_borrow_mut(|frames| frames.due = due);
}
