//! Extras, judged by a shader that paints an instance green if its extras are those of its place.

use godot::classes::{ArrayMesh, BoxMesh, MultiMeshInstance3D, ShaderMaterial};
use godot::prelude::*;
use mmbuf::godot::{Batch, Bounds, Uploader};
use mmbuf::{Error, MultiMeshInstance, Order, shader};

use crate::stage::*;

tests![
    extras_arrive_in_slot_order_in_3d,
    extras_arrive_in_slot_order_in_2d,
    extras_of_two_nodes_with_one_material_stay_apart,
    extras_that_no_texture_holds_are_refused,
];

/// As floats, these are a quiet NaN, a signalling one, a denormal and more.
const BITS: [u32; 4] = [u32::MAX, 0x7f80_0001, 1, 0x8000_0000];

macro_rules! marked {
    ($name:ident, $transform:ident, $position:expr) => {
        #[derive(MultiMeshInstance)]
        #[$transform(position, from = $position(self.x))]
        #[custom(x, name = place, from = (self.x % 8) as u8)]
        #[extra(name = bits, from = BITS.map(|bits| bits ^ (self.x % 8) as u32))]
        #[extra(name = negative, from = -1 - self.x % 8)]
        struct $name {
            x: i32,
        }
    };
}

marked!(Solid, transform3d, |x| [x, 0, 0]);
marked!(Flat, transform2d, |x| [x, 0]);

fn judge<T: MultiMeshInstance>(name: &str) -> Gd<ShaderMaterial> {
    let (kind, output) =
        if name == "solid" { ("spatial", "ALBEDO") } else { ("canvas_item", "COLOR.rgb") };
    let code = format!(
        "{}
        varying flat int right;
        void vertex() {{
            int place = {name}_place(INSTANCE_CUSTOM);
            uvec4 bits = uvec4(0xffffffffu, 0x7f800001u, 1u, 0x80000000u) ^ uvec4(uint(place));
            right = int({name}_bits(INSTANCE_ID) == bits && {name}_negative(INSTANCE_ID) == -1 - place);
        }}
        void fragment() {{ {output} = vec3(float(1 - right), float(right), 0.0); }}",
        shader::include::<T>()
    );
    material(kind, &code)
}

fn green(xs: impl IntoIterator<Item = i32>) -> Vec<(i32, Color)> {
    xs.into_iter().map(|x| (x, Color::GREEN)).collect()
}

async fn every_way<T: MultiMeshInstance + Sync>(
    stage: Stage,
    mut uploader: Uploader<T>,
    at: fn(i32) -> T,
) {
    tree().set_physics_interpolation_enabled(true);
    let mut batch = Batch::new();
    for (step, hidden) in
        [0, 40_000, 3, 700, 0, 20, 20, 0, 0, 9, 9, 9, 1, 0].into_iter().enumerate()
    {
        let shown = [step as i32 % 4 + 4, 3, step as i32 % 3];
        let xs: Vec<i32> = (100..100 + hidden).chain(shown).collect();
        let items: Vec<T> = xs.iter().copied().map(at).collect();
        let order = if step < 7 { Order::AsGiven } else { Order::Along([1., 0., 0.]) };
        uploader.set_order(if step == 13 { Order::AsGiven } else { order });
        batch.set_order(if step == 13 { order } else { Order::AsGiven });
        batch.fill(&items);
        match step % 7 {
            0 => uploader.upload(&items),
            1 => uploader.par_upload(&items),
            2 => uploader.upload_iter(items.iter().skip(1).filter(|_| true).chain(&items[..1])),
            3 => uploader.upload_interpolated(&items, &items),
            4 => uploader.upload_keyed((0..).zip(&items)),
            _ => uploader.upload_batch(&mut batch),
        }
        .unwrap();
        assert_eq!(stage.colors().await, green(shown.into_iter().rev()), "step {step}");
    }
    uploader.upload(&[at(6)]).unwrap();
    drop(uploader);
    assert_eq!(stage.colors().await, green([6]));
}

async fn extras_arrive_in_slot_order_in_3d() {
    let mut stage = Stage::solid();
    stage.solid_node().set_material_override(&judge::<Solid>("solid"));
    let uploader = stage.uploader();
    every_way(stage, uploader, |x| Solid { x }).await;

    let (stage, material) = (Stage::solid(), judge::<Solid>("solid"));
    stage.multimesh.get_mesh().unwrap().surface_set_material(0, &material);
    let bare = stage.add_rid();
    let mut uploader = Uploader::from_rid(bare.rid, Bounds::Radius(1.));
    uploader.set_material(&material);
    uploader.upload(&[Solid { x: 5 }, Solid { x: 1 }]).unwrap();
    assert_eq!(stage.colors().await, green([1, 5]));
}

async fn extras_arrive_in_slot_order_in_2d() {
    let mut stage = Stage::flat();
    stage.node.set("material", &judge::<Flat>("flat").to_variant());
    let uploader = stage.uploader();
    every_way(stage, uploader, |x| Flat { x }).await;
}

async fn extras_of_two_nodes_with_one_material_stay_apart() {
    for surfaces in [1, 2] {
        let (mut stage, mut mesh, material) =
            (Stage::solid(), ArrayMesh::new_gd(), judge::<Solid>("solid"));
        for surface in 0..surfaces {
            mesh.add_surface_from_arrays(
                godot::classes::mesh::PrimitiveType::TRIANGLES,
                &BoxMesh::new_gd().get_mesh_arrays(),
            );
            mesh.surface_set_material(surface, &material);
        }
        stage.multimesh.set_mesh(&mesh);
        let _uploaders = [2, 7].map(|x| {
            let mut node = MultiMeshInstance3D::new_alloc();
            node.set_multimesh(&stage.multimesh);
            stage.viewport.add_child(&node);
            let mut uploader = Uploader::for_node(node);
            uploader.upload(&[Solid { x }]).unwrap();
            uploader
        });
        assert_eq!(stage.colors().await, green([2, 7]));
        assert_eq!(mesh.surface_get_material(0), Some(material.upcast()));
    }
}

async fn extras_that_no_texture_holds_are_refused() {
    #[derive(MultiMeshInstance, Clone, Copy)]
    #[transform3d(scale, from = 1)]
    #[extra(from = [0_u32; 4])]
    #[extra(from = [0_u32; 4])]
    struct Weightless;

    let mut stage = Stage::solid();
    let mut uploader = stage.uploader();
    uploader.upload(&[Weightless]).unwrap();
    let result = uploader.upload(&[Weightless; 34_000_000]);
    assert!(
        matches!(result, Err(Error::TooManyExtras { instances: 34_000_000, .. })),
        "{result:?}"
    );
    assert_eq!(stage.drawn().await, [0]);
}
