shader_type canvas_item;
render_mode blend_add;

void fragment() {
	float core = max(1.0 - length(UV * 2.0 - 1.0), 0.0);
	COLOR = vec4(mix(COLOR.rgb, vec3(1.0), core * core), COLOR.a * min(core * 2.0, 1.0));
}
