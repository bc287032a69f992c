extends Node
## Runs GDScript that a test sends, one line of JSON each way, and has what that code builds with.

## For a test to keep things in between calls.
var kept := {}
var main: Node3D:
	get:
		return get_tree().current_scene
var camera: Camera3D:
	get:
		return get_viewport().get_camera_3d()

var _peer := StreamPeerTCP.new()
var _request := PackedByteArray()


## Calls back on every frame, physics tick or input event, for as long as it is in the tree.
class Hook:
	extends Node

	var on_process := func(_delta: float) -> void: pass
	var on_physics := func(_delta: float) -> void: pass
	var on_input := func(_event: InputEvent) -> void: pass

	func _process(delta: float) -> void:
		on_process.call(delta)

	func _physics_process(delta: float) -> void:
		on_physics.call(delta)

	func _input(event: InputEvent) -> void:
		on_input.call(event)


func _ready() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	if name == "Remote" and OS.has_environment("PLAYGROUND_PORT"):
		_peer.connect_to_host("127.0.0.1", OS.get_environment("PLAYGROUND_PORT").to_int())


func _process(_delta: float) -> void:
	_peer.poll()
	if _peer.get_status() == StreamPeerTCP.STATUS_CONNECTED and _peer.get_available_bytes() > 0:
		_request.append_array(_peer.get_data(_peer.get_available_bytes())[1])
		if _request[-1] == 10:
			_answer(JSON.parse_string(_request.get_string_from_utf8()))
			_request.clear()


func box(at: Vector3, size := Vector3.ONE, parent: Node = null) -> MeshInstance3D:
	var node := MeshInstance3D.new()
	node.mesh = BoxMesh.new()
	node.mesh.size = size
	node.position = at
	(parent if parent else main).add_child(node)
	return node


func paint(color: Color, is_lit := false) -> StandardMaterial3D:
	var material := StandardMaterial3D.new()
	material.albedo_color = color
	if not is_lit:
		material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	return material


## Adds a node to the scene, with some properties set.
func add(node: Node, properties := {}) -> Node:
	for property: String in properties:
		node.set(property, properties[property])
	main.add_child(node)
	return node


func hook(properties: Dictionary) -> Node:
	return add(Hook.new(), properties)


## A unit cube, all of it bound to the one bone of the skeleton that is returned.
func skinned_cube(at: Vector3) -> Skeleton3D:
	var skeleton: Skeleton3D = add(Skeleton3D.new(), {"position": at})
	skeleton.add_bone("hip")
	var arrays := BoxMesh.new().get_mesh_arrays()
	var bones := PackedInt32Array()
	var weights := PackedFloat32Array()
	for vertex: Vector3 in arrays[Mesh.ARRAY_VERTEX]:
		bones.append_array([0, 0, 0, 0])
		weights.append_array([1.0, 0.0, 0.0, 0.0])
	arrays[Mesh.ARRAY_BONES] = bones
	arrays[Mesh.ARRAY_WEIGHTS] = weights
	var node := MeshInstance3D.new()
	node.mesh = ArrayMesh.new()
	node.mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	node.skin = skeleton.create_skin_from_rest_transforms()
	node.skeleton = ^".."
	skeleton.add_child(node)
	return skeleton


## A row of unit cubes, 2 m apart.
func grid(at: Vector3, cells: int) -> GridMap:
	var library := MeshLibrary.new()
	library.create_item(0)
	library.set_item_mesh(0, BoxMesh.new())
	var map: GridMap = add(GridMap.new(), {"mesh_library": library, "position": at - Vector3.ONE})
	for cell in cells:
		map.set_cell_item(Vector3i(cell, 0, 0), 0)
	return map


func frames(count: int) -> void:
	for frame in count:
		await get_tree().process_frame


## The window's pixels, as [width, height, base64 of 8-bit sRGB].
func screenshot() -> Array:
	await RenderingServer.frame_post_draw
	var image := get_viewport().get_texture().get_image()
	if image.get_format() in [Image.FORMAT_RGBH, Image.FORMAT_RGBAH]:  # HDR 2D is linear.
		for y in image.get_height():
			for x in image.get_width():
				image.set_pixel(x, y, image.get_pixel(x, y).linear_to_srgb())
	image.convert(Image.FORMAT_RGB8)
	return [image.get_width(), image.get_height(), Marshalls.raw_to_base64(image.get_data())]


func _answer(body: String) -> void:
	var script := GDScript.new()
	script.source_code = 'extends "res://remote.gd"\nfunc run():\n' + body.indent("    ")
	var reply := {}
	if script.reload() == OK:
		var runner: Node = script.new()
		runner.kept = kept
		runner.process_mode = PROCESS_MODE_ALWAYS
		add_child(runner)  # It stays, because the hooks that it made belong to it.
		reply.value = await runner.run()
	_peer.put_data((JSON.stringify(reply, "", false, true) + "\n").to_utf8_buffer())
