# Runs a scene for a few frames and stops it. It then frees the named nodes one by one, and reports
# the share of the window that changes with each. "none" is the share that changes with no node freed.
extends SceneTree


func _initialize():
	var input = JSON.parse_string(FileAccess.get_file_as_string("res://input.json"))
	change_scene_to_file(input.scene)
	for frame in 6:
		await RenderingServer.frame_post_draw
	paused = true
	physics_interpolation = false
	Engine.time_scale = 0.0
	await picture()
	var before = await picture()
	var shares = {}
	for name in ["none"] + input.nodes:
		if name != "none":
			current_scene.get_node(name).free()
		var after = await picture()
		var changed = range(0, after.size(), 3).filter(func(i): return after.slice(i, i + 3) != before.slice(i, i + 3))
		shares[name] = changed.size() * 3.0 / after.size()
		before = after
	FileAccess.open("res://output.json", FileAccess.WRITE).store_string(JSON.stringify(shares))
	quit()


func picture():
	await process_frame
	await RenderingServer.frame_post_draw
	var image = root.get_texture().get_image()
	image.convert(Image.FORMAT_RGB8)
	return image.get_data()
