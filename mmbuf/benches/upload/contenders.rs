//! The ways of getting game structs into the engine, each with a MultiMesh of its own.

use godot::classes::{BoxMesh, MultiMesh};
use godot::prelude::*;
use mmbuf::godot::{Bounds, Uploader};
use mmbuf::{Rows2d, Rows3d, TransformFormat};

use crate::cases::rival::{self, Case, MESH};

type Upload<T> = Box<dyn FnMut(&[T])>;

pub(crate) struct Contender<T> {
    pub(crate) name: &'static str,
    pub(crate) multimesh: Gd<MultiMesh>,
    pub(crate) upload: Upload<T>,
    /// Whether its count varies by a tenth either way.
    pub(crate) wavers: bool,
    /// Whether it runs under physics interpolation, where the engine blends and uploads later.
    pub(crate) interpolated: bool,
}

/// The first is the rival that the others are compared with.
pub(crate) fn all<T: Case + 'static>(items: &[T]) -> Vec<Contender<T>> {
    let contender = |name: &'static str, make: &dyn Fn(Gd<MultiMesh>) -> Upload<T>| {
        let mut multimesh = MultiMesh::new_gd();
        multimesh.set_mesh(&BoxMesh::new_gd());
        mmbuf::godot::upload(&mut multimesh, items).unwrap();
        let (wavers, interpolated) = (name.contains("wavering"), name.contains("interpolat"));
        Contender { name, upload: make(multimesh.clone()), multimesh, wavers, interpolated }
    };
    let ours = |name: &'static str,
                upload: fn(&mut Uploader<T>, &[T]) -> Result<(), mmbuf::Error>| {
        contender(name, &|multimesh| {
            let mut uploader = Uploader::new(multimesh);
            Box::new(move |items| upload(&mut uploader, items).unwrap())
        })
    };
    let ready = || PackedFloat32Array::from(mmbuf::as_floats(&mmbuf::pack(items)));
    vec![
        contender("reused array", &|mut multimesh| {
            let mut array = ready();
            Box::new(move |items| {
                rival::pack_into(items, array.as_mut_slice());
                multimesh.set_buffer(&array);
            })
        }),
        // The engine's own bounds are quickest when they can predict every branch.
        contender("reused array, all alike", &|mut multimesh| {
            let alike: Vec<T> =
                items.iter().map(|_| T::random(&mut fastrand::Rng::with_seed(0))).collect();
            let mut array = ready();
            Box::new(move |_| {
                rival::pack_into(&alike, array.as_mut_slice());
                multimesh.set_buffer(&array);
            })
        }),
        contender("reused array and bounds", &|mut multimesh| {
            let mut array = ready();
            Box::new(move |items| {
                multimesh.set_custom_aabb(
                    rival::pack_with_bounds(items, array.as_mut_slice(), MESH).into(),
                );
                multimesh.set_buffer(&array);
            })
        }),
        contender("fresh Vec", &|mut multimesh| {
            Box::new(move |items| {
                let records: Vec<T::Packed> = items.iter().map(T::by_hand).collect();
                multimesh.set_buffer(&PackedFloat32Array::from(mmbuf::as_floats(&records)));
            })
        }),
        contender("set_instance loop", &|mut multimesh| {
            Box::new(move |items| set_each(&mut multimesh, items))
        }),
        contender("limit: copy and set_buffer", &|mut multimesh| {
            let (source, mut array) = (ready(), ready());
            multimesh.set_custom_aabb(MESH.into());
            Box::new(move |_| {
                array.as_mut_slice().copy_from_slice(source.as_slice());
                multimesh.set_buffer(&array);
            })
        }),
        ours("upload", Uploader::upload),
        ours("upload, wavering", Uploader::upload),
        ours("par_upload", Uploader::par_upload),
        ours("upload_iter, filtered", |uploader, items| {
            uploader.upload_iter(items.iter().filter(|_| std::hint::black_box(true)))
        }),
        contender("upload on a RID", &|multimesh| {
            let mut uploader = Uploader::from_rid(multimesh.get_rid(), Bounds::Mesh(MESH));
            Box::new(move |items| uploader.upload(items).unwrap())
        }),
        contender("one-shot upload", &|mut multimesh| {
            Box::new(move |items| mmbuf::godot::upload(&mut multimesh, items).unwrap())
        }),
        ours("upload_interpolated", |uploader, items| uploader.upload_interpolated(items, items)),
    ]
}

fn set_each<T: Case>(multimesh: &mut Gd<MultiMesh>, items: &[T]) {
    for (index, item) in (0_i32..).zip(items) {
        let record = [item.by_hand()];
        let floats = mmbuf::as_floats(&record);
        let color = |at: usize| {
            Color::from_rgba(floats[at], floats[at + 1], floats[at + 2], floats[at + 3])
        };
        match T::LAYOUT.transform {
            TransformFormat::Transform2d => multimesh.set_instance_transform_2d(
                index,
                bytemuck::cast_slice::<f32, Rows2d>(&floats[..8])[0].into(),
            ),
            TransformFormat::Transform3d => multimesh.set_instance_transform(
                index,
                bytemuck::cast_slice::<f32, Rows3d>(&floats[..12])[0].into(),
            ),
        }
        if let Some(offset) = T::COLOR_OFFSET {
            multimesh.set_instance_color(index, color(offset));
        }
        if let Some(offset) = T::CUSTOM_OFFSET {
            multimesh.set_instance_custom_data(index, color(offset));
        }
    }
}
