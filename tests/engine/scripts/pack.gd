# Packs the benchmark's project for the release template.
extends SceneTree


func _initialize():
	var packer = PCKPacker.new()
	packer.pck_start("res://game.pck")
	for file in ["project.godot", "bench.gdextension", ".godot/extension_list.cfg", ".godot/global_script_class_cache.cfg", "main.tscn"]:
		packer.add_file("res://" + file, "res://" + file)
	packer.flush()
	quit()
