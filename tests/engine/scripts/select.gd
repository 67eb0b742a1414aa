# Clicks on the demo's army and drags a box over it, and reports how many pixels glow each time.
extends SceneTree


func _initialize():
	change_scene_to_file("army.tscn")
	var counts = [await glowing()]
	var size = root.get_visible_rect().size
	# The soldiers stand at random, so several points are tried.
	var clicked = 0
	for attempt in 12:
		var point = size * Vector2(0.2 + 0.05 * attempt, 0.32)
		drag(point, point)
		clicked = await glowing()
		if clicked > 3:
			break
	drag(size * Vector2(0.9, 0.9), size * Vector2(0.1, 0.3))
	counts.append_array([clicked, await glowing()])
	FileAccess.open("res://output.json", FileAccess.WRITE).store_string(JSON.stringify(counts))
	quit()


func drag(from, to):
	for pressed in [true, false]:
		var event = InputEventMouseButton.new()
		event.button_index = MOUSE_BUTTON_LEFT
		event.pressed = pressed
		event.position = from if pressed else to
		root.push_input(event, true)


func glowing():
	for frame in 2:
		await process_frame
		await RenderingServer.frame_post_draw
	var image = root.get_texture().get_image()
	var count = 0
	for y in image.get_height():
		for x in image.get_width():
			var color = image.get_pixel(x, y)
			count += int(color.r > 0.95 and color.g > 0.85 and color.b < 0.85)
	return count
