# Uploads the same two cubes in each tick, in time with a third that is not finite, and reports
# each different set of cells that a frame covers.
extends SceneTree


func _initialize():
	var script = NativeScript.new()
	script.library = load("res://library.gdnlib")
	script.set("class_name", "Uploads")
	var uploads = script.new()
	var viewport = Viewport.new()
	viewport.size = Vector2(64, 8)
	viewport.own_world = true
	viewport.transparent_bg = true
	viewport.render_target_update_mode = Viewport.UPDATE_ALWAYS
	var camera = Camera.new()
	camera.set_orthogonal(1, 0.1, 10)
	camera.translation = Vector3(103.5, 0, 2)
	camera.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	viewport.add_child(camera)
	var node = MultiMeshInstance.new()
	node.multimesh = MultiMesh.new()
	node.multimesh.mesh = CubeMesh.new()
	node.multimesh.mesh.size = Vector3.ONE
	viewport.add_child(node)
	root.add_child(viewport)

	var frames = {}
	for tick in 4:
		yield(self, "physics_frame")
		var items = []
		for x in [101, 103] + ([NAN] if tick >= 2 else []):
			items.append([Transform(Basis(), Vector3(x, 0, 0)), Color.white, Color.white])
		uploads.solid(node.multimesh, items)
		for frame in 5:
			yield(VisualServer, "frame_post_draw")
			var image = viewport.get_texture().get_data()
			image.lock()
			var cells = []
			for cell in 8:
				if image.get_pixel(cell * 8 + 4, 4).a > 0.5:
					cells.append(cell)
			frames[str(cells)] = true
	var file = File.new()
	file.open("res://output.json", File.WRITE)
	file.store_string(to_json({"frames": frames.keys(), "refused": uploads.refuses_over_2_gib(node.multimesh)}))
	file.close()
	quit()
