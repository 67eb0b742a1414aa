# Runs the main scene, and reports the pixels of two frames that are half a second apart.
extends SceneTree


func _initialize():
	change_scene_to_file(ProjectSettings.get_setting("application/run/main_scene"))
	var pictures = []
	for picture in 2:
		for frame in 5:
			await RenderingServer.frame_post_draw
		var image = root.get_texture().get_image()
		image.convert(Image.FORMAT_RGB8)
		pictures.append(Array(image.get_data()))
	FileAccess.open("res://output.json", FileAccess.WRITE).store_string(JSON.stringify(pictures))
	quit()
