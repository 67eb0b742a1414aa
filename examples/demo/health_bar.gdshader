shader_type spatial;
render_mode unshaded;

#include "res://soldier.gdshaderinc"

varying flat float health;

void vertex() {
	// The bar turns about the soldier's upright axis to face the camera.
	vec3 right = INV_VIEW_MATRIX[0].xyz;
	MODELVIEW_MATRIX = VIEW_MATRIX * mat4(vec4(right, 0.0), vec4(0.0, 1.0, 0.0, 0.0), INV_VIEW_MATRIX[2], MODEL_MATRIX[3]);
	health = soldier_health(INSTANCE_CUSTOM);
}

void fragment() {
	ALBEDO = UV.x < health ? mix(vec3(0.9, 0.1, 0.0), vec3(0.2, 0.8, 0.1), health) : vec3(0.02);
}
