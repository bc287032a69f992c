extends RefCounted
## The table of entities: which node each belongs to, what the game has said of them, and what the
## service has yet to hear. Functions that take a game's word return why they refuse it, or nothing.

## The meshes under `node` may now belong to another entity.
signal regrouped(node: Node)

const ScAttributes := preload("attributes.gd")
const ScEntity := preload("entity.gd")
const ScMarks := preload("marks.gd")
const ScRota := preload("rota.gd")
const ScSource := preload("source.gd")

## An instanced scene of more nodes is a level, not a thing.
const _LEVEL_NODES := 256
## A Dictionary can be edited in place, with no signal, so this many are read again each tick.
const _REREAD_A_TICK := 8
const _SPARE := 1024

## By the node that each stands for. The tracker fills it.
var sources: Dictionary[Node3D, ScSource] = {}

var _tree: SceneTree
## By the instance id of the root.
var _entities: Dictionary[int, ScEntity] = {}
var _most_entities := _SPARE
var _last_id := 0
var _levels: Dictionary[String, bool] = {}
var _marked := ScRota.new()
var _related: Dictionary[ScEntity, bool] = {}
## What the service has, by id.
var _spawned: Dictionary[int, bool] = {}
var _to_respawn: Dictionary[ScEntity, bool] = {}
var _to_amend: Dictionary[ScEntity, bool] = {}


func _init(tree: SceneTree) -> void:
	_tree = tree
	tree.node_added.connect(_on_node_came_or_went)
	tree.node_removed.connect(_on_node_came_or_went)


## The entity that a mesh would join if it were new: the nearest marked one above it; else its
## physics body; else its instanced scene; else its own.
func for_mesh(node: Node3D) -> ScEntity:
	var near: Node = null
	var scene: Node = null
	var ancestor: Node = node
	while ancestor and ancestor != _tree.root:
		var is_top := ancestor == _tree.current_scene and ancestor != node
		if ScMarks.is_entity(ancestor) and not is_top:
			return _rooted_at(ancestor)
		if (
			near == null
			and (ancestor is CollisionObject3D or (_is_declared(ancestor) and not is_top))
		):
			near = ancestor
		if scene == null and ancestor.scene_file_path and not _is_level(ancestor):
			scene = ancestor
		ancestor = ancestor.get_parent()
	return _rooted_at(near if near else (scene if scene else node))


## The entity that a script means by `node`: the one that it is a piece of, else its own.
func of_node(node: Node, must_exist := true) -> ScEntity:
	if node is Node3D and sources.has(node):
		return sources[node as Node3D].entity
	if node is GeometryInstance3D or node.is_class("GridMap"):
		return for_mesh(node)
	var body: Node = null
	var ancestor := node
	while ancestor and (ancestor == node or ancestor != _tree.current_scene):
		if ScMarks.is_entity(ancestor):
			return _rooted_at(ancestor)
		if body == null and ancestor is CollisionObject3D:
			body = ancestor
		ancestor = ancestor.get_parent()
	if body or must_exist:
		return _rooted_at(body if body else node)
	return _entities.get(node.get_instance_id())


## Call it when an entity's parts have changed.
func touch(entity: ScEntity) -> void:
	_to_respawn[entity] = true


func set_attribute(entity: ScEntity, name: Variant, value: Variant) -> String:
	var refusal := ScAttributes.refusal(name, value)
	if refusal:
		return refusal
	name = String(name)
	if value != null and entity.attributes.size() >= ScAttributes.MOST:
		if not entity.attributes.has(name):
			return "attribute '%s' is past the limit of %d" % [name, ScAttributes.MOST]
	_declare(entity)
	if not is_same(entity.attributes.get(name), value):
		entity.attributes[name] = value
		if value == null:
			entity.attributes.erase(name)
		if _spawned.has(entity.id):
			entity.unsent[name] = value
			_to_amend[entity] = true
		if entity.unsent.size() > ScAttributes.MOST:
			entity.unsent = {}
			touch(entity)
	return ""


func set_relation(entity: ScEntity, name: Variant, targets: Array[Node]) -> String:
	var refusal := ScAttributes.name_refusal(name, "a relation")
	if refusal:
		return refusal
	name = String(name)
	if targets.size() > ScAttributes.MOST_TARGETS:
		return "relation '%s' is past the limit of %d targets" % [name, ScAttributes.MOST_TARGETS]
	if targets.has(null):
		return "a target of relation '%s' is not a node, or the path of one" % name
	if targets and entity.relations.size() >= ScAttributes.MOST and not entity.relations.has(name):
		return "relation '%s' is past the limit of %d" % [name, ScAttributes.MOST]
	_declare(entity)
	var ids := PackedInt64Array()
	for node in targets:
		var target := of_node(node)
		target.is_target = true
		_declare(target)
		ids.append(target.id)
	entity.relations[name] = ids
	if ids.is_empty():
		entity.relations.erase(name)
	_related[entity] = true
	if _spawned.has(entity.id):
		_to_amend[entity] = true
	return ""


## Takes in what has changed in a node's marks, and warns of mistakes in them.
func read_marks(node: Node) -> void:
	for mistake in ScMarks.mistakes(node):
		_warn(node, mistake)
	var is_group := ScMarks.is_entity(node)
	if is_group or _entities.has(node.get_instance_id()):
		var entity := _rooted_at(node)
		if is_group:
			_declare(entity)
			_marked.add(entity)
		elif entity.is_group:
			entity.is_declared = false
			_marked.erase(entity)
			touch(entity)
		if is_group or entity.is_group:
			_read(entity, node)
		entity.is_group = is_group


## Makes the next `write` describe everything, for a service that knows nothing.
func restart() -> void:
	_spawned.clear()
	_to_amend.clear()
	_to_respawn.clear()
	for entity: ScEntity in _entities.values():
		if entity.is_declared:
			touch(entity)


## Adds the changes since the last call to a wire `Update`. Returns the sources that were spawned,
## whose parts all need poses.
func write(update: Dictionary) -> Array[ScSource]:
	for entity: ScEntity in _marked.take(_REREAD_A_TICK):
		if entity.root():
			_read(entity, entity.root())
		else:
			_marked.erase(entity)
	var spawned: Array[ScSource] = []
	if _to_respawn.is_empty() and _to_amend.is_empty():
		return spawned
	update.despawns = _settle_presence()
	update.spawns = []
	for entity in _to_respawn:
		if _spawned.has(entity.id):
			update.spawns.append(_spawn(entity))
			spawned.append_array(entity.sources.keys())
	update.changes = []
	for entity in _to_amend:
		if _spawned.has(entity.id) and (entity.unsent or entity.relations or entity.sent_relations):
			var attributes := ScAttributes.messages(entity.unsent)
			var relations := _changed_relations(entity)
			entity.unsent = {}
			if attributes or relations:
				update.changes.append(
					{"id": entity.id, "attributes": attributes, "relations": relations}
				)
	_to_respawn.clear()
	_to_amend.clear()
	return spawned


static func _warn(node: Node, problem: String) -> void:
	if problem:
		push_warning("Statecast: on the node '%s', %s" % [node.name, problem])


func _rooted_at(node: Node) -> ScEntity:
	var key := node.get_instance_id()
	if not _entities.has(key):
		if _entities.size() > _most_entities:
			_forget_freed()
		_last_id += 1
		_entities[key] = ScEntity.new(_last_id, node)
	return _entities[key]


## A node that is out of the tree may come back, and nothing says when it is freed.
func _forget_freed() -> void:
	for key: int in _entities.keys():
		var entity := _entities[key]
		if not is_instance_id_valid(key) and entity.sources.is_empty():
			_entities.erase(key)
			_related.erase(entity)
			_marked.erase(entity)
			if not _spawned.has(entity.id):
				_to_respawn.erase(entity)
	_most_entities = 2 * _entities.size() + _SPARE


func _is_declared(node: Node) -> bool:
	var entity: ScEntity = _entities.get(node.get_instance_id())
	return entity != null and entity.is_declared


func _is_level(scene: Node) -> bool:
	if scene == _tree.current_scene or scene.get_parent() == _tree.root:
		return true
	if not _levels.has(scene.scene_file_path):
		_levels[scene.scene_file_path] = scene.find_children("*").size() > _LEVEL_NODES
	return _levels[scene.scene_file_path]


func _declare(entity: ScEntity) -> void:
	if not entity.is_declared:
		entity.is_declared = true
		if not _spawned.has(entity.id):
			touch(entity)
		if entity.root():
			regrouped.emit(entity.root())


## Only what differs from the last reading is applied, so what a script has set since then stays.
func _read(entity: ScEntity, node: Node) -> void:
	if entity.set_category(ScMarks.category_of(node).left(ScAttributes.NAME_CHARACTERS)):
		touch(entity)
	var attributes := ScMarks.attributes_of(node)
	if attributes != entity.marked_attributes:
		for name: Variant in attributes.merged(entity.marked_attributes):
			if not is_same(attributes.get(name), entity.marked_attributes.get(name)):
				_warn(node, set_attribute(entity, name, attributes.get(name)))
		entity.marked_attributes = attributes
	var relations := ScMarks.relations_of(node)
	for name: Variant in relations.merged(entity.marked_relations):
		var targets: Array[Node] = []
		targets.assign(relations.get(name, []).filter(is_instance_valid))
		var keys := targets.map(func(target: Node) -> int: return target.get_instance_id())
		if keys != entity.marked_relations.get(name, []):
			entity.marked_relations[name] = keys
			_warn(node, set_relation(entity, name, targets))


## Works out who is there now, before any relation is written. Returns the ids of those that go.
func _settle_presence() -> Array[int]:
	var gone: Array[int] = []
	var have_targets_changed := false
	for entity in _to_respawn:
		var is_there := not entity.sources.is_empty()
		if not is_there and entity.is_declared:
			is_there = entity.root() != null and entity.root().is_inside_tree()
		if is_there != _spawned.has(entity.id):
			have_targets_changed = have_targets_changed or entity.is_target
			if is_there:
				_spawned[entity.id] = true
			else:
				_spawned.erase(entity.id)
				gone.append(entity.id)
	if have_targets_changed:
		_to_amend.merge(_related)
	return gone


func _spawn(entity: ScEntity) -> Dictionary:
	var parts: Array[Dictionary] = []
	for source: ScSource in entity.sources:
		for part in source.parts:
			parts.append({"id": part.id, "kind": part.kind, "bone": part.bone, "color": part.color})
	var message := {
		"id": entity.id, "category": entity.category, "name": entity.name, "parts": parts
	}
	if entity.is_declared:
		entity.unsent = {}
		entity.sent_relations = {}
		message.attributes = ScAttributes.messages(entity.attributes)
		message.relations = _changed_relations(entity)
	return message


## The wire's `Relation`s that differ from those sent. Only targets that are there count.
func _changed_relations(entity: ScEntity) -> Array[Dictionary]:
	var changed: Array[Dictionary] = []
	for name: String in entity.relations.merged(entity.sent_relations):
		var present := PackedInt64Array()
		for id: int in entity.relations.get(name, []):
			if _spawned.has(id):
				present.append(id)
		if present != entity.sent_relations.get(name, PackedInt64Array()):
			changed.append({"name": name, "targets": present})
			entity.sent_relations[name] = present
			if present.is_empty():
				entity.sent_relations.erase(name)
	return changed


func _on_node_came_or_went(node: Node) -> void:
	if _is_declared(node):
		touch(_entities[node.get_instance_id()])
