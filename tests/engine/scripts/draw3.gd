# draw.gd for Godot 3.
extends SceneTree


func _initialize():
	var file = File.new()
	file.open("res://input.json", File.READ)
	var pixels = []
	for case in parse_json(file.get_as_text()):
		pixels.append(yield(draw(case), "completed"))
	file.open("res://output.json", File.WRITE)
	file.store_string(to_json(pixels))
	file.close()
	quit()


# By way of bytes, since a script's floats would change the bits of the `u8` format.
func floats(hex):
	var out = StreamPeerBuffer.new()
	out.put_32(TYPE_REAL_ARRAY)
	out.put_32(hex.length() / 8)
	for i in hex.length() / 2:
		out.put_u8(("0x" + hex.substr(i * 2, 2)).hex_to_int())
	return bytes2var(out.data_array)


func draw(case):
	var multimesh = MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_3D if case.spatial else MultiMesh.TRANSFORM_2D
	multimesh.custom_data_format = MultiMesh.CUSTOM_DATA_8BIT if case.bytes else MultiMesh.CUSTOM_DATA_FLOAT
	multimesh.instance_count = case.count
	multimesh.mesh = QuadMesh.new()
	multimesh.set_as_bulk_array(floats(case.buffer))
	var material = ShaderMaterial.new()
	material.shader = Shader.new()
	material.shader.code = case.shader

	var viewport = Viewport.new()
	viewport.size = Vector2(case.count * 8, 8)
	viewport.own_world = true
	viewport.render_target_update_mode = Viewport.UPDATE_ALWAYS
	var node = MultiMeshInstance.new() if case.spatial else MultiMeshInstance2D.new()
	node.multimesh = multimesh
	if case.spatial:
		node.material_override = material
		var camera = Camera.new()
		camera.set_orthogonal(1, 0.1, 10)
		camera.translation = Vector3(case.count / 2 - 0.5, 0, 1)
		viewport.add_child(camera)
	else:
		node.material = material
		node.transform = Transform2D(Vector2(8, 0), Vector2(0, 8), Vector2(4, 4))
	viewport.add_child(node)
	root.add_child(viewport)
	for _frame in 3:
		yield(VisualServer, "frame_post_draw")
	var image = viewport.get_texture().get_data()
	viewport.queue_free()
	image.lock()
	var pixels = []
	for i in case.count:
		pixels.append(image.get_pixel(i * 8 + 4, 4).to_html(false))
	return pixels
