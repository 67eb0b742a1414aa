//! Gives one error, with the fix, for a type of the main thread where `Send` or `Sync` is needed.
//! The compiler's own would be an error for each private field that is neither.

use super::{Chunks, Crowd, Uploader};

/// Nothing implements this trait, and no other crate can name it. Its name is the fix, since the
/// compiler shows the message only for a type inside another.
#[diagnostic::on_unimplemented(
    message = "`{Self}` belongs to Godot's main thread, so it is neither `Send` nor `Sync`",
    note = "in Bevy, keep it in a non-send resource, which systems take as `NonSendMut`",
    note = "to pack on another thread, send a `mmbuf::godot::Batch` there"
)]
pub trait UseANonSendResource {}

macro_rules! not_send {
    ($($type:ident),*) => {$(
        #[doc(hidden)]
        // SAFETY: no type meets the bound, so this impl never applies.
        unsafe impl<T> Send for $type<T> where Self: UseANonSendResource {}
        #[doc(hidden)]
        // SAFETY: no type meets the bound, so this impl never applies.
        unsafe impl<T> Sync for $type<T> where Self: UseANonSendResource {}
    )*};
}

not_send!(Chunks, Crowd, Uploader);
