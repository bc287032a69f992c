extends RefCounted
## Writes the wire's `Update`s: all that the service does not yet know of the game.
##
## A call that is given something wrong logs an error that says what, and changes nothing.

const ScAttributes := preload("attributes.gd")
const ScCensus := preload("census.gd")
const ScControls := preload("controls.gd")
const ScFates := preload("fates.gd")
const ScKinds := preload("kinds.gd")
const ScLighting := preload("lighting.gd")
const ScMarks := preload("marks.gd")
const ScTracker := preload("tracker.gd")

## A game that keeps making meshes would grow the table of kinds for ever, so it is started afresh
## once it has doubled and grown by this many.
const _SPARE_KINDS := 1024
## The service's limit for one update. More wait for the next, up to as many again.
const _MOST_EVENTS := 16_384

var tick := 0
var time := 0.0
var census: ScCensus
var tracker: ScTracker
var controls := ScControls.new()
## Every view's camera, if there are several. Levels of detail follow the nearest.
var cameras: Array[Camera3D] = []

var _root: Window
var _kinds := ScKinds.new()
var _lighting: ScLighting
var _is_full := true
var _most_kinds := _SPARE_KINDS
var _sent := {}
var _events: Array[Dictionary] = []
## How many of them are from earlier ticks.
var _old_events := 0
var _is_for_capture := false


func _init(tree: SceneTree) -> void:
	_root = tree.root
	_root.window_input.connect(controls.notice)
	census = ScCensus.new(tree)
	tracker = ScTracker.new(tree, census, _kinds)
	_lighting = ScLighting.new(census, _kinds)


## From now on the state serves a bake: it has every level of detail and each kind's revision, and
## events wait for the next update, however many ticks away that is.
func prepare_for_capture() -> void:
	_is_for_capture = true
	tracker.shows_every_level = true
	_kinds.gives_revisions = true


## Counts a frame of the game, which took `seconds`.
func advance(seconds: float) -> void:
	tick += 1
	time += seconds
	if _old_events > 0 and not _is_for_capture:  # Their tick had nobody to tell.
		_events = _events.slice(_old_events)
	_old_events = _events.size()
	controls.advance()
	census.refresh()


## Makes the next update a full one.
func restart() -> void:
	_is_full = true
	_sent.clear()
	_kinds.forget()
	tracker.restart()


## The next update, without its views. `camera` may be null.
func write(camera: Camera3D, settings: Dictionary) -> Dictionary:
	if _kinds.count() > _most_kinds:
		restart()
	var update := {"tick": tick, "time": time, "full": _is_full}
	var eyes := _look_from(camera)
	tracker.write(update)
	if _is_full:
		_most_kinds = 2 * _kinds.count() + _SPARE_KINDS
	_is_full = false
	if camera:
		_write_if_changed(update, "environment", _lighting.read(camera, eyes))
	if _events:
		update.events = _events.slice(0, _MOST_EVENTS)
		_events = _events.slice(_MOST_EVENTS)
	_old_events = 0
	_write_if_changed(update, "input", controls.read())
	_write_if_changed(update, "settings", settings)
	return update


## {path, type, fate, reason} for each node in the tree that is drawn or gives light.
func inventory() -> Array[Dictionary]:
	census.refresh()
	var camera := _root.get_camera_3d()
	if cameras and is_instance_valid(cameras[0]) and cameras[0].is_inside_tree():
		camera = cameras[0]
	var eyes := _look_from(camera)
	if camera:
		_lighting.read(camera, eyes)
	tracker.audit_all()
	var other_layers := 0
	for other: Camera3D in _root.find_children("*", "Camera3D", true, false):
		if other.current and other.get_world_3d() == _root.find_world_3d():
			other_layers |= other.cull_mask
	var rows := ScFates.list(_root, _judge.bind(camera != null, other_layers))
	for row in rows:
		row.path = "/%s/%s" % [_root.name, row.path]
	return rows


## What must be drawn natively over the frame, as of the last update. Do not change the array.
func native_nodes() -> Array[VisualInstance3D]:
	return tracker.native_nodes()


## The id of the entity that `node` is, or is a piece of. It is 0 if there is none.
func entity_id(node: Node) -> int:
	var entity := tracker.entities.of_node(node, false) if is_instance_valid(node) else null
	return entity.id if entity else 0


## Makes `node` an entity, of all the meshes under it. Empty text takes that back.
func set_category(node: Node, text: String) -> void:
	var refusal := _node_refusal(node)
	if refusal.is_empty() and text.length() > ScAttributes.NAME_CHARACTERS:
		refusal = "a category has at most %d characters" % ScAttributes.NAME_CHARACTERS
	if _accepts("set_category", refusal):
		_mark(node, ScMarks.CATEGORY, text.strip_edges())


## `fate` is "exported", "native" or "skipped", for `node` and all under it. Empty is automatic.
func set_fate(node: Node, fate: String) -> void:
	var refusal := _node_refusal(node)
	if refusal.is_empty() and fate and not ScMarks.fate_named(fate):
		refusal = "'%s' is not one of %s" % [fate, ", ".join(ScMarks.FATES)]
	if _accepts("set_fate", refusal):
		_mark(node, ScMarks.FATE, ScMarks.fate_named(fate))


## `value` is a bool, int, float or String. Null removes the attribute.
func set_attribute(node: Node, name: String, value: Variant) -> void:
	if _accepts("set_attribute", _node_refusal(node)):
		var entity := tracker.entities.of_node(node)
		_accepts("set_attribute", tracker.entities.set_attribute(entity, name, value))


## `targets` are nodes, or paths from `node`. None removes the relation.
func set_relation(node: Node, name: String, targets: Array) -> void:
	if _accepts("set_relation", _node_refusal(node)):
		var entity := tracker.entities.of_node(node)
		var nodes := ScMarks.targets(node, targets)
		_accepts("set_relation", tracker.entities.set_relation(entity, name, nodes))


## Sends an event with this tick. `node`, which may be null, is the entity that it concerns.
func emit_event(name: String, node: Node = null, attributes := {}) -> void:
	var refusal := ScAttributes.name_refusal(name, "an event")
	if attributes.size() > ScAttributes.MOST:
		refusal = "an event has at most %d attributes" % ScAttributes.MOST
	if _events.size() >= 2 * _MOST_EVENTS:
		refusal = "%d events are waiting to be sent already" % _events.size()
	for key: Variant in attributes:
		if refusal:
			break
		refusal = ScAttributes.refusal(key, attributes[key])
	if _accepts("emit_event", refusal):
		var messages := ScAttributes.messages(attributes)
		_events.append({"name": name, "entity": entity_id(node), "attributes": messages})


static func _node_refusal(node: Node) -> String:
	return "" if is_instance_valid(node) else "the node is null or has been freed"


static func _accepts(function: String, refusal: String) -> bool:
	if refusal:
		push_error("Statecast.%s: %s" % [function, refusal])
	return refusal.is_empty()


func _mark(node: Node, key: StringName, text: String) -> void:
	if not is_same(node.get_meta(key, ""), text):
		node.set_meta(key, text)
		if text.is_empty():
			node.remove_meta(key)
		tracker.read_marks(node)


## Tells the tracker of the cameras, and returns where they are.
func _look_from(camera: Camera3D) -> PackedVector3Array:
	var eyes := PackedVector3Array()
	if camera:
		eyes.append(camera.global_position)
		for other: Variant in cameras:
			if is_instance_valid(other) and other != camera and other.is_inside_tree():
				eyes.append(other.global_position)
	tracker.look_from(camera.cull_mask if camera else ScFates.EVERY_LAYER, eyes)
	return eyes


func _judge(node: Node3D, knows_sun: bool, other_layers: int) -> Dictionary:
	var verdict := tracker.judge(node)
	if verdict.reason == ScFates.UNSEEN and ScFates.layers_of(node) & other_layers:
		return ScFates.verdict(ScFates.NATIVE, "only another viewport sees it, which draws itself")
	var is_sun: bool = node is DirectionalLight3D and verdict.fate == ScFates.EXPORTED
	if is_sun and knows_sun and node.get_instance_id() != _lighting.sun_id:
		return ScFates.verdict(ScFates.SKIPPED, "the state has one sun, and another is brighter")
	return verdict


func _write_if_changed(update: Dictionary, field: String, value: Dictionary) -> void:
	if not _sent.has(field) or _sent[field] != value:
		_sent[field] = value
		update[field] = value
