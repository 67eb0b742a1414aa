//! Each use of mmbuf here is an error. The harness counts them by their messages.

use godot::classes::{MultiMesh, MultiMeshInstance3D};
use godot::prelude::*;
use mmbuf::MultiMeshInstance;
use mmbuf::convert::ToCustom;
use mmbuf::godot::{Batch, Chunks, Uploader, read, upload};

#[derive(MultiMeshInstance)]
struct Bytes(#[transform3d] Transform3D, #[color(u8)] Color);

#[derive(MultiMeshInstance)]
struct Marked(#[transform3d] Transform3D, #[extra] u32);

#[derive(MultiMeshInstance)]
struct Generic<T: ToCustom<1>>(#[transform3d] Transform3D, #[custom(x)] T);

struct Shared(std::sync::Arc<Marked>);

impl MultiMeshInstance for Shared {
    type Packed = MarkedPacked;
    const LAYOUT: mmbuf::Layout = Marked::LAYOUT;

    fn pack(&self) -> MarkedPacked {
        self.0.pack()
    }
}

#[unsafe(no_mangle)]
fn refused(mut multimesh: Gd<MultiMesh>, node: Gd<MultiMeshInstance3D>) {
    upload::<Bytes>(&mut multimesh, &[]).unwrap();
    read::<Bytes>(&multimesh).unwrap();
    Uploader::<Bytes>::new(multimesh.clone());

    upload::<Marked>(&mut multimesh, &[]).unwrap();
    upload::<MarkedPacked>(&mut multimesh, &[]).unwrap();
    upload::<Shared>(&mut multimesh, &[]).unwrap();
    Chunks::<Marked>::new(node);

    let mut batch = Batch::<Marked>::new();
    batch.reverse();
    batch[1..].sort_by(|_, _| std::cmp::Ordering::Less);

    Uploader::<Shared>::new(multimesh.clone());
    Uploader::<Marked>::new(multimesh.clone()).upload_iter(Vec::<MarkedPacked>::new()).unwrap();

    Uploader::<GenericPacked>::new(multimesh).upload_interpolated(&[], &[]).unwrap();
}
