# Draws each case's buffer with its shader, an instance to a column, and reports their pixels.
extends SceneTree


func _initialize():
	var cases = JSON.parse_string(FileAccess.get_file_as_string("res://input.json"))
	var pixels = []
	for case in cases:
		pixels.append(await draw(case))
	FileAccess.open("res://output.json", FileAccess.WRITE).store_string(JSON.stringify(pixels))
	quit()


func draw(case):
	var multimesh = MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_3D if case.spatial else MultiMesh.TRANSFORM_2D
	multimesh.use_colors = case.colors
	multimesh.use_custom_data = case.get("custom", true)
	multimesh.instance_count = case.count
	multimesh.mesh = QuadMesh.new()
	multimesh.buffer = case.buffer.hex_decode().to_float32_array()
	var material = ShaderMaterial.new()
	material.shader = Shader.new()
	material.shader.code = case.shader
	if case.has("extras"):
		var bytes = case.extras.bytes.hex_decode()
		var layer_bytes = int(case.extras.width * case.extras.height * 4)
		var layers: Array[Image] = []
		for start in range(0, bytes.size(), layer_bytes):
			layers.append(Image.create_from_data(case.extras.width, case.extras.height, false, Image.FORMAT_RGBA8, bytes.slice(start, start + layer_bytes)))
		var texture = Texture2DArray.new()
		texture.create_from_images(layers)
		material.set_shader_parameter(case.extras.uniform, texture)

	var viewport = SubViewport.new()
	viewport.size = Vector2i(case.count * 8, 8)
	viewport.own_world_3d = true
	viewport.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	var node = MultiMeshInstance3D.new() if case.spatial else MultiMeshInstance2D.new()
	node.multimesh = multimesh
	if case.spatial:
		node.material_override = material
		var camera = Camera3D.new()
		camera.set_orthogonal(1, 0.1, 10)
		camera.position = Vector3(case.count / 2 - 0.5, 0, 1)
		viewport.add_child(camera)
	else:
		node.material = material
		node.transform = Transform2D(0, Vector2(8, 8), 0, Vector2(4, 4))
	viewport.add_child(node)
	root.add_child(viewport)
	for frame in 3:
		await RenderingServer.frame_post_draw
	var image = viewport.get_texture().get_image()
	viewport.queue_free()
	return range(case.count).map(func(i): return image.get_pixel(i * 8 + 4, 4).to_html(false))
