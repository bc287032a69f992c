extends SubViewport
## Holds scenes that the game would spawn only later, so that they can be photographed now.
##
## They are in the game's world, far below it, and without their scripts. This viewport never
## draws: it keeps their cameras, listeners and 2D nodes out of the game's own.

const _DEPTH_METRES := 1000.0
const _SPACING_METRES := 100.0

var _addon: String = get_script().resource_path.get_base_dir().get_base_dir()
var _paths: Array[String] = []


func _init() -> void:
	process_mode = PROCESS_MODE_DISABLED
	render_target_update_mode = UPDATE_DISABLED
	gui_disable_input = true


## Adds all of the scenes, or none and returns why. One that is there already is passed over.
func include(paths: Array) -> String:
	var scenes: Array[PackedScene] = []
	for path: String in paths:
		if not ResourceLoader.exists(path):
			return "the game has no scene %s" % path
		var scene := load(path) as PackedScene
		if scene == null or not scene.can_instantiate():
			return "%s is not a scene that Godot can load" % path
		scenes.append(scene)
	for scene in scenes:
		if scene.resource_path not in _paths:
			_add(_without_scripts(scene).instantiate())
			_paths.append(scene.resource_path)
	return ""


func _add(root: Node) -> void:
	for node: Node in [root] + root.find_children("*", "", true, false):
		_make_inert(node)
	var place := Node3D.new()
	place.position = Vector3(_SPACING_METRES * _paths.size(), -_DEPTH_METRES, 0.0)
	place.add_child(root)
	add_child(place)


## A script that is taken off a node has run its `_init` and its setters, so the scene is edited.
func _without_scripts(scene: PackedScene) -> PackedScene:
	var bundle: Dictionary = scene.get(&"_bundled").duplicate()
	var values: Array = bundle.variants.duplicate()
	for index in values.size():
		if values[index] is PackedScene:
			values[index] = _without_scripts(values[index])
		elif values[index] is Script and not values[index].resource_path.begins_with(_addon):
			values[index] = null
	var copy := PackedScene.new()
	bundle.merge({"variants": values, "conn_count": 0, "conns": PackedInt32Array()}, true)
	copy.set(&"_bundled", bundle)
	copy.set_path_cache(scene.resource_path)  # Entities and categories come from it.
	return copy


## Most of its other classes are in modules that a custom build may lack.
static func _make_inert(node: Node) -> void:
	node.process_mode = PROCESS_MODE_INHERIT
	for group in node.get_groups():
		if not group.begins_with("statecast") and not group.begins_with("_"):
			node.remove_from_group(group)
	if node is CollisionObject3D or node is SoftBody3D:
		node.disable_mode = CollisionObject3D.DISABLE_MODE_REMOVE
	elif node is WorldEnvironment:
		node.environment = null
		node.camera_attributes = null
		node.compositor = null
	elif node is DirectionalLight3D or node is VisibleOnScreenNotifier3D:
		node.layers = 0
	elif node is SubViewport:
		node.disable_3d = true
	elif node is Window:
		node.visible = false
	elif node.get_class().begins_with("AudioStreamPlayer"):
		node.autoplay = false
	elif node.is_class("CSGShape3D"):
		node.use_collision = false
	elif node.is_class("GridMap"):
		node.collision_layer = 0
		node.bake_navigation = false
	elif node.is_class("NavigationRegion3D") or node.is_class("NavigationLink3D"):
		node.enabled = false
