# Runs a scene for a few frames, and reports the share of the window that is not background.
extends SceneTree


func _initialize():
	change_scene_to_file(JSON.parse_string(FileAccess.get_file_as_string("res://input.json")))
	for frame in 5:
		await RenderingServer.frame_post_draw
	var image = root.get_texture().get_image()
	image.resize(100, 100, Image.INTERPOLATE_NEAREST)
	var background = RenderingServer.get_default_clear_color().v
	var covered = range(10000).filter(func(i): return absf(image.get_pixel(i % 100, i / 100).v - background) > 0.2)
	FileAccess.open("res://output.json", FileAccess.WRITE).store_string(str(covered.size() / 10000.0))
	quit()
