extends RefCounted
## Follows the game's meshes, and says which entities and poses have changed.

const ScBatchSource := preload("batch_source.gd")
const ScCensus := preload("census.gd")
const ScEntity := preload("entity.gd")
const ScFloats := preload("../wire/floats.gd")
const ScKinds := preload("kinds.gd")
const ScMeshSource := preload("mesh_source.gd")
const ScSource := preload("source.gd")

## Godot has no signal for a swapped mesh or material, so this many sources are checked a frame.
const _AUDITED_A_FRAME := 16

## By the node that each stands for.
var sources: Dictionary[Node3D, ScSource] = {}

var _kinds: ScKinds
var _entities: Dictionary[int, ScEntity] = {}
var _last_entity_id := 0
var _last_part_id := 0
var _cull_mask := 0
var _unaudited: Array = []
var _suspect: Dictionary[ScSource, bool] = {}
var _moving: Dictionary[ScSource, bool] = {}
var _changed: Dictionary[ScEntity, bool] = {}


func _init(census: ScCensus, kinds: ScKinds) -> void:
	_kinds = kinds
	census.geometry_found.connect(_adopt)


## Makes the next `write` describe everything, for a service that knows nothing.
func restart() -> void:
	_changed.clear()
	for source: ScSource in sources.values():
		source.entity.is_spawned = false
		source.parts = []
		source.described = []
		_suspect[source] = true


## Makes the next `write` check every source, instead of a few.
func audit_all() -> void:
	for source: ScSource in sources.values():
		_suspect[source] = true
		if source is ScBatchSource:
			source.expire()


## Adds the changes since the last call to a wire `Update`.
func write(update: Dictionary, cull_mask: int) -> void:
	if cull_mask != _cull_mask:
		_cull_mask = cull_mask
		audit_all()
	_audit_some()
	for source in _suspect:
		_examine(source)
	_suspect.clear()
	_write_entities(update)
	_write_poses(update)
	update.kinds = _kinds.take_unsent()


func _adopt(node: Node3D) -> void:
	if sources.has(node):
		return
	var source: ScSource
	if node.is_class("GridMap") or node is MultiMeshInstance3D:
		source = ScBatchSource.new()
	elif node.is_class("CSGShape3D") or (node is MeshInstance3D and node is not SoftBody3D):
		source = ScMeshSource.new()
	else:
		return
	# The entity is chosen once, so that a thing keeps its id wherever it is reparented.
	var root := ScEntity.root_of(node)
	if not _entities.has(root.get_instance_id()):
		_last_entity_id += 1
		_entities[root.get_instance_id()] = ScEntity.new(_last_entity_id, root)
	source.node = node
	source.entity = _entities[root.get_instance_id()]
	source.entity.source_count += 1
	source.moved.connect(_on_moved)
	source.altered.connect(_on_altered)
	source.dying.connect(_on_dying)
	sources[node] = source
	node.add_child(source, false, Node.INTERNAL_MODE_BACK)


func _on_moved(source: ScSource) -> void:
	source.settles_at = Engine.get_physics_frames() + 2
	_moving[source] = true


func _on_altered(source: ScSource) -> void:
	_suspect[source] = true
	_on_moved(source)


func _on_dying(source: ScSource) -> void:
	_set_parts(source, [])
	sources.erase(source.node)
	_suspect.erase(source)
	_moving.erase(source)
	source.entity.source_count -= 1
	if source.entity.source_count == 0:
		_entities.erase(source.entity.root_id)


func _audit_some() -> void:
	if _unaudited.is_empty():
		_unaudited = sources.values()
	for count in mini(_AUDITED_A_FRAME, _unaudited.size()):
		var source: Variant = _unaudited.pop_back()
		if is_instance_valid(source):
			_suspect[source] = true


func _examine(source: ScSource) -> void:
	var is_shown := source.is_inside_tree() and source.is_shown(_cull_mask)
	var signature := source.signature(_kinds) if is_shown else []
	if signature != source.described:
		source.described = signature
		if is_shown:
			_set_parts(source, source.describe(_kinds))
		else:
			_set_parts(source, [])


func _set_parts(source: ScSource, parts: Array[ScSource.ScPart]) -> void:
	if parts.is_empty() and source.parts.is_empty():
		return
	for index in parts.size():
		if index < source.parts.size():
			parts[index].id = source.parts[index].id
		else:
			_last_part_id += 1
			parts[index].id = _last_part_id
	source.parts = parts
	if parts:
		source.entity.sources[source] = true
	else:
		source.entity.sources.erase(source)
	_changed[source.entity] = true


func _write_entities(update: Dictionary) -> void:
	var spawns: Array[Dictionary] = []
	var despawns: Array[int] = []
	for entity in _changed:
		var parts: Array[Dictionary] = []
		for source: ScSource in entity.sources:
			_moving[source] = true
			for part in source.parts:
				part.sent = null
				parts.append(
					{"id": part.id, "kind": part.kind, "bone": part.bone, "color": part.color}
				)
		if parts:
			spawns.append(
				{"id": entity.id, "category": entity.category, "name": entity.name, "parts": parts}
			)
		elif entity.is_spawned:
			despawns.append(entity.id)
		entity.is_spawned = not parts.is_empty()
	_changed.clear()
	update.spawns = spawns
	update.despawns = despawns


func _write_poses(update: Dictionary) -> void:
	var ids := PackedInt32Array()
	var poses := PackedFloat32Array()
	for source: ScSource in _moving.keys():
		if source.parts:
			var world_from_node := source.node.get_global_transform_interpolated()
			for part in source.parts:
				var world_from_box := (
					world_from_node * source.node_from_mesh(part) * part.mesh_from_box
				)
				if world_from_box != part.sent:
					part.sent = world_from_box
					ids.append(part.id)
					poses.append_array(ScFloats.of_transform(world_from_box))
		if Engine.get_physics_frames() >= source.settles_at:
			_moving.erase(source)
	if ids:
		update.poses = {"parts": ids.to_byte_array(), "world_from_box": poses.to_byte_array()}
