# Runs each case's compute shader on a buffer of the given size, and reports the buffer.
extends SceneTree


func _initialize():
	var cases = JSON.parse_string(FileAccess.get_file_as_string("res://input.json"))
	var device = RenderingServer.create_local_rendering_device()
	var buffers = cases.map(func(case): return run(device, case))
	device.free()
	FileAccess.open("res://output.json", FileAccess.WRITE).store_string(JSON.stringify(buffers))
	quit()


func run(device, case):
	var source = RDShaderSource.new()
	source.source_compute = case.shader
	var spirv = device.shader_compile_spirv_from_source(source)
	if spirv.compile_error_compute:
		push_error(spirv.compile_error_compute + case.shader)
		return ""
	var shader = device.shader_create_from_spirv(spirv)
	# Not zeroes, so that a slot which the shader skips cannot pass for padding.
	var stale = PackedByteArray()
	stale.resize(case.bytes)
	stale.fill(0x55)
	var buffer = device.storage_buffer_create(stale.size(), stale)
	var uniform = RDUniform.new()
	uniform.uniform_type = RenderingDevice.UNIFORM_TYPE_STORAGE_BUFFER
	uniform.add_id(buffer)
	var list = device.compute_list_begin()
	device.compute_list_bind_compute_pipeline(list, device.compute_pipeline_create(shader))
	device.compute_list_bind_uniform_set(list, device.uniform_set_create([uniform], shader, 0), 0)
	device.compute_list_dispatch(list, case.count, 1, 1)
	device.compute_list_end()
	device.submit()
	device.sync()
	var bytes = device.buffer_get_data(buffer)
	device.free_rid(buffer)
	device.free_rid(shader)
	return bytes.hex_encode()
