# Starts the benchmark for Godot 3.
extends SceneTree


func _initialize():
	var script = NativeScript.new()
	script.library = load("res://library.gdnlib")
	script.set("class_name", "Bench")
	script.new().run()
	quit()
