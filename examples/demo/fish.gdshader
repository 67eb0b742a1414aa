shader_type spatial;

// Generated from the `Fish` struct by `mmbuf::shader::include`.
#include "res://fish.gdshaderinc"

varying flat float glow;

void vertex() {
	// The mesh points up, and a fish faces -Z with its tail wagging.
	VERTEX = vec3(VERTEX.x, VERTEX.z, -VERTEX.y);
	NORMAL = vec3(NORMAL.x, NORMAL.z, -NORMAL.y);
	VERTEX.x += max(VERTEX.z, 0.0) * 0.3 * sin(TIME * 9.0 + TAU * fish_phase(INSTANCE_CUSTOM));
	glow = fish_glows(INSTANCE_CUSTOM) ? 1.0 : 0.0;
}

void fragment() {
	ALBEDO = COLOR.rgb * (1.0 - glow);
	ROUGHNESS = 0.4;
	EMISSION = glow * vec3(3.0, 0.8, 0.1);
}
