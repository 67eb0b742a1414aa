# Fills a MultiMesh for each case with the engine's own maths and setters, and reports its buffer.
#
# Godot 3 cannot give its buffer back. So a probe whose every byte is its own position goes in
# through the bulk call, and the getters then show where the engine keeps each value.
extends SceneTree

const FORMATS = {"none": 0, "u8": 1, "f32": 2}


func _initialize():
	var file = File.new()
	file.open("res://input.json", File.READ)
	var input = parse_json(file.get_as_text())
	var buffers = {}
	for case in input.strides:
		buffers[case] = buffer(Array(case.split(" ")), int(input.strides[case]), input.samples).hex_encode()
	file.open("res://output.json", File.WRITE)
	file.store_string(to_json(buffers))
	file.close()
	quit()


func buffer(words, stride, samples):
	var probe = StreamPeerBuffer.new()
	probe.put_32(TYPE_REAL_ARRAY)
	probe.put_32(stride)
	for position in stride * 4:
		probe.put_u8(position + 1)
	var probed = allocate(words, 1)
	probed.set_as_bulk_array(bytes2var(probe.data_array))
	var positions = read(probed, 0)

	var filled = fill(words, samples)
	var bytes = PoolByteArray()
	bytes.resize(stride * 4 * samples.size())
	bytes.fill(0)
	for i in samples.size():
		var values = read(filled, i)
		for k in values.size():
			bytes[i * stride * 4 + positions[k] - 1] = values[k]
	return bytes


func allocate(words, count):
	var multimesh = MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_3D if words[0] == "3d" else MultiMesh.TRANSFORM_2D
	multimesh.color_format = FORMATS[words[2]]
	multimesh.custom_data_format = FORMATS[words[3]]
	multimesh.instance_count = count
	return multimesh


# The bytes of everything that the getters return for an instance.
func read(multimesh, i):
	var out = StreamPeerBuffer.new()
	if multimesh.transform_format == MultiMesh.TRANSFORM_3D:
		var transform = multimesh.get_instance_transform(i)
		for k in 12:
			out.put_float(transform[k / 3][k % 3])
	else:
		var transform = multimesh.get_instance_transform_2d(i)
		for k in 6:
			out.put_float(transform[k / 2][k % 2])
	if multimesh.color_format:
		put_color(out, multimesh.get_instance_color(i), multimesh.color_format)
	if multimesh.custom_data_format:
		put_color(out, multimesh.get_instance_custom_data(i), multimesh.custom_data_format)
	return out.data_array


func put_color(out, value, format):
	for k in 4:
		if format == FORMATS.u8:
			out.put_u8(round(value[k] * 255))
		else:
			out.put_float(value[k])


func fill(words, samples):
	var multimesh = allocate(words, samples.size())
	for i in samples.size():
		var sample = samples[i]
		if words[0] == "3d":
			multimesh.set_instance_transform(i, transform3d(words[1], sample))
		else:
			var flip = Transform2D.FLIP_Y if "flip_y" in words else Transform2D.IDENTITY
			multimesh.set_instance_transform_2d(i, transform2d(words[1], sample) * flip)
		if multimesh.color_format:
			multimesh.set_instance_color(i, color(sample.color))
		if multimesh.custom_data_format:
			multimesh.set_instance_custom_data(i, color(sample.custom))
	return multimesh


func transform3d(way, s):
	var basis = Basis()
	match way:
		"whole":
			return Transform(vec3(s.axes[0]), vec3(s.axes[1]), vec3(s.axes[2]), vec3(s.position))
		"rotation":
			basis = Basis(Quat(s.quaternion[0], s.quaternion[1], s.quaternion[2], s.quaternion[3]))
		"euler":
			basis = Basis(vec3(s.turn))
		"yaw":
			basis = Basis(Vector3.UP, s.turn[0])
		"direction":
			basis = Transform().looking_at(vec3(s.turn), Vector3.UP).basis
		"basis":
			basis = Basis(vec3(s.basis[0]), vec3(s.basis[1]), vec3(s.basis[2]))
		"up":
			basis = tilt(s)
		"yaw_and_up":
			basis = tilt(s) * Basis(Vector3.UP, s.turn[0])
		"direction_and_up":
			basis = facing(s)
	return Transform(basis * Basis().scaled(vec3(s.scale)), vec3(s.position))


# The engine's maths take neither zero nor lengths whose square leaves the range of `f32`.
func unit(v, zero):
	var largest = max(abs(v[0]), max(abs(v[1]), abs(v[2])))
	return Vector3(v[0] / largest, v[1] / largest, v[2] / largest).normalized() if largest > 0 else zero


func tilt(s):
	var up = unit(s.up, Vector3.UP)
	var axis = Vector3.UP.cross(up).normalized() if up.x or up.z else Vector3.BACK
	return Basis(axis, Vector3.UP.angle_to(up))


# Along the up vector, the engine's roll is arbitrary. mmbuf's is the tilt and a quarter turn.
func facing(s):
	var up = unit(s.up, Vector3.UP)
	var ahead = unit(s.ahead, -tilt(s).z)
	if up.cross(ahead).length() < 1e-6:
		return tilt(s) * Basis(Vector3.RIGHT, sign(up.dot(ahead)) * PI / 2)
	return Transform().looking_at(ahead, up).basis


func transform2d(way, s):
	if way == "whole":
		return Transform2D(vec2(s.axes[0]), vec2(s.axes[1]), vec2(s.position))
	var angle = {"unturned": 0.0, "rotation": s.turn[0], "direction": vec2(s.turn).angle()}[way]
	return Transform2D(angle, vec2(s.position)) * Transform2D().scaled(vec2(s.scale))


func vec2(v):
	return Vector2(v[0], v[1])


func vec3(v):
	return Vector3(v[0], v[1], v[2])


func color(v):
	return Color(v[0], v[1], v[2], v[3])
