//! A field of grass, baked once and saved.

use godot::classes::base_material_3d::Flags;
use godot::classes::{
    FileAccess, IMultiMeshInstance3D, MultiMesh, MultiMeshInstance3D, PrismMesh, StandardMaterial3D,
};
use godot::prelude::*;
use mmbuf::MultiMeshInstance;

const PATH: &str = "res://grass.res";

#[derive(MultiMeshInstance)]
struct Blade {
    #[transform3d(position)]
    position: Vector3,
    #[transform3d(euler)]
    lean: Vector3,
    #[transform3d(scale)]
    size: f32,
    #[color(srgb_to_linear)]
    green: [u8; 3],
}

fn bake() -> Result<(), Box<dyn std::error::Error>> {
    let around = |reach: f32| (fastrand::f32() * 2.0 - 1.0) * reach;
    let blades: Vec<Blade> = (0..20_000)
        .map(|_| Blade {
            position: Vector3::new(around(5.0), 0.0, around(5.0)),
            lean: Vector3::new(around(0.3), around(3.2), 0.0),
            size: 1.0 + around(0.4),
            green: [fastrand::u8(40..120), fastrand::u8(130..200), 40],
        })
        .collect();

    let (mut multimesh, mut mesh, mut material) =
        (MultiMesh::new_gd(), PrismMesh::new_gd(), StandardMaterial3D::new_gd());
    material.set_flag(Flags::ALBEDO_FROM_VERTEX_COLOR, true);
    mesh.set_size(Vector3::new(0.04, 0.5, 0.01));
    mesh.set_material(&material);
    multimesh.set_mesh(&mesh);
    // The one-shot upload leaves no spare slots and no box of its own in the resource.
    mmbuf::godot::upload(&mut multimesh, &blades)?;
    Ok(godot::tools::try_save(&multimesh, PATH)?)
}

#[derive(GodotClass)]
#[class(init, base = MultiMeshInstance3D)]
struct Grass {
    base: Base<MultiMeshInstance3D>,
}

#[godot_api]
impl IMultiMeshInstance3D for Grass {
    fn ready(&mut self) {
        if !FileAccess::file_exists(PATH) {
            bake().expect("the project folder should be writable");
        }
        self.base_mut().set_multimesh(&load::<MultiMesh>(PATH));
    }
}
