# Uploads through the gdnative library into one MultiMesh, and reports for each upload how many
# instances read back equal to those of a twin that the engine's setters filled.
extends SceneTree


func _initialize():
	var script = NativeScript.new()
	script.library = load("res://library.gdnlib")
	script.set("class_name", "Uploads")
	var uploads = script.new()
	var multimesh = MultiMesh.new()
	multimesh.instance_count = 5
	multimesh.visible_instance_count = 1
	seed(3)
	var equal = []
	for count in [100, 3, 0, 40]:
		var solid = count != 40
		var items = []
		for i in count:
			var transform = Transform(v3(), v3(), v3(), v3()) if solid else Transform2D(v2(), v2(), v2())
			# White and these bytes read as a quiet and a signalling NaN.
			var tint = [Color.white, Color8(1, 0, 128), Color(randf(), randf(), randf())][min(i, 2)]
			items.append([transform, tint, Color(randf(), randf(), randf(), randf())])
		uploads.call("solid" if solid else "flat", multimesh, items)
		equal.append([multimesh.instance_count, multimesh.visible_instance_count, count_equal(multimesh, items, solid)])
	var file = File.new()
	file.open("res://output.json", File.WRITE)
	file.store_string(to_json(equal))
	file.close()
	quit()


func count_equal(multimesh, items, solid):
	var twin = MultiMesh.new()
	twin.transform_format = MultiMesh.TRANSFORM_3D if solid else MultiMesh.TRANSFORM_2D
	twin.color_format = MultiMesh.COLOR_8BIT if solid else MultiMesh.COLOR_FLOAT
	twin.custom_data_format = MultiMesh.CUSTOM_DATA_FLOAT if solid else MultiMesh.CUSTOM_DATA_8BIT
	twin.instance_count = items.size()
	var properties = ["transform" if solid else "transform_2d", "color", "custom_data"]
	var equal = 0
	for i in items.size():
		var same = true
		for k in 3:
			twin.call("set_instance_" + properties[k], i, items[i][k])
			same = same and twin.call("get_instance_" + properties[k], i) == multimesh.call("get_instance_" + properties[k], i)
		equal += int(same)
	return equal


func v2():
	return Vector2(randf(), randf())


func v3():
	return Vector3(randf(), randf(), randf())
