//! Motion vectors, and the buffers that each renderer keeps for them.

use godot::prelude::*;
use mmbuf::godot::{Batch, Bounds, Chunks, Uploader, upload, upload_rid};
use mmbuf::{MultiMeshInstance, Order};

use crate::stage::*;

tests![
    every_kind_of_upload_is_drawn_beside_taa,
    bare_transforms_are_drawn_beside_taa_after_a_getter,
    motion_vectors_follow_instances_from_slot_to_slot if draws_motion_vectors(),
];

async fn every_kind_of_upload_is_drawn_beside_taa() {
    let ways = ["one shot", "RID", "uploader", "dropped", "chunks"];
    for (way, is_taa_first) in ways.into_iter().flat_map(|way| [(way, true), (way, false)]) {
        // The last viewport with TAA is gone by then.
        frame().await;
        frame().await;
        let mut taa = is_taa_first.then(with_taa);
        let mut stage = Stage::solid();
        let colored = material("spatial", "void fragment() { ALBEDO = COLOR.rgb; }");
        let meshes = [(); 2].map(|()| {
            let mut mesh = box_mesh(1., 1.);
            mesh.set_material(&colored);
            mesh
        });
        stage.multimesh.set_mesh(&meshes[0]);
        let (bare, mut chunks) = (stage.add_rid(), Chunks::new(stage.solid_node()));
        let mut uploader = Uploader::new(stage.multimesh.clone());
        let mut handles = Vec::new();
        let steps = [&[1, 3, 5][..], &[1, 3], &[0, 1, 2, 3, 4, 5], &[0, 1, 2, 3, 4, 7]];
        for (step, xs) in steps.into_iter().enumerate() {
            let items = cubes(xs.to_vec());
            match way {
                "one shot" => upload(&mut stage.multimesh, &items),
                "RID" => upload_rid(bare.rid, &items),
                "dropped" => Uploader::new(stage.multimesh.clone()).with_capacity(9).upload(&items),
                "chunks" => {
                    // Losing the last instance changes only the visible count.
                    let kept = if xs.len() == 2 { 2 } else { 0 };
                    for handle in handles.split_off(kept) {
                        chunks.remove(handle);
                    }
                    handles.extend(chunks.extend(items[kept..].to_vec()));
                    chunks.upload()
                }
                _ => uploader.upload(&items),
            }
            .unwrap();
            taa.get_or_insert_with(with_taa);
            let expected = Vec::from_iter(xs.iter().map(|&x| (x, Color::WHITE)));
            for _ in 0..2 {
                assert_eq!(stage.colors().await, expected, "{way}");
            }
            let other = &meshes[(step + 1) % 2];
            stage.multimesh.set_mesh(other);
            server().multimesh_set_mesh(bare.rid, other.get_rid());
            assert_eq!(stage.colors().await, expected, "{way}, with another mesh");
        }
    }
}

async fn bare_transforms_are_drawn_beside_taa_after_a_getter() {
    #[derive(MultiMeshInstance)]
    struct Bare(#[transform3d(position)] [i32; 3]);

    let _taa = with_taa();
    for one_shot in [true, false] {
        let mut stage = Stage::solid();
        let mut uploader = Uploader::new(stage.multimesh.clone());
        for x in 1..4 {
            let items = [Bare([x, 0, 0])];
            if one_shot { upload(&mut stage.multimesh, &items) } else { uploader.upload(&items) }
                .unwrap();
            assert_eq!(stage.drawn().await, [x]);
            stage.multimesh.get_instance_transform(0);
        }
    }
}

/// In the twin stage no instance changes its slot, and those that come and go are out of view.
async fn motion_vectors_follow_instances_from_slot_to_slot() {
    let mut stages = [(); 2].map(|()| showing_motion_vectors());
    for way in ["keys", "interpolated keys", "order", "batch", "by hand"] {
        let [mut ours, mut twin] = stages.each_mut().map(Stage::uploader::<Cube>);
        for uploader in [&mut ours, &mut twin] {
            uploader.set_bounds(Bounds::Radius(1.));
            uploader.set_interpolation_fraction((way == "interpolated keys").then_some(0.5));
        }
        let (mut items, mut batch, mut has_differed) = (cubes([-9, 0, 2, 6]), Batch::new(), false);
        for step in 0..9 {
            items[2].position.x += 0.125;
            twin.upload_keyed((0..).zip(&items)).unwrap();
            let mut keyed = Vec::from_iter((0..).zip(items.clone()).skip(usize::from(step > 3)));
            if step > 5 {
                keyed.extend((10..).zip(cubes(20..20 + step)));
                keyed.rotate_left(step as usize % 3);
            }
            let order = Order::Along([if step > 3 && step % 2 == 0 { -1. } else { 1. }, 0., 0.]);
            match way {
                "order" => {
                    ours.set_order(order);
                    ours.upload(&items)
                }
                "batch" => {
                    batch.set_order(order);
                    batch.fill(&items);
                    ours.upload_batch(&mut batch)
                }
                "by hand" => ours.upload_iter(keyed.iter().map(|(_, cube)| cube)),
                _ => ours.upload_keyed(keyed),
            }
            .unwrap();
            has_differed |= differing_pixels(&stages).await.0 > 0 && step > 2;
        }
        // Without keys mmbuf cannot know, which shows that the pictures tell.
        assert_eq!(has_differed, way == "by hand", "{way}");
    }
}
