//! Runs every watcher just before each frame is drawn, through one connection to `frame_pre_draw`.

use std::cell::{RefCell, RefMut};
use std::mem::{self, ManuallyDrop};
use std::sync::{Arc, Weak};

use godot::builtin::{Callable, varray};
use godot::classes::{GDExtensionManager, MultiMesh, Object, Os, RenderingServer};
use godot::init::{is_editor_hint, is_main_thread};
use godot::obj::{Gd, InstanceId, NewAlloc, Singleton};
use slotmap::{DefaultKey, SlotMap};

use super::lent::free_parked;
use super::renderer::{check_main_thread, engine_is_running};
use super::tree::{forget_motion_vectors, scene_tree};
use super::views::Views;
use crate::error::Error;

pub(crate) trait Watcher {
    /// Returns a MultiMesh whose `changed` signal is due. The signal's handlers may drop or call
    /// the watcher, so the caller emits the signal once the watcher is no longer borrowed.
    fn before_draw(&mut self, views: &mut Views) -> Option<Gd<MultiMesh>>;

    /// Ends the work of a watcher whose handle is gone. Returns false to be called again at the
    /// end of the frame.
    fn release(&mut self, _has_waited: bool) -> bool {
        true
    }
}

/// The reference count is atomic because a node, and with it a handle, may be freed on any thread.
/// Once a watcher is registered, only the main thread borrows it or drops its last reference.
type SharedWatcher = Arc<RefCell<dyn Watcher>>;

#[derive(Default)]
struct Frames {
    watchers: SlotMap<DefaultKey, SharedWatcher>,
    /// The watchers to call in one frame. They are listed first, since a call may add or drop
    /// watchers.
    due: Vec<Weak<RefCell<dyn Watcher>>>,
    /// The connection to `frame_pre_draw` ends when this object is freed.
    link: Option<InstanceId>,
    views: Option<Views>,
}

thread_local! {
    /// `ManuallyDrop`, because the engine is gone by the time that the main thread ends.
    static FRAMES: ManuallyDrop<RefCell<Frames>> = ManuallyDrop::default();
}

fn with_frames<R>(action: impl FnOnce(&mut Frames) -> R) -> R {
    FRAMES.with(|frames| action(&mut frames.borrow_mut()))
}

/// A handle to a watcher. The watcher is called before each frame, from the first time that `enter`
/// succeeds.
pub(crate) struct Watched<T> {
    state: Arc<RefCell<T>>,
    key: Option<DefaultKey>,
}

impl<T: Watcher + 'static> Watched<T> {
    pub(crate) fn new(state: T) -> Self {
        Self { state: Arc::new(RefCell::new(state)), key: None }
    }

    /// Borrows the watcher for work that calls the engine, and registers it if it is new. Fails off
    /// the main thread.
    pub(crate) fn enter(&mut self) -> Result<RefMut<'_, T>, Error> {
        check_main_thread()?;
        // In the editor, reloading any extension ends the connection.
        if self.key.is_none() || is_editor_hint() {
            connect();
        }
        if self.key.is_none() {
            let key = with_frames(|frames| frames.watchers.insert(self.state.clone()));
            self.key = Some(key);
        }
        Ok(self.state.borrow_mut())
    }
}

impl<T> Watched<T> {
    /// Borrows the watcher. Until it is registered, any thread may do so, and the work must not
    /// call the engine. From then on, this panics off the main thread.
    #[track_caller]
    pub(crate) fn state(&self) -> RefMut<'_, T> {
        self.try_state().unwrap_or_else(|| panic!("{}", Error::NotMainThread))
    }

    /// Like `state`, but returns `None` where that panics.
    pub(crate) fn try_state(&self) -> Option<RefMut<'_, T>> {
        (self.key.is_none() || is_main_thread()).then(|| self.state.borrow_mut())
    }
}

impl<T> Drop for Watched<T> {
    fn drop(&mut self) {
        if !engine_is_running() {
            // The watcher is leaked, since dropping it would call the engine.
            mem::forget(self.state.clone());
        } else if let Some(key) = self.key.filter(|_| is_main_thread()) {
            unwatch(key);
            collect_from_other_threads();
        }
    }
}

fn unwatch(key: DefaultKey) {
    let removed = with_frames(|frames| frames.watchers.remove(key));
    if let Some(watcher) = removed {
        release(watcher, false);
    }
    if with_frames(|frames| !frames.watchers.is_empty()) {
        return;
    }
    // The last watcher is gone, so the connection and the memory go too.
    let link = with_frames(mem::take).link;
    if let Some(link) = link
        && let Ok(link) = Gd::<Object>::try_from_instance_id(link)
    {
        link.free();
    }
}

fn release(watcher: SharedWatcher, has_waited: bool) {
    // A watcher is busy if a signal handler has dropped it from inside its own work.
    let is_done = watcher.try_borrow_mut().is_ok_and(|mut state| state.release(has_waited));
    if !is_done {
        // The reference leaks if the engine stops first, since dropping would call the engine.
        let mut waiting = ManuallyDrop::new(Some(watcher));
        let resume = move |_: &[&_]| {
            if !engine_is_running() {
                return;
            }
            if let Some(watcher) = waiting.take() {
                release(watcher, true);
            }
        };
        Callable::from_fn("mmbuf", resume).call_deferred(&[]);
    }
}

/// Frees the arrays and the watchers that other threads have dropped.
fn collect_from_other_threads() {
    free_parked();
    let find_orphan = |frames: &mut Frames| {
        let mut watchers = frames.watchers.iter();
        watchers.find(|(_, watcher)| Arc::strong_count(watcher) == 1).map(|(key, _)| key)
    };
    while let Some(key) = with_frames(find_orphan) {
        unwatch(key);
    }
}

/// Connects to `frame_pre_draw`, unless the connection exists.
fn connect() {
    if with_frames(|frames| frames.link.is_some_and(InstanceId::lookup_validity)) {
        return;
    }
    forget_motion_vectors();
    let link = Object::new_alloc();
    with_frames(|frames| frames.link = Some(link.instance_id()));
    // The call goes by name, because the binding's own `connect` warns at each hot reload.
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
    forget_motion_vectors();
    collect_from_other_threads();
    let mut due = with_frames(|frames| {
        frames.due.extend(frames.watchers.values().map(Arc::downgrade));
        mem::take(&mut frames.due)
    });
    let mut views = with_frames(|frames| frames.views.take()).unwrap_or_default();
    let link = with_frames(|frames| frames.link);
    views.begin_frame(link);
    for watcher in due.drain(..).filter_map(|watcher| watcher.upgrade()) {
        // A watcher is busy if the frame was forced from inside its upload.
        let changed =
            watcher.try_borrow_mut().ok().and_then(|mut state| state.before_draw(&mut views));
        if let Some(mut multimesh) = changed {
            multimesh.emit_changed();
        }
    }
    with_frames(|frames| {
        if !frames.watchers.is_empty() {
            frames.due = due;
            frames.views = Some(views);
        }
    });
}

/// Makes the engine draw another frame in low-processor mode. In that mode it draws only after a
/// server call from outside `frame_pre_draw`.
pub(crate) fn request_frame() {
    if Os::singleton().is_in_low_processor_usage_mode() {
        let change_nothing = |_: &[&_]| {
            let mut server = RenderingServer::singleton();
            let unused = server.multimesh_create();
            server.multimesh_set_physics_interpolated(unused, false);
            server.free_rid(unused);
        };
        Callable::from_fn("mmbuf", change_nothing).call_deferred(&[]);
    }
}
