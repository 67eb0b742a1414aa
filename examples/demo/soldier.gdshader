shader_type spatial;

// Generated from the `Soldier` struct by `mmbuf::shader::include`.
#include "res://soldier.gdshaderinc"

varying flat float glow;
varying float height;

void vertex() {
	// Each side of the lower half is a leg, and the body rises twice in a cycle.
	float swing = sin(TAU * soldier_gait(INSTANCE_CUSTOM));
	height = VERTEX.y;
	VERTEX.z += swing * clamp(VERTEX.x * 20.0, -1.0, 1.0) * max(-VERTEX.y, 0.0) * 0.45;
	VERTEX.y += 0.05 * (1.0 - abs(swing));
	glow = soldier_is_selected(INSTANCE_CUSTOM) ? 1.0 : 0.0;
}

void fragment() {
	ALBEDO = height > 0.58 ? vec3(0.5) : COLOR.rgb * (height < -0.1 ? 0.4 : 1.0);
	EMISSION = glow * vec3(1.0, 0.8, 0.1);
}
