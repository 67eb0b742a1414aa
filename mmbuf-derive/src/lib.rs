//! The derive of [mmbuf](../mmbuf/index.html). Depend on that crate rather than on this one.
//!
//! It works in stages: `attr` reads attributes into the `model`, `check` validates that, and
//! `expand` writes code and cannot fail. No stage stops at a mistake: it records the mistake and
//! drops what is at fault, so that later stages neither repeat it nor miss the next.

mod attr;
mod check;
mod expand;
mod mistakes;
mod model;
mod optimisation;
#[cfg(test)]
mod tests;
mod tokens;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

use mistakes::Mistakes;

/// These attributes say what is packed:
///
/// | Attribute | Arguments |
/// |---|---|
/// | `#[transform3d(..)]` | none for a whole transform, or one of `position`, `rotation`, `euler`, `yaw`, `direction`, `basis`, `up` and `scale` |
/// | `#[transform2d(..)]` | none for a whole transform, or one of `position`, `rotation`, `direction` and `scale` |
/// | `#[color(..)]` | the format `f32` (default) or `u8`; a run of the lanes `rgba`; `srgb_to_linear` |
/// | `#[custom(..)]` | the format `f32` (default) or `u8`; a run of the lanes `xyzw`; `cast`; `snap` or `wrap = PERIOD`, for interpolation; `name = accessor` |
/// | `#[extra(..)]` | `name = accessor`. The value reaches the shader in a texture, exact to the bit |
///
/// On a field, an attribute packs that field. On the struct or enum itself it ends in
/// `from = EXPRESSION`, where `self` is a reference to the instance, as in
/// `#[custom(x, name = health, from = self.hp / self.max_hp)]`. Either kind takes `with = path`, a
/// function that converts the value first. It takes a reference, or the value itself if that is `Copy`.
///
/// An instance needs a transform, and fields with no attribute are not packed.
///
/// | Option in `#[mmbuf(..)]` | Meaning |
/// |---|---|
/// | `pod` | The `#[repr(C)]` struct is its own record, so a `Vec` of it is the buffer |
/// | `godot = 4` | Refuse the `u8` formats, which only Godot 3 has |
/// | `flip_y` | Negate the local Y axis, since a `QuadMesh` is upside down in 2D |
/// | `packed = Name` | Name the record |
/// | `crate = path` | Where `mmbuf` is, when renamed or re-exported |
#[proc_macro_derive(
    MultiMeshInstance,
    attributes(mmbuf, transform3d, transform2d, color, custom, extra)
)]
pub fn derive_multi_mesh_instance(input: TokenStream) -> TokenStream {
    derive(&parse_macro_input!(input)).into()
}

fn derive(input: &DeriveInput) -> proc_macro2::TokenStream {
    let mut mistakes = Mistakes::default();
    let mut instance = attr::read(input, &mut mistakes);
    check::all(&mut instance, &mut mistakes);
    expand::instance(&instance, mistakes)
}
