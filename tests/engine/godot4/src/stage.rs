//! A small viewport to draw a MultiMesh in, and the instances that the tests draw.

use godot::classes::sub_viewport::UpdateMode;
use godot::classes::*;
use godot::prelude::*;
use mmbuf::MultiMeshInstance;
use mmbuf::godot::Uploader;

#[derive(MultiMeshInstance, Clone)]
pub(crate) struct Cube {
    #[transform3d(position)]
    pub(crate) position: Vector3,
    #[transform3d(yaw)]
    pub(crate) yaw: f32,
    #[color]
    pub(crate) color: Color,
    #[custom(x)]
    pub(crate) level: f32,
    #[custom(y)]
    pub(crate) frame: u8,
    #[custom(z)]
    pub(crate) flag: bool,
}

/// Unit cubes along X. Their values survive the Compatibility renderer's 16 bits.
pub(crate) fn cubes(xs: impl IntoIterator<Item = i32>) -> Vec<Cube> {
    let cube = |x: i32| Cube {
        position: Vector3::new(x as f32, 0., 0.),
        yaw: 0.,
        color: Color::WHITE,
        level: 0.5,
        frame: x as u8,
        flag: true,
    };
    xs.into_iter().map(cube).collect()
}

/// The box around unit cubes from one X to another.
pub(crate) fn span(from: i32, to: i32) -> Aabb {
    Aabb::new(
        Vector3::new(from as f32 - 0.5, -0.5, -0.5),
        Vector3::new((to - from + 1) as f32, 1., 1.),
    )
}

#[derive(MultiMeshInstance)]
pub(crate) struct Square(#[transform2d(position)] pub(crate) Vector2i);

pub(crate) fn square(x: i32) -> [Square; 1] {
    [Square(Vector2i::new(x, 0))]
}

/// A node's `physics_interpolation_mode`.
pub(crate) const MODE_OFF: i32 = 2;

pub(crate) fn threaded() -> bool {
    !server().is_on_render_thread()
}

pub(crate) fn renderer() -> String {
    server().get_current_rendering_method().to_string()
}

pub(crate) fn has_device() -> bool {
    renderer() != "gl_compatibility"
}

/// Every renderer keeps earlier buffers for motion vectors, but only this one draws them.
pub(crate) fn draws_motion_vectors() -> bool {
    renderer() == "forward_plus"
}

/// Makes the engine keep motion vectors for as long as the stage lives, as a project's setting does.
pub(crate) fn with_taa() -> Stage {
    let mut stage = Stage::solid();
    stage.viewport.set_use_taa(true);
    stage.viewport.set_update_mode(UpdateMode::DISABLED);
    stage
}

/// A wide stage whose picture is the engine's motion vectors.
pub(crate) fn showing_motion_vectors() -> Stage {
    let mut stage = Stage::solid();
    stage.viewport.set_size(Vector2i::new(512, 64));
    stage.viewport.set_transparent_background(false);
    stage.viewport.set_debug_draw(viewport::DebugDraw::MOTION_VECTORS);
    stage
}

pub(crate) fn argument(word: &str) -> bool {
    Os::singleton().get_cmdline_user_args().contains(word)
}

pub(crate) fn engine_memory() -> i64 {
    Os::singleton().get_static_memory_usage() as i64
}

/// A vertex shader and a fragment shader, unshaded.
pub(crate) fn material(kind: &str, code: &str) -> Gd<ShaderMaterial> {
    let (mut shader, mut material) = (Shader::new_gd(), ShaderMaterial::new_gd());
    shader.set_code(&format!("shader_type {kind}; render_mode unshaded; {code}"));
    material.set_shader(&shader);
    material
}

pub(crate) fn painted(color: Color, xs: impl IntoIterator<Item = i32>) -> Vec<Cube> {
    cubes(xs).into_iter().map(|cube| Cube { color, ..cube }).collect()
}

pub(crate) fn box_mesh(width: f32, height: f32) -> Gd<BoxMesh> {
    let mut mesh = BoxMesh::new_gd();
    mesh.set_size(Vector3::new(width, height, 1.));
    mesh
}

pub(crate) fn saved(multimesh: &Gd<MultiMesh>, path: &str) -> Gd<MultiMesh> {
    godot::tools::save(multimesh, path);
    let mut loader = ResourceLoader::singleton();
    loader.load_ex(path).cache_mode(resource_loader::CacheMode::IGNORE).done().unwrap().cast()
}

/// Waits for the next physics tick. There are six frames to each.
pub(crate) async fn tick() {
    tree().signals().physics_frame().to_future().await;
}

pub(crate) fn tree() -> Gd<SceneTree> {
    Engine::singleton().get_main_loop().unwrap().cast()
}

pub(crate) fn server() -> Gd<RenderingServer> {
    RenderingServer::singleton()
}

/// Waits until the engine has drawn what is there now.
pub(crate) async fn frame() {
    let drawn = Engine::singleton().get_frames_drawn();
    while Engine::singleton().get_frames_drawn() == drawn {
        tree().signals().process_frame().to_future().await;
    }
}

pub(crate) fn multimesh() -> Gd<MultiMesh> {
    let mut multimesh = MultiMesh::new_gd();
    multimesh.set_mesh(&BoxMesh::new_gd());
    multimesh
}

/// Shows eight unit cells along X.
pub(crate) struct Stage {
    pub(crate) viewport: Gd<SubViewport>,
    pub(crate) camera: Gd<Camera3D>,
    pub(crate) node: Gd<Node>,
    pub(crate) multimesh: Gd<MultiMesh>,
    first_cell: i32,
}

impl Stage {
    pub(crate) fn solid() -> Self {
        let (multimesh, mut node) = (multimesh(), MultiMeshInstance3D::new_alloc());
        node.set_multimesh(&multimesh);
        Self::new(node.upcast(), multimesh)
    }

    pub(crate) fn flat() -> Self {
        let (mut multimesh, mut node) = (MultiMesh::new_gd(), MultiMeshInstance2D::new_alloc());
        multimesh.set_mesh(&QuadMesh::new_gd());
        node.set_multimesh(&multimesh);
        Self::new(node.upcast(), multimesh)
    }

    fn new(node: Gd<Node>, multimesh: Gd<MultiMesh>) -> Self {
        let (mut viewport, mut camera) = (SubViewport::new_alloc(), Camera3D::new_alloc());
        viewport.set_size(Vector2i::new(64, 8));
        viewport.set_use_own_world_3d(true);
        viewport.set_transparent_background(true);
        viewport.set_update_mode(UpdateMode::ALWAYS);
        camera.set_orthogonal(1., 0.1, 10.);
        camera.set("physics_interpolation_mode", &MODE_OFF.to_variant());
        viewport.add_child(&camera);
        viewport.add_child(&node);
        tree().get_root().unwrap().add_child(&viewport);
        let mut stage = Self { viewport, camera, node, multimesh, first_cell: 0 };
        stage.look_from(0);
        stage
    }

    pub(crate) fn look_from(&mut self, first_cell: i32) {
        self.first_cell = first_cell;
        self.camera.set_position(Vector3::new(first_cell as f32 + 3.5, 0., 2.));
        let origin = Vector2::new(4. - 8. * first_cell as f32, 4.);
        self.viewport.set_canvas_transform(Transform2D::from_angle_scale_skew_origin(
            0.,
            Vector2::splat(8.),
            0.,
            origin,
        ));
    }

    pub(crate) fn solid_node(&self) -> Gd<MultiMeshInstance3D> {
        self.node.clone().cast()
    }

    /// Makes a solid stage show its instances' colors.
    pub(crate) fn colored(self) -> Self {
        let material = material("spatial", "void fragment() { ALBEDO = COLOR.rgb; }");
        self.solid_node().set_material_override(&material);
        self
    }

    /// An uploader for the node, whose own copy of the MultiMesh the stage then has.
    pub(crate) fn uploader<T: MultiMeshInstance>(&mut self) -> Uploader<T> {
        let uploader = match self.node.clone().try_cast::<MultiMeshInstance3D>() {
            Ok(node) => Uploader::for_node(node),
            Err(node) => Uploader::for_node(node.cast::<MultiMeshInstance2D>()),
        };
        self.multimesh = self.node.get("multimesh").to();
        uploader
    }

    pub(crate) async fn image(&self) -> Gd<Image> {
        frame().await;
        self.viewport.get_texture().unwrap().get_image().unwrap()
    }

    /// The cells that are covered in the next frame, with the channels that are over half.
    pub(crate) async fn colors(&self) -> Vec<(i32, Color)> {
        let image = self.image().await;
        let cells = (0..8).map(|cell| (cell + self.first_cell, image.get_pixel(cell * 8 + 4, 4)));
        let round = |c: Color| Color::from_rgb(c.r.round(), c.g.round(), c.b.round());
        cells.filter(|(_, color)| color.a > 0.5).map(|(cell, color)| (cell, round(color))).collect()
    }

    /// The cells that are covered in the next frame.
    pub(crate) async fn drawn(&self) -> Vec<i32> {
        self.colors().await.into_iter().map(|(cell, _)| cell).collect()
    }

    /// The same for each of the next five frames, which from a tick on are all in that tick.
    pub(crate) async fn frames(&self) -> Vec<Vec<i32>> {
        let mut frames = Vec::new();
        for _ in 0..5 {
            frames.push(self.drawn().await);
        }
        frames
    }

    /// A bare RID with this stage's mesh, drawn with no node.
    pub(crate) fn add_rid(&self) -> BareRid {
        let rid = server().multimesh_create();
        server().multimesh_set_mesh(rid, self.multimesh.get_mesh().unwrap().get_rid());
        let holder = if let Ok(parent) = self.node.clone().try_cast::<CanvasItem>() {
            let item = server().canvas_item_create();
            server().canvas_item_set_parent(item, parent.get_canvas_item());
            server().canvas_item_add_multimesh(item, rid);
            item
        } else {
            server().instance_create2(rid, self.camera.get_world_3d().unwrap().get_scenario())
        };
        BareRid { rid, holder }
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.viewport.queue_free();
    }
}

pub(crate) struct BareRid {
    pub(crate) rid: Rid,
    holder: Rid,
}

impl Drop for BareRid {
    fn drop(&mut self) {
        server().free_rid(self.holder);
        server().free_rid(self.rid);
    }
}

/// Fills a MultiMesh as one does without mmbuf, for the controls that show a trap is real.
pub(crate) fn upload_by_hand<T: MultiMeshInstance>(multimesh: &mut Gd<MultiMesh>, items: &[T]) {
    if multimesh.get_instance_count() != items.len() as i32 {
        multimesh.set_instance_count(items.len() as i32);
    }
    multimesh.set_buffer(&mmbuf::as_floats(&mmbuf::pack(items)).into());
}

#[track_caller]
pub(crate) fn assert_holds(multimesh: &Gd<MultiMesh>, cubes: &[Cube]) {
    assert!(
        mmbuf::godot::read::<Cube>(multimesh).unwrap() == mmbuf::pack(cubes),
        "not the {} cubes",
        cubes.len()
    );
}

/// How many pixels of two stages differ in the next frame, and how many colors the second has.
pub(crate) async fn differing_pixels(stages: &[Stage; 2]) -> (usize, usize) {
    frame().await;
    compare(stages.each_ref().map(|stage| &stage.viewport))
}

/// The same for what two viewports show now.
pub(crate) fn compare(viewports: [&Gd<SubViewport>; 2]) -> (usize, usize) {
    let [ours, theirs] =
        viewports.map(|viewport| viewport.get_texture().unwrap().get_image().unwrap().get_data());
    // Mobile shades in half precision, with another shader for each number of lights.
    let rounding = if renderer() == "mobile" { 6 } else { 2 };
    let pairs = ours.as_slice().chunks(4).zip(theirs.as_slice().chunks(4));
    let differing =
        pairs.filter(|(a, b)| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > rounding)).count();
    (differing, theirs.as_slice().chunks(4).collect::<std::collections::HashSet<_>>().len())
}
