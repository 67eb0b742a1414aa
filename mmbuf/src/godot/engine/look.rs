//! Drawing a MultiMesh as a node would, with no node, so that nothing is saved into the scene.

use godot::builtin::{Aabb, Color, Rect2, Rid, Transform3D, varray};
use godot::classes::geometry_instance_3d::{GiMode, ShadowCastingSetting, VisibilityRangeFadeMode};
use godot::classes::rendering_server::InstanceFlags;
use godot::classes::{
    CanvasItem, Material, MultiMeshInstance2D, MultiMeshInstance3D, RenderingServer, Resource,
    Texture2D,
};
use godot::init::GdextBuild;
use godot::obj::{EngineEnum, Gd, Inherits, Singleton};

use super::affine::affine_3d;
use super::node::{InstanceNode, canvas_material};
use super::parameters::Parameters;
use super::tree::tree_interpolates;
use crate::plan::bands::VisibilityRange;
use crate::plan::view::Affine;

/// The settings of a node that decide how its MultiMesh is drawn.
#[derive(Clone, PartialEq)]
pub(crate) enum Look {
    Spatial(Spatial),
    Canvas(Canvas),
}

#[derive(Clone, PartialEq)]
pub(crate) struct Spatial {
    scenario: Rid,
    transform: Transform3D,
    visible: bool,
    /// The server reads a material some time after it is set, so this reference keeps it alive.
    material: Option<Gd<Material>>,
    overlay: Option<Gd<Material>>,
    layers: u32,
    shadows: i32,
    transparency: f32,
    cull_margin: f32,
    lod_bias: f32,
    ignores_occlusion: bool,
    gi_mode: GiMode,
    sorting_offset: f32,
    range: [f32; 2],
    /// The node's margins if it fades, and otherwise zero.
    fade_margins: [f32; 2],
    /// The node's margins if it does not fade, and otherwise zero.
    hysteresis: [f32; 2],
    fade: i32,
    parameters: Parameters,
}

/// What decides where a 3D node's instances matter.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub(crate) scenario: Rid,
    pub(crate) to_world: Affine,
    pub(crate) is_visible: bool,
    pub(crate) layers: u32,
    pub(crate) shadows: ShadowCastingSetting,
    pub(crate) gi_mode: GiMode,
    pub(crate) cull_margin: f32,
    pub(crate) sorting_offset: f32,
    pub(crate) range: VisibilityRange,
}

/// The settings of a 2D node. The canvas item that mmbuf draws with is the node's child, and so
/// inherits its transform, visibility, modulation and material.
#[derive(Clone, PartialEq)]
pub(crate) struct Canvas {
    parent: Rid,
    texture: Option<Gd<Texture2D>>,
    material: Rid,
    self_modulate: Color,
    light_mask: i32,
    layers: u32,
    filter: i32,
    repeat: i32,
    parameters: Parameters,
}

fn rid_of(resource: &Option<Gd<impl Inherits<Resource>>>) -> Rid {
    resource.as_ref().map_or(Rid::Invalid, |resource| resource.upcast_ref().get_rid())
}

impl Look {
    /// `None` once the node has been freed.
    pub(crate) fn of(node: &mut InstanceNode, parameters: Parameters) -> Option<Self> {
        node.get()?;
        match node {
            InstanceNode::Spatial(node) => Some(Self::Spatial(Spatial::of(node, parameters))),
            InstanceNode::Canvas(node) => Some(Self::Canvas(Canvas::of(node, parameters))),
            InstanceNode::Freed => None,
        }
    }

    /// `None` unless the node is 3D and in a world.
    pub(crate) fn placement(&self) -> Option<Placement> {
        let Self::Spatial(look) = self else { return None };
        look.scenario.is_valid().then(|| Placement {
            scenario: look.scenario,
            to_world: affine_3d(look.transform),
            is_visible: look.visible,
            layers: look.layers,
            shadows: EngineEnum::from_ord(look.shadows),
            gi_mode: look.gi_mode,
            cull_margin: look.cull_margin,
            sorting_offset: look.sorting_offset,
            range: VisibilityRange {
                limits: look.range,
                margins: look.hysteresis,
                fades: look.fade_margins,
            },
        })
    }

    /// The look with no visibility range, for instances whose levels mmbuf has chosen. If the
    /// node's shadow setting is `ON`, `shadows` replaces it.
    pub(crate) fn at_any_distance(&self, shadows: ShadowCastingSetting) -> Self {
        let Self::Spatial(look) = self else { return self.clone() };
        // No setting casts double-sided shadows without drawing, so the camera draws such casters
        // too.
        let is_on = look.shadows == ShadowCastingSetting::ON.ord();
        let shadows = if is_on { shadows.ord() } else { look.shadows };
        Self::Spatial(Spatial {
            range: [0.; 2],
            fade_margins: [0.; 2],
            fade: 0,
            shadows,
            ..look.clone()
        })
    }
}

impl Spatial {
    fn of(node: &mut MultiMeshInstance3D, parameters: Parameters) -> Self {
        let world = node.is_inside_tree().then(|| node.get_world_3d()).flatten();
        let fade = node.get_visibility_range_fade_mode();
        let fades = fade != VisibilityRangeFadeMode::DISABLED;
        let margins =
            [node.get_visibility_range_begin_margin(), node.get_visibility_range_end_margin()];
        Self {
            transform: match world {
                // A node that is not interpolated itself still moves with a parent that is.
                Some(_) if tree_interpolates() => node.get_global_transform_interpolated(),
                Some(_) => node.get_global_transform(),
                None => Transform3D::IDENTITY,
            },
            scenario: world.map_or(Rid::Invalid, |world| world.get_scenario()),
            visible: node.is_visible_in_tree(),
            material: node.get_material_override(),
            overlay: node.get_material_overlay(),
            layers: node.get_layer_mask(),
            shadows: node.get_cast_shadows_setting().ord(),
            transparency: node.get_transparency(),
            cull_margin: node.get_extra_cull_margin(),
            lod_bias: node.get_lod_bias(),
            ignores_occlusion: node.is_ignoring_occlusion_culling(),
            gi_mode: node.get_gi_mode(),
            sorting_offset: node.get_sorting_offset(),
            range: [node.get_visibility_range_begin(), node.get_visibility_range_end()],
            // The engine gets the margins only for fading. Without fading, it would start with both
            // levels hidden inside the margins.
            fade_margins: if fades { margins } else { [0.; 2] },
            hysteresis: if fades { [0.; 2] } else { margins },
            fade: fade.ord(),
            parameters,
        }
    }
}

impl Canvas {
    fn of(node: &Gd<MultiMeshInstance2D>, parameters: Parameters) -> Self {
        // A bare canvas item takes the viewport's default where a node takes its parent's setting,
        // so the inherited value is looked up here.
        let inherited = |setting: fn(&CanvasItem) -> i32| {
            let parent = |item: &Gd<CanvasItem>| match item.is_set_as_top_level() {
                true => None,
                false => item.get_parent()?.try_cast().ok(),
            };
            let items = std::iter::successors(Some(node.clone().upcast()), parent);
            items.map(|item| setting(&item)).find(|&value| value != 0).unwrap_or(0)
        };
        Self {
            parent: node.get_canvas_item(),
            texture: node.get_texture(),
            material: rid_of(&canvas_material(node.clone().upcast())),
            self_modulate: node.get_self_modulate(),
            light_mask: node.get_light_mask(),
            layers: node.get_visibility_layer(),
            filter: inherited(|item| item.get_texture_filter().ord()),
            repeat: inherited(|item| item.get_texture_repeat().ord()),
            parameters,
        }
    }
}

/// An instance or a canvas item that draws a MultiMesh.
pub(crate) struct Drawing {
    rid: Rid,
    multimesh: Rid,
}

/// Makes each call whose fields differ between the old look and the new.
macro_rules! where_changed {
    ($old:ident, $new:ident: $($($field:ident)|+ => $call:expr;)*) => {$(
        if $old.is_none_or(|old| $(old.$field != $new.$field)||+) {
            $call;
        }
    )*};
}

impl Drawing {
    pub(crate) fn new(multimesh: Rid, look: &Look) -> Self {
        let mut server = RenderingServer::singleton();
        let rid = match look {
            Look::Spatial(_) => server.instance_create2(multimesh, Rid::Invalid),
            Look::Canvas(_) => server.canvas_item_create(),
        };
        if matches!(look, Look::Spatial(_)) && GdextBuild::before_api("4.5") {
            // The transform is interpolated already. The server would interpolate it again,
            // starting from the origin.
            server.callv("instance_set_interpolated", &varray![rid, false]);
        }
        let drawing = Self { rid, multimesh };
        drawing.restyle(None, look);
        if matches!(look, Look::Spatial(_)) && GdextBuild::since_api("4.5") {
            // Motion vectors would otherwise start at the origin. The call goes by name, for builds
            // against an older API.
            server.callv("instance_teleport", &varray![rid]);
        }
        drawing
    }

    pub(crate) fn rid(&self) -> Rid {
        self.rid
    }

    pub(crate) fn restyle(&self, old: Option<&Look>, new: &Look) {
        match (old, new) {
            (Some(Look::Spatial(old)), Look::Spatial(new)) => self.restyle_spatial(Some(old), new),
            (Some(Look::Canvas(old)), Look::Canvas(new)) => self.restyle_canvas(Some(old), new),
            (_, Look::Spatial(new)) => self.restyle_spatial(None, new),
            (_, Look::Canvas(new)) => self.restyle_canvas(None, new),
        }
    }

    fn restyle_spatial(&self, old: Option<&Spatial>, new: &Spatial) {
        let mut server = RenderingServer::singleton();
        let rid = self.rid;
        let [begin, end] = new.range;
        let [begin_margin, end_margin] = new.fade_margins;
        where_changed! { old, new:
            transform => server.instance_set_transform(rid, new.transform);
            visible => server.instance_set_visible(rid, new.visible);
            material => server.instance_geometry_set_material_override(rid, rid_of(&new.material));
            overlay => server.instance_geometry_set_material_overlay(rid, rid_of(&new.overlay));
            layers => server.instance_set_layer_mask(rid, new.layers);
            shadows => server.instance_geometry_set_cast_shadows_setting(rid, EngineEnum::from_ord(new.shadows));
            transparency => server.instance_geometry_set_transparency(rid, new.transparency);
            cull_margin => server.instance_set_extra_visibility_margin(rid, new.cull_margin);
            lod_bias => server.instance_geometry_set_lod_bias(rid, new.lod_bias);
            ignores_occlusion => server.instance_geometry_set_flag(rid, InstanceFlags::IGNORE_OCCLUSION_CULLING, new.ignores_occlusion);
            gi_mode => server.instance_geometry_set_flag(rid, InstanceFlags::USE_BAKED_LIGHT, new.gi_mode == GiMode::STATIC);
            gi_mode => server.instance_geometry_set_flag(rid, InstanceFlags::USE_DYNAMIC_GI, new.gi_mode == GiMode::DYNAMIC);
            sorting_offset => server.instance_set_pivot_data(rid, new.sorting_offset, true);
            range | fade_margins | fade => server.instance_geometry_set_visibility_range(rid, begin, end, begin_margin, end_margin, EngineEnum::from_ord(new.fade));
            parameters => for (name, value) in &new.parameters {
                server.instance_geometry_set_shader_parameter(rid, name, value);
            };
            scenario => server.instance_set_scenario(rid, new.scenario);
        }
    }

    fn restyle_canvas(&self, old: Option<&Canvas>, new: &Canvas) {
        let mut server = RenderingServer::singleton();
        let rid = self.rid;
        where_changed! { old, new:
            parent => server.canvas_item_set_parent(rid, new.parent);
            // The item is drawn under the node's children, as the node itself is.
            parent => server.canvas_item_set_draw_index(rid, -1);
            // A canvas item does not notice the instance uniforms of a material that its parent
            // gets, until this setter is called again.
            parent | material => server.canvas_item_set_use_parent_material(rid, true);
            self_modulate => server.canvas_item_set_self_modulate(rid, new.self_modulate);
            light_mask => server.canvas_item_set_light_mask(rid, new.light_mask);
            layers => server.canvas_item_set_visibility_layer(rid, new.layers);
            filter => server.canvas_item_set_default_texture_filter(rid, EngineEnum::from_ord(new.filter));
            repeat => server.canvas_item_set_default_texture_repeat(rid, EngineEnum::from_ord(new.repeat));
            texture => server.canvas_item_clear(rid);
            texture => server.canvas_item_add_multimesh_ex(rid, self.multimesh).texture(rid_of(&new.texture)).done();
            parameters => for (name, value) in &new.parameters {
                server.canvas_item_set_instance_shader_parameter(rid, name, value);
            };
        }
    }

    pub(crate) fn set_sorting_offset(&self, offset: f32) {
        RenderingServer::singleton().instance_set_pivot_data(self.rid, offset, true);
    }

    pub(crate) fn set_draw_index(&self, index: i32) {
        RenderingServer::singleton().canvas_item_set_draw_index(self.rid, index);
    }

    /// Sets the rectangle that a canvas item is culled by. A 3D instance needs no such call, since
    /// it follows its MultiMesh's AABB.
    pub(crate) fn set_rect(&self, Aabb { position, size }: Aabb) {
        let rect = Rect2::from_components(position.x, position.y, size.x, size.y);
        RenderingServer::singleton()
            .canvas_item_set_custom_rect_ex(self.rid, true)
            .rect(rect)
            .done();
    }
}

impl Drop for Drawing {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.rid);
    }
}
