extends RefCounted
## Which visual nodes are in the game's own 3D world, by what they do. Each set holds them as keys.

## A node that draws has entered the world, perhaps not for the first time.
signal geometry_found(node: Node3D)
## What the developer says of a node may have changed.
signal marked(node: Node)

const ScFates := preload("fates.gd")
const ScMarks := preload("marks.gd")

## Groups are compared whenever their sizes change, and once in this many frames.
const _GROUP_FRAMES := 30

var geometry: Dictionary[Node3D, bool] = {}
## The part of `geometry` that is GPU particles.
var emitters: Dictionary[GPUParticles3D, bool] = {}
var lights: Dictionary[Light3D, bool] = {}
var decals: Dictionary[Decal, bool] = {}
## Reflection probes and baked light.
var probes: Dictionary[VisualInstance3D, bool] = {}
var notifiers: Dictionary[VisibleOnScreenNotifier3D, bool] = {}

var _tree: SceneTree
var _arrivals: Dictionary[Node, bool] = {}
## Instance ids, since a node may be freed before its turn.
var _marked: Dictionary[int, bool] = {}
var _groups: Dictionary[StringName, Dictionary] = {ScMarks.ENTITY_GROUP: {}}


func _init(tree: SceneTree) -> void:
	_tree = tree
	tree.node_added.connect(_on_node_added)
	tree.node_removed.connect(_on_node_removed)
	for group in ScMarks.FATE_GROUPS:
		_groups[group] = {}
	for node in tree.root.find_children("*", "", true, false):
		_on_node_added(node)


## Sorts the nodes that have arrived. By now the game has finished setting them up.
func refresh() -> void:
	var arrivals := _arrivals
	_arrivals = {}
	for node in arrivals:
		if ScMarks.is_marker(node):
			_on_marker_changed(node)
			if not node.marks_changed.is_connected(_on_marker_changed):
				node.marks_changed.connect(_on_marker_changed.bind(node))
		elif node.has_meta(ScMarks.FATE) or ScMarks.is_entity(node):
			_marked[node.get_instance_id()] = true
	_compare_groups()
	var ids := _marked
	_marked = {}
	for id in ids:
		if is_instance_id_valid(id):
			marked.emit(instance_from_id(id))
	for node in arrivals:
		if node is Node3D and node.get_world_3d() == _tree.root.find_world_3d():
			_sort(node)


func _sort(node: Node3D) -> void:
	if node is Light3D:
		lights[node as Light3D] = true
	elif node is Decal:
		decals[node as Decal] = true
	elif node is VisibleOnScreenNotifier3D:
		notifiers[node as VisibleOnScreenNotifier3D] = true
	elif node is ReflectionProbe or node is VoxelGI or node is LightmapGI:
		probes[node as VisualInstance3D] = true
	elif ScFates.is_geometry(node):
		geometry[node] = true
		geometry_found.emit(node)
		if node is GPUParticles3D:
			emitters[node as GPUParticles3D] = true


## No signal says that a node has joined or left a group.
func _compare_groups() -> void:
	var is_due := Engine.get_process_frames() % _GROUP_FRAMES == 0
	for group in _groups:
		var before := _groups[group]
		if is_due or _tree.get_node_count_in_group(group) != before.size():
			_groups[group] = {}
			for node in _tree.get_nodes_in_group(group):
				_groups[group][node.get_instance_id()] = true
				if not before.erase(node.get_instance_id()):
					_marked[node.get_instance_id()] = true
			for id: int in before:
				_marked[id] = true


func _on_marker_changed(marker: Node) -> void:
	if marker.get_parent():
		_marked[marker.get_parent().get_instance_id()] = true


func _on_node_added(node: Node) -> void:
	_arrivals[node] = true


func _on_node_removed(node: Node) -> void:
	if ScMarks.is_marker(node):
		_on_marker_changed(node)
	if _arrivals.erase(node) or node is not Node3D:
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
