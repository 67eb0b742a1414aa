//! The ways of getting game structs into the engine, each with a MultiMesh of its own.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use godot::classes::{BoxMesh, MultiMesh, RenderingServer};
use godot::prelude::*;
use mmbuf::godot::{Batch, Bounds, Uploader};
use mmbuf::{Error, Order, Rows2d, Rows3d, TransformFormat};

use crate::cases::rival::{self, Case, MESH, Transform};

/// Returns how long its preparations took, which do not count.
type Upload<T> = Box<dyn FnMut(&[T]) -> Duration>;

pub(crate) struct Contender<T> {
    /// One that starts with "blend" runs under physics interpolation, and uploads in each tick.
    pub(crate) name: &'static str,
    pub(crate) rid: Rid,
    pub(crate) upload: Upload<T>,
    _multimesh: Gd<MultiMesh>,
}

fn timed<T>(mut upload: impl FnMut(&[T]) + 'static) -> Upload<T> {
    Box::new(move |items| {
        upload(items);
        Duration::ZERO
    })
}

fn ours<T: Case + 'static>(
    multimesh: Gd<MultiMesh>,
    mut upload: impl FnMut(&mut Uploader<T>, &[T]) -> Result<(), Error> + 'static,
) -> Upload<T> {
    let mut uploader = Uploader::new(multimesh);
    timed(move |items| upload(&mut uploader, items).unwrap())
}

pub(crate) fn all<T: Case + Copy + 'static>(
    items: &[T],
    chosen: &dyn Fn(&str) -> bool,
) -> Vec<Contender<T>> {
    let mut all = Vec::new();
    let mut add = |name: &'static str, make: &dyn Fn(Gd<MultiMesh>) -> Upload<T>| {
        if chosen(name) {
            let mut multimesh = MultiMesh::new_gd();
            multimesh.set_mesh(&BoxMesh::new_gd());
            mmbuf::godot::upload(&mut multimesh, items).unwrap();
            // A box of a one-shot upload would spare the engine its own bounds.
            multimesh.set_custom_aabb(Aabb::default());
            all.push(Contender {
                name,
                rid: multimesh.get_rid(),
                upload: make(multimesh.clone()),
                _multimesh: multimesh,
            });
        }
    };
    by_hand(items, &mut add);
    plain(items, &mut add);
    blended(items, &mut add);
    all
}

type Add<'a, T> = &'a mut dyn FnMut(&'static str, &dyn Fn(Gd<MultiMesh>) -> Upload<T>);

fn ready<T: Case>(items: &[T]) -> PackedFloat32Array {
    mmbuf::as_floats(&mmbuf::pack(items)).into()
}

fn by_hand<T: Case + 'static>(items: &[T], add: Add<'_, T>) {
    add("set_instance loop", &|mut multimesh| timed(move |items| set_each(&mut multimesh, items)));
    add("reused array", &|mut multimesh| {
        let mut array = ready(items);
        timed(move |items| {
            rival::pack_into(items, array.as_mut_slice());
            multimesh.set_buffer(&array);
        })
    });
    add("whole: bounds by hand", &|multimesh| {
        let (mut array, rid, mut server) =
            (ready(items), multimesh.get_rid(), RenderingServer::singleton());
        timed(move |items| {
            server.multimesh_set_custom_aabb(
                rid,
                rival::pack_with_bounds(items, array.as_mut_slice(), MESH).into(),
            );
            server.multimesh_set_buffer(rid, &array);
        })
    });
    add("whole: a copy and set_buffer", &|mut multimesh| {
        let (source, mut array) = (ready(items), ready(items));
        multimesh.set_custom_aabb(MESH.into());
        timed(move |_| {
            array.as_mut_slice().copy_from_slice(source.as_slice());
            multimesh.set_buffer(&array);
        })
    });
    add("batch: bare set_buffer", &|mut multimesh| {
        let mut array = ready(items);
        multimesh.set_custom_aabb(MESH.into());
        Box::new(move |items| {
            let start = Instant::now();
            mmbuf::pack_into(items, array.as_mut_slice()).unwrap();
            let untimed = start.elapsed();
            multimesh.set_buffer(&array);
            untimed
        })
    });
}

fn plain<T: Case + 'static>(items: &[T], add: Add<'_, T>) {
    const EYE: [f32; 3] = [1., 2., 30.];
    add("whole: upload", &|multimesh| ours(multimesh, Uploader::upload));
    add("upload, wavering", &|multimesh| ours(multimesh, Uploader::upload));
    add("par_upload", &|multimesh| ours(multimesh, Uploader::par_upload));
    add("upload_iter, filtered to 9 in 10", &|multimesh| {
        let mut rng = fastrand::Rng::with_seed(1);
        let alive: Vec<bool> = items.iter().map(|_| rng.u8(..10) > 0).collect();
        ours(multimesh, move |uploader, items| uploader.upload_iter(rival::living(items, &alive)))
    });
    add("upload on a RID", &|multimesh| {
        let mut uploader = Uploader::from_rid(multimesh.get_rid(), Bounds::Mesh(MESH));
        timed(move |items| uploader.upload(items).unwrap())
    });
    add("one-shot upload", &|mut multimesh| {
        timed(move |items| mmbuf::godot::upload(&mut multimesh, items).unwrap())
    });
    add("batch: upload_batch", &|multimesh| {
        let (mut uploader, mut batch) = (Uploader::new(multimesh), Batch::new());
        Box::new(move |items| {
            let start = Instant::now();
            batch.fill(items);
            let untimed = start.elapsed();
            uploader.upload_batch(&mut batch).unwrap();
            untimed
        })
    });
    add("sorted by hand", &|multimesh| {
        let mut keys = Vec::new();
        ours(multimesh, move |uploader, items: &[T]| {
            let distance = |item: &T| item.transform().origin().distance_squared(EYE.into());
            keys.clear();
            keys.extend(items.iter().map(distance).zip(0_u32..));
            keys.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            uploader.upload_iter(keys.iter().map(|&(_, index)| &items[index as usize]))
        })
    });
    add("sorted by set_order", &|multimesh| {
        ours(multimesh, |uploader, items| {
            uploader.set_order(Order::FarToNear(EYE));
            uploader.upload(items)
        })
    });
}

fn blended<T: Case + Copy + 'static>(items: &[T], add: Add<'_, T>) {
    let rng = || fastrand::Rng::with_seed(2);
    let shuffles = || {
        let mut rng = rng();
        let shuffled = [(); 3].map(|()| {
            let mut keyed: Vec<(u64, T)> =
                (0..).map(|index| index << 32 | 1).zip(items.iter().copied()).collect();
            rng.shuffle(&mut keyed);
            std::rc::Rc::new(keyed.into_iter().unzip::<_, _, Vec<_>, Vec<_>>())
        });
        shuffled.into_iter().cycle()
    };
    add("blend by the engine", &|mut multimesh| {
        let (previous, mut turn) = (items.to_vec(), 0);
        // The engine keeps a reference to both, so two pairs take turns.
        let mut arrays = [(); 2].map(|()| [ready(items), ready(items)]);
        multimesh.set_custom_aabb(MESH.into());
        RenderingServer::singleton().multimesh_set_physics_interpolated(multimesh.get_rid(), true);
        timed(move |items| {
            turn ^= 1;
            let [now, before] = &mut arrays[turn];
            mmbuf::pack_with_bounds(items, now.as_mut_slice(), MESH).unwrap();
            mmbuf::pack_with_bounds(&previous, before.as_mut_slice(), MESH).unwrap();
            multimesh.set_buffer_interpolated(now, before);
        })
    });
    add("blend by upload_interpolated", &|multimesh| {
        let previous = items.to_vec();
        ours(multimesh, move |uploader, items| uploader.upload_interpolated(items, &previous))
    });
    add("blend by keys, 1 in 1,000 replaced", &|multimesh| {
        let (mut rng, mut keys, mut items) =
            (rng(), Vec::from_iter(0..items.len() as u64), items.to_vec());
        ours(multimesh, move |uploader, _| {
            for _ in 0..items.len() / 1000 {
                let dead = rng.usize(..items.len());
                keys.swap_remove(dead);
                keys.push(rng.u64(..));
                let item = items.swap_remove(dead);
                items.push(item);
            }
            uploader.upload_keyed(keys.iter().copied().zip(&items))
        })
    });
    add("blend by keys, shuffled", &|multimesh| {
        let mut shuffles = shuffles();
        ours(multimesh, move |uploader, _| {
            let (keys, items) = &*shuffles.next().unwrap();
            uploader.upload_keyed(keys.iter().copied().zip(items))
        })
    });
    add("blend by a HashMap, shuffled", &|multimesh| {
        let (mut shuffles, mut last, mut previous) = (shuffles(), HashMap::new(), Vec::new());
        ours(multimesh, move |uploader, _| {
            let (keys, items) = &*shuffles.next().unwrap();
            previous.clear();
            previous.extend(
                keys.iter().zip(items).map(|(&key, &item)| last.insert(key, item).unwrap_or(item)),
            );
            uploader.upload_interpolated(items, &previous)
        })
    });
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
