# Mixes setters and uploads under interpolation. It reports the different sets of cells that the
# frames after each upload cover, and where a setter after an upload comes to rest.
extends "res://stage3.gd"


func _initialize():
	set_up()
	node.multimesh.transform_format = MultiMesh.TRANSFORM_3D
	node.multimesh.instance_count = 1
	var results = []
	for x in [3, 5, 1]:
		yield(self, "physics_frame")
		if x != 1:
			move_to(7)
		upload([x])
		results.append(yield(watch(20), "completed"))
	yield(self, "physics_frame")
	upload([2])
	move_to(6)
	yield(watch(20), "completed")
	results.append(yield(watch(2), "completed"))
	report(results)


func move_to(x):
	node.multimesh.set_instance_transform(0, Transform(Basis(), Vector3(100 + x, 0, 0)))


func watch(count):
	var frames = {}
	for frame in count:
		yield(VisualServer, "frame_post_draw")
		frames[drawn()] = true
	return frames.keys()
