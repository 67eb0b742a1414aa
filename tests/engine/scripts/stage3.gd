# A viewport that shows eight unit cells from X = 100 on, for the scripts that extend this.
extends SceneTree

var uploads
var viewport
var node


func set_up():
	var script = NativeScript.new()
	script.library = load("res://library.gdnlib")
	script.set("class_name", "Uploads")
	uploads = script.new()
	viewport = Viewport.new()
	viewport.size = Vector2(64, 8)
	viewport.own_world = true
	viewport.transparent_bg = true
	viewport.render_target_update_mode = Viewport.UPDATE_ALWAYS
	var camera = Camera.new()
	camera.set_orthogonal(1, 0.1, 10)
	camera.translation = Vector3(103.5, 0, 2)
	camera.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	viewport.add_child(camera)
	node = MultiMeshInstance.new()
	node.multimesh = MultiMesh.new()
	node.multimesh.mesh = CubeMesh.new()
	node.multimesh.mesh.size = Vector3.ONE
	viewport.add_child(node)
	root.add_child(viewport)


func upload(xs):
	var items = []
	for x in xs:
		items.append([Transform(Basis(), Vector3(100 + x, 0, 0)), Color.white, Color.white])
	uploads.solid(node.multimesh, items)


# The cells that the last frame covers, as text.
func drawn():
	var image = viewport.get_texture().get_data()
	image.lock()
	var cells = []
	for cell in 8:
		if image.get_pixel(cell * 8 + 4, 4).a > 0.5:
			cells.append(cell)
	return str(cells)


func report(results):
	var file = File.new()
	file.open("res://output.json", File.WRITE)
	file.store_string(to_json(results))
	file.close()
	quit()
