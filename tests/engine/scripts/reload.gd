# In the editor, reloads the extension while its nodes have uploaders, and reports what they draw.
@tool
extends EditorPlugin


func _enter_tree():
	run()


func run():
	await get_tree().process_frame
	while EditorInterface.get_resource_filesystem().is_scanning():
		await get_tree().process_frame
	OS.low_processor_usage_mode = false
	var viewport = SubViewport.new()
	viewport.size = Vector2i(64, 8)
	viewport.own_world_3d = true
	viewport.transparent_bg = true
	viewport.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	var camera = Camera3D.new()
	camera.set_orthogonal(1, 0.1, 10)
	camera.position = Vector3(3.5, 0, 2)
	viewport.add_child(camera)
	var school = ClassDB.instantiate("School")
	school.multimesh = MultiMesh.new()
	school.multimesh.mesh = BoxMesh.new()
	viewport.add_child(school)
	add_child(viewport)

	var drawn = []
	for x in [1, 3, 6]:
		school.place(x)
		school.upload_many()
		school.forget_an_uploader(school.multimesh.get_rid())
		var status = GDExtensionManager.reload_extension("res://tests.gdextension")
		for frame in 3:
			await RenderingServer.frame_post_draw
		var image = viewport.get_texture().get_image()
		drawn.append([status, range(8).filter(func(cell): return image.get_pixel(cell * 8 + 4, 4).a > 0.5)])
		# The tree is watched for lights, and no callable may be left in an unloaded library.
		viewport.add_child(OmniLight3D.new())
	school.forget_an_uploader(school.multimesh.get_rid())
	print("reloaded: ", JSON.stringify(drawn))
	get_tree().quit()
