//! Extras, judged by a shader that paints an instance green if its extras are those of its place.

use godot::classes::{
    ArrayMesh, BoxMesh, MultiMeshInstance3D, Node2D, ShaderMaterial, StandardMaterial3D,
};
use godot::prelude::*;
use mmbuf::godot::{Batch, Bounds, Crowd, Uploader};
use mmbuf::{Error, MultiMeshInstance, Order, shader};

use crate::stage::*;

tests![
    extras_arrive_in_slot_order_in_3d,
    extras_arrive_in_slot_order_in_2d,
    nodes_that_share_a_material_keep_sharing_it,
    nodes_that_share_a_mesh_follow_it_to_another,
    every_pass_reads_extras,
    a_node_can_change_to_a_material_given_by_hand,
    a_parents_material_reads_extras_in_2d,
    extras_outlive_their_uploader_as_others_come_and_go,
    a_twin_has_its_neighbours_extras,
    more_nodes_than_have_instance_uniforms_are_refused,
    steady_extras_allocate_nothing,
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
        pub(crate) struct $name {
            pub(crate) x: i32,
        }
    };
}

marked!(Solid, transform3d, |x| [x, 0, 0]);
marked!(Flat, transform2d, |x| [x, 0]);

pub(crate) fn judge<T: MultiMeshInstance>(name: &str) -> Gd<ShaderMaterial> {
    let (kind, output) =
        if name == "solid" { ("spatial", "ALBEDO") } else { ("canvas_item", "COLOR.rgb") };
    let code = format!(
        "{}
        uniform float blue = 0.0;
        varying flat int right;
        void vertex() {{
            int place = {name}_place(INSTANCE_CUSTOM);
            uvec4 bits = uvec4(0xffffffffu, 0x7f800001u, 1u, 0x80000000u) ^ uvec4(uint(place));
            right = int({name}_bits(INSTANCE_ID) == bits && {name}_negative(INSTANCE_ID) == -1 - place);
        }}
        void fragment() {{ {output} = vec3(float(1 - right), float(right), blue); }}",
        shader::include::<T>()
    );
    material(kind, &code)
}

pub(crate) fn green(xs: impl IntoIterator<Item = i32>) -> Vec<(i32, Color)> {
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

/// A new node with the stage's MultiMesh, which draws an instance at each X.
fn add_empty_node(stage: &mut Stage) -> Gd<MultiMeshInstance3D> {
    let mut node = MultiMeshInstance3D::new_alloc();
    node.set_multimesh(&stage.multimesh);
    stage.viewport.add_child(&node);
    node
}

fn add_node(stage: &mut Stage, xs: &[i32]) -> (Gd<MultiMeshInstance3D>, Uploader<Solid>) {
    let node = add_empty_node(stage);
    let mut uploader = Uploader::for_node(node.clone());
    uploader.upload_iter(xs.iter().map(|&x| Solid { x })).unwrap();
    (node, uploader)
}

fn mesh_with(material: &Gd<ShaderMaterial>, surfaces: i32) -> Gd<ArrayMesh> {
    let mut mesh = ArrayMesh::new_gd();
    for surface in 0..surfaces {
        let arrays = BoxMesh::new_gd().get_mesh_arrays();
        mesh.add_surface_from_arrays(godot::classes::mesh::PrimitiveType::TRIANGLES, &arrays);
        mesh.surface_set_material(surface, material);
    }
    mesh
}

fn cyan(xs: impl IntoIterator<Item = i32>) -> Vec<(i32, Color)> {
    xs.into_iter().map(|x| (x, Color::CYAN)).collect()
}

pub(crate) async fn nodes_that_share_a_material_keep_sharing_it() {
    for surfaces in [1, 2] {
        let (mut stage, mut material) = (Stage::solid(), judge::<Solid>("solid"));
        stage.multimesh.set_mesh(&mesh_with(&material, surfaces));
        let nodes = [2, 4, 7].map(|x| add_node(&mut stage, &[x]));
        assert_eq!(stage.colors().await, green([2, 4, 7]));
        material.set_shader_parameter("blue", &1.0.to_variant());
        assert_eq!(stage.colors().await, cyan([2, 4, 7]));
        for (node, _) in &nodes {
            assert_eq!(node.get_material_override(), None);
            assert_eq!(node.get_multimesh().unwrap().get_mesh(), stage.multimesh.get_mesh());
        }
    }
}

async fn nodes_that_share_a_mesh_follow_it_to_another() {
    let mut stage = Stage::solid();
    stage.multimesh.set_mesh(&mesh_with(&judge::<Solid>("solid"), 1));
    let nodes = [2, 7].map(|x| add_node(&mut stage, &[x]));
    assert_eq!(stage.colors().await, green([2, 7]));
    let mut other = judge::<Solid>("solid");
    other.set_shader_parameter("blue", &1.0.to_variant());
    for (node, _) in &nodes {
        node.get_multimesh().unwrap().set_mesh(&mesh_with(&other, 1));
    }
    assert_eq!(stage.colors().await, cyan([2, 7]));
}

async fn every_pass_reads_extras() {
    for pass in ["next", "overlay", "next of one given by hand", "given by hand to a node"] {
        let (mut stage, last) = (Stage::solid(), judge::<Solid>("solid"));
        let mut first = material("spatial", "void fragment() { discard; }");
        let mut second = StandardMaterial3D::new_gd();
        second.set_transparency(godot::classes::base_material_3d::Transparency::ALPHA_SCISSOR);
        second.set_albedo(Color::TRANSPARENT_BLACK);
        first.set_next_pass(&second);
        if pass != "overlay" {
            second.set_next_pass(&last);
        }
        stage.multimesh.set_mesh(&mesh_with(&first, 1));
        let mut kept = Vec::new();
        if pass == "next of one given by hand" {
            kept.push(Uploader::new(stage.multimesh.clone()));
            kept[0].upload(&[Solid { x: 2 }, Solid { x: 7 }]).unwrap();
            kept[0].set_material(&first);
        } else {
            for x in [2, 7] {
                let (mut node, mut uploader) = add_node(&mut stage, &[x]);
                if pass == "overlay" {
                    node.set_material_overlay(&last);
                } else if pass == "given by hand to a node" {
                    uploader.set_material(&last);
                    uploader.upload(&[Solid { x }]).unwrap();
                }
                kept.push(uploader);
            }
        }
        for _ in 0..2 {
            assert_eq!(stage.colors().await, green([2, 7]), "{pass}");
        }
    }
}

async fn a_node_can_change_to_a_material_given_by_hand() {
    let mut stage = Stage::solid();
    stage.multimesh.set_mesh(&mesh_with(&judge::<Solid>("solid"), 1));
    // At least one of the two starts past the beginning of the shared texture.
    let nodes = [2, 7].map(|x| add_node(&mut stage, &[x]));
    assert_eq!(stage.colors().await, green([2, 7]));
    let _uploaders = nodes.map(|(mut node, first)| {
        let x = mmbuf::godot::read::<Solid>(&node.get_multimesh().unwrap()).unwrap()[0].custom[0];
        drop(first);
        let material = judge::<Solid>("solid");
        node.set_material_override(&material);
        let mut uploader = Uploader::new(node.get_multimesh().unwrap());
        uploader.set_material(&material);
        uploader.upload(&[Solid { x: x as i32 - 1 }]).unwrap();
        uploader
    });
    assert_eq!(stage.colors().await, green([1, 6]));
}

async fn a_parents_material_reads_extras_in_2d() {
    let (mut stage, mut parent) = (Stage::flat(), Node2D::new_alloc());
    stage.viewport.add_child(&parent);
    let _uploaders = [2, 7].map(|x| {
        let mut node = godot::classes::MultiMeshInstance2D::new_alloc();
        node.set_multimesh(&stage.multimesh);
        node.set_use_parent_material(true);
        parent.add_child(&node);
        let mut uploader = Uploader::for_node(node);
        uploader.upload(&[Flat { x }]).unwrap();
        uploader
    });
    assert_eq!(stage.drawn().await, [2, 7]);
    parent.set_material(&judge::<Flat>("flat"));
    assert_eq!(stage.colors().await, green([2, 7]));
}

async fn extras_outlive_their_uploader_as_others_come_and_go() {
    let mut stage = Stage::solid();
    stage.multimesh.set_mesh(&mesh_with(&judge::<Solid>("solid"), 1));
    // This uploader is dropped before a frame is drawn.
    add_node(&mut stage, &[1]);
    assert_eq!(stage.colors().await, green([1]));
    let (_, mut steady) = add_node(&mut stage, &[3]);
    for hidden in [0, 5000, 40, 30_000, 2] {
        let xs = Vec::from_iter((100..100 + hidden).chain([6]));
        let (node, _uploader) = add_node(&mut stage, &xs);
        assert_eq!(stage.colors().await, green([1, 3, 6]), "{hidden}");
        steady.upload(&[Solid { x: 4 }]).unwrap();
        assert_eq!(stage.colors().await, green([1, 4, 6]), "{hidden}");
        steady.upload(&[Solid { x: 3 }]).unwrap();
        node.free();
    }
}

async fn a_twin_has_its_neighbours_extras() {
    #[derive(MultiMeshInstance)]
    struct Spark(#[transform3d(position)] [f32; 3], #[extra(name = green)] bool);

    let code = format!(
        "{}
        varying flat float green;
        void vertex() {{
            MODELVIEW_MATRIX = VIEW_MATRIX * mat4(INV_VIEW_MATRIX[0], INV_VIEW_MATRIX[1], INV_VIEW_MATRIX[2], MODEL_MATRIX[3]);
            green = float(spark_green(INSTANCE_ID));
        }}
        void fragment() {{ ALBEDO = vec3(1.0 - green, green, 0.0); }}",
        shader::include::<Spark>()
    );
    let mut stage = Stage::solid();
    stage.solid_node().set_material_override(&material("spatial", &code));
    let mut uploader = stage.uploader();
    uploader.upload(&[Spark([2., 0., 0.], true), Spark([f32::NAN; 3], false)]).unwrap();
    assert_eq!(stage.colors().await, green([2]));
}

async fn more_nodes_than_have_instance_uniforms_are_refused() {
    let room = if has_device() { 4096 } else { 256 };
    // The nodes of earlier tests are freed by then.
    frame().await;
    let mut stage = Stage::solid();
    stage.multimesh.set_mesh(&mesh_with(&judge::<Solid>("solid"), 1));
    stage.node.set("multimesh", &Variant::nil());
    let mut nodes = Vec::from_iter((2..room).map(|x| add_node(&mut stage, &[100 + x])));
    let mut by_hand = Uploader::new(multimesh());
    by_hand.upload(&[Solid { x: 0 }]).unwrap();
    nodes.push(add_node(&mut stage, &[5]));
    let mut uploader = Uploader::for_node(stage.solid_node());
    let limit = room as usize;
    assert_eq!(uploader.upload(&[Solid { x: 2 }]), Err(Error::TooManyNodesWithExtras { limit }));
    assert_eq!(stage.colors().await, green([5]));
    nodes.remove(0).0.free();
    stage.solid_node().set_multimesh(&stage.multimesh);
    uploader.upload(&[Solid { x: 2 }]).unwrap();
    assert_eq!(stage.colors().await, green([2, 5]));

    // A crowd's template and its drawing take the last room. Later there is room for one more
    // template, but not for its drawing.
    nodes.remove(0).0.free();
    nodes.remove(0).0.free();
    let mut crowd = Crowd::new(add_empty_node(&mut stage));
    for x in [0, 1] {
        crowd.upload(&[Solid { x }]).unwrap();
        assert_eq!(stage.colors().await, green([x, 2, 5]));
    }
    nodes.remove(0).0.free();
    crowd.add_node(add_empty_node(&mut stage));
    frame().await;
    assert_eq!(crowd.upload(&[Solid { x: 7 }]), Err(Error::TooManyNodesWithExtras { limit }));
    assert_eq!(stage.colors().await, green([2, 5, 7]));
    for (node, _) in &nodes {
        node.clone().free();
    }
}

async fn steady_extras_allocate_nothing() {
    let mut stage = Stage::solid();
    stage.multimesh.set_mesh(&mesh_with(&judge::<Solid>("solid"), 1));
    let mut nodes = [2, 7].map(|x| add_node(&mut stage, &[x]));
    for step in 0..8 {
        let rust = allocation_counter::measure(|| {
            for (x, (_, uploader)) in (step % 4..).zip(&mut nodes) {
                uploader.upload(&[Solid { x }]).unwrap();
            }
            server().force_draw();
        });
        assert!(step < 4 || rust.count_total == 0, "{rust:?}");
    }
    assert_eq!(stage.colors().await, green([3, 4]));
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
