//! Work that is done just before each frame is drawn, through one connection for all of it.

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
    /// Returns a MultiMesh whose `changed` signal is due. Its handlers may drop the watcher or call
    /// it, so the signal is emitted once the watcher is no longer borrowed.
    fn before_draw(&mut self, views: &mut Views) -> Option<Gd<MultiMesh>>;

    /// Ends the work of a watcher whose handle is gone. Returns false to be called again at the
    /// end of the frame.
    fn release(&mut self, _has_waited: bool) -> bool {
        true
    }
}

/// The count is atomic because a node, and with it a handle, may be freed on any thread. Only the
/// main thread borrows a watcher or drops the last reference to it.
type Shared = Arc<RefCell<dyn Watcher>>;

#[derive(Default)]
struct Frames {
    watchers: SlotMap<DefaultKey, Shared>,
    /// The watchers of one frame, which may add and drop others.
    due: Vec<Weak<RefCell<dyn Watcher>>>,
    /// The object that the connection lives as long as.
    link: Option<InstanceId>,
    views: Option<Views>,
}

thread_local! {
    /// It has no destructor, since the engine is gone when the main thread ends.
    static FRAMES: ManuallyDrop<RefCell<Frames>> = ManuallyDrop::default();
}

fn with_frames<R>(action: impl FnOnce(&mut Frames) -> R) -> R {
    FRAMES.with(|frames| action(&mut frames.borrow_mut()))
}

/// A handle to a watcher, which is called before each frame once the main thread has entered it.
pub(crate) struct Watched<T> {
    state: Arc<RefCell<T>>,
    key: Option<DefaultKey>,
}

impl<T: Watcher + 'static> Watched<T> {
    pub(crate) fn new(state: T) -> Self {
        Self { state: Arc::new(RefCell::new(state)), key: None }
    }

    /// The watcher, for work that calls the engine.
    pub(crate) fn enter(&mut self) -> Result<RefMut<'_, T>, Error> {
        check_main_thread()?;
        // In the editor, reloading any extension ends the connection.
        if self.key.is_none() || is_editor_hint() {
            connect();
        }
        let state = &self.state;
        self.key.get_or_insert_with(|| with_frames(|frames| frames.watchers.insert(state.clone())));
        Ok(state.borrow_mut())
    }
}

impl<T> Watched<T> {
    /// The watcher, for work that makes no engine call until the main thread has entered it.
    #[track_caller]
    pub(crate) fn state(&self) -> RefMut<'_, T> {
        self.try_state().unwrap_or_else(|| panic!("{}", Error::NotMainThread))
    }

    /// The same, or `None` on a thread that may not have the watcher.
    pub(crate) fn try_state(&self) -> Option<RefMut<'_, T>> {
        (self.key.is_none() || is_main_thread()).then(|| self.state.borrow_mut())
    }
}

impl<T> Drop for Watched<T> {
    fn drop(&mut self) {
        if !engine_is_running() {
            mem::forget(self.state.clone());
        } else if let Some(key) = self.key.filter(|_| is_main_thread()) {
            unwatch(key);
            collect_from_other_threads();
        }
    }
}

fn unwatch(key: DefaultKey) {
    if let Some(watcher) = with_frames(|frames| frames.watchers.remove(key)) {
        release(watcher, false);
    }
    let unused = with_frames(|frames| frames.watchers.is_empty().then(|| mem::take(frames)));
    if let Some(link) = unused.and_then(|frames| frames.link)
        && let Ok(link) = Gd::<Object>::try_from_instance_id(link)
    {
        link.free();
    }
}

fn release(watcher: Shared, has_waited: bool) {
    // A watcher is busy if a signal handler has dropped it from inside its own work.
    let is_done = watcher.try_borrow_mut().is_ok_and(|mut state| state.release(has_waited));
    if !is_done {
        // The reference leaks if the engine stops first, since dropping would call the engine.
        let mut waiting = ManuallyDrop::new(Some(watcher));
        let resume = move |_: &[&_]| {
            if let Some(watcher) = waiting.take_if(|_| engine_is_running()) {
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

/// Connects to `frame_pre_draw`, unless that is done.
fn connect() {
    if with_frames(|frames| frames.link.is_some_and(InstanceId::lookup_validity)) {
        return;
    }
    forget_motion_vectors();
    let link = Object::new_alloc();
    with_frames(|frames| frames.link = Some(link.instance_id()));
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
    forget_motion_vectors();
    collect_from_other_threads();
    let mut due = with_frames(|frames| {
        frames.due.extend(frames.watchers.values().map(Arc::downgrade));
        mem::take(&mut frames.due)
    });
    let (views, link) = with_frames(|frames| (frames.views.take(), frames.link));
    let mut views = views.unwrap_or_default();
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

/// Makes the engine draw another frame in low-processor mode, where it draws only after a server
/// call from outside `frame_pre_draw`.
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
