# Uploads the same two cubes in each tick, in time with a third that is not finite, and reports
# each different set of cells that a frame covers.
extends "res://stage3.gd"


func _initialize():
	set_up()
	var frames = {}
	for tick in 4:
		yield(self, "physics_frame")
		upload([1, 3] + ([NAN] if tick >= 2 else []))
		for frame in 5:
			yield(VisualServer, "frame_post_draw")
			frames[drawn()] = true
	report({"frames": frames.keys(), "refused": uploads.refuses_over_2_gib(node.multimesh)})
