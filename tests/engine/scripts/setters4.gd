# Fills a MultiMesh for each case with the engine's own maths and setters, and reports its buffer.
extends SceneTree


func _initialize():
	var input = JSON.parse_string(FileAccess.get_file_as_string("res://input.json"))
	var buffers = {}
	for case in input.strides:
		buffers[case] = fill(case.split(" "), input.samples).buffer.to_byte_array().hex_encode()
	FileAccess.open("res://output.json", FileAccess.WRITE).store_string(JSON.stringify(buffers))
	quit()


func fill(words, samples):
	var multimesh = MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_3D if words[0] == "3d" else MultiMesh.TRANSFORM_2D
	multimesh.use_colors = words[2] != "none"
	multimesh.use_custom_data = words[3] != "none"
	multimesh.mesh = QuadMesh.new()
	multimesh.instance_count = samples.size()
	for i in samples.size():
		var sample = samples[i]
		if words[0] == "3d":
			multimesh.set_instance_transform(i, transform3d(words[1], sample))
		else:
			var flip = Vector2(1, -1 if "flip_y" in words else 1)
			multimesh.set_instance_transform_2d(i, transform2d(words[1], sample).scaled_local(flip))
		if multimesh.use_colors:
			var tint = color(sample.color)
			multimesh.set_instance_color(i, tint.srgb_to_linear() if "srgb" in words else tint)
		if multimesh.use_custom_data:
			multimesh.set_instance_custom_data(i, color(sample.custom))
	return multimesh


func transform3d(way, s):
	if way == "whole":
		return Transform3D(vec3(s.axes[0]), vec3(s.axes[1]), vec3(s.axes[2]), vec3(s.position))
	var node = Node3D.new()
	match way:
		"rotation":
			node.basis = Basis(Quaternion(s.quaternion[0], s.quaternion[1], s.quaternion[2], s.quaternion[3]))
		"euler":
			node.rotation = vec3(s.turn)
		"yaw":
			node.rotate_y(s.turn[0])
		"direction":
			node.basis = Basis.looking_at(vec3(s.turn))
		"basis":
			node.basis = Basis(vec3(s.basis[0]), vec3(s.basis[1]), vec3(s.basis[2]))
		"up":
			node.basis = tilt(s)
		"yaw_and_up":
			node.basis = tilt(s) * Basis(Vector3.UP, s.turn[0])
		"direction_and_up":
			node.basis = facing(s)
	node.position = vec3(s.position)
	var transform = node.transform.scaled_local(vec3(s.scale))
	node.free()
	return transform


# The engine's maths take neither zero nor lengths whose square leaves the range of `f32`.
func unit(v, zero):
	var largest = max(abs(v[0]), max(abs(v[1]), abs(v[2])))
	return Vector3(v[0] / largest, v[1] / largest, v[2] / largest).normalized() if largest > 0 else zero


func tilt(s):
	return Basis(Quaternion(Vector3.UP, unit(s.up, Vector3.UP)))


# Along the up vector, the engine's roll is arbitrary. mmbuf's is the tilt and a quarter turn.
func facing(s):
	var up = unit(s.up, Vector3.UP)
	var ahead = unit(s.ahead, -tilt(s).z)
	if up.cross(ahead).length() < 1e-6:
		return tilt(s) * Basis(Vector3.RIGHT, sign(up.dot(ahead)) * PI / 2)
	return Basis.looking_at(ahead, up)


func transform2d(way, s):
	if way == "whole":
		return Transform2D(vec2(s.axes[0]), vec2(s.axes[1]), vec2(s.position))
	var angle = {"unturned": 0.0, "rotation": s.turn[0], "direction": vec2(s.turn).angle()}[way]
	return Transform2D(angle, vec2(s.scale), 0.0, vec2(s.position))


func vec2(v):
	return Vector2(v[0], v[1])


func vec3(v):
	return Vector3(v[0], v[1], v[2])


func color(v):
	return Color(v[0], v[1], v[2], v[3])
