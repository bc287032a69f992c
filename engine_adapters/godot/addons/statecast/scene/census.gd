extends RefCounted
## Which visual nodes are in the game's own 3D world, by what they do. Each set holds them as keys.

## A node that draws has entered the world, perhaps not for the first time.
signal geometry_found(node: Node3D)

var geometry: Dictionary[Node3D, bool] = {}
## The part of `geometry` that is GPU particles.
var emitters: Dictionary[GPUParticles3D, bool] = {}
var lights: Dictionary[Light3D, bool] = {}
var decals: Dictionary[Decal, bool] = {}
## Reflection probes and baked light.
var probes: Dictionary[VisualInstance3D, bool] = {}
var notifiers: Dictionary[VisibleOnScreenNotifier3D, bool] = {}

var _tree: SceneTree
var _arrivals: Dictionary[Node3D, bool] = {}


func _init(tree: SceneTree) -> void:
	_tree = tree
	tree.node_added.connect(_on_node_added)
	tree.node_removed.connect(_on_node_removed)
	for node in tree.root.find_children("*", "Node3D", true, false):
		_on_node_added(node)


## Sorts the nodes that have arrived. By now the game has finished setting them up.
func refresh() -> void:
	var arrivals := _arrivals
	_arrivals = {}
	for node in arrivals:
		if node.get_world_3d() != _tree.root.find_world_3d():
			continue
		if node is Light3D:
			lights[node as Light3D] = true
		elif node is Decal:
			decals[node as Decal] = true
		elif node is VisibleOnScreenNotifier3D:
			notifiers[node as VisibleOnScreenNotifier3D] = true
		elif node is ReflectionProbe or node is VoxelGI or node is LightmapGI:
			probes[node as VisualInstance3D] = true
		elif node is GeometryInstance3D or node.is_class("GridMap"):
			geometry[node] = true
			geometry_found.emit(node)
			if node is GPUParticles3D:
				emitters[node as GPUParticles3D] = true


func _on_node_added(node: Node) -> void:
	# GridMap is in a module that a custom build may lack, so its name is not used as a type.
	if node is VisualInstance3D or node.is_class("GridMap"):
		_arrivals[node as Node3D] = true


func _on_node_removed(node: Node) -> void:
	if node is not Node3D or _arrivals.erase(node):
		return
	if node is Light3D:
		lights.erase(node)
	elif node is Decal:
		decals.erase(node)
	elif node is VisibleOnScreenNotifier3D:
		notifiers.erase(node)
	elif node is GPUParticles3D:
		emitters.erase(node)
	elif node is VisualInstance3D:
		probes.erase(node)
	geometry.erase(node)
