//! Each use of mmbuf here is one error. The harness counts them by their message.

use godot::builtin::Transform3D;
use mmbuf::godot::{Chunks, Crowd, Uploader};

fn resource<T: Send + Sync>() {}

struct Drawing(Uploader<Transform3D>);

fn insert() {
    resource::<Drawing>();
    resource::<Crowd<Transform3D>>();
    resource::<Chunks<Transform3D>>();
}
