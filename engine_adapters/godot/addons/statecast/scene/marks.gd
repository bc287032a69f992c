@tool
extends RefCounted
## Reads what a developer has said about nodes, by metadata, a StatecastEntity or a group.

const CATEGORY := &"statecast_category"
const ATTRIBUTES := &"statecast_attributes"
const RELATIONS := &"statecast_relations"
const FATE := &"statecast_fate"
const ENTITY_GROUP := &"statecast_entity"
const FATE_GROUPS: Dictionary[StringName, String] = {
	&"statecast_exclude": "skipped",
	&"statecast_native": "native",
	&"statecast_export": "exported",
}
const FATES: Array[String] = ["exported", "native", "skipped"]

## The StatecastEntity nodes under each node that has any. Searching children would be quadratic.
static var _markers: Dictionary[int, Array] = {}


static func attach(marker: Node, parent_id: int) -> void:
	_markers.get_or_add(parent_id, []).append(marker)


static func detach(marker: Node, parent_id: int) -> void:
	var markers: Array = _markers.get(parent_id, [])
	markers.erase(marker)
	if markers.is_empty():
		_markers.erase(parent_id)


## The StatecastEntity that describes `node`, or null.
static func marker_of(node: Node) -> Node:
	var markers: Variant = _markers.get(node.get_instance_id())
	return markers[0] if markers else null


static func is_marker(node: Node) -> bool:
	return node.has_signal(&"marks_changed") and node.has_method(&"get_fate_name")


## The fate that the nearest mark at or above `node` asks for, or nothing.
static func fate_of(node: Node) -> String:
	while node:
		var fate := own_fate(node)
		if fate:
			return fate
		node = node.get_parent()
	return ""


static func own_fate(node: Node) -> String:
	if node.has_meta(FATE) and fate_named(node.get_meta(FATE)):
		return fate_named(node.get_meta(FATE))
	var marker := marker_of(node)
	if marker and marker.get_fate_name():
		return marker.get_fate_name()
	for group in FATE_GROUPS:
		if node.is_in_group(group):
			return FATE_GROUPS[group]
	return ""


## One of FATES, however it was capitalised, or nothing.
static func fate_named(text: Variant) -> String:
	var fate := str(text).strip_edges().to_lower()
	return fate if fate in FATES else ""


## Whether `node` is marked as an entity, which then takes in everything under it.
static func is_entity(node: Node) -> bool:
	var is_marked := (
		node.has_meta(CATEGORY)
		or node.has_meta(ATTRIBUTES)
		or node.has_meta(RELATIONS)
		or node.is_in_group(ENTITY_GROUP)
		or _markers.has(node.get_instance_id())
	)
	return is_marked and own_fate(node) != "skipped"


static func category_of(node: Node) -> String:
	var marker := marker_of(node)
	return str(node.get_meta(CATEGORY, marker.category if marker else "")).strip_edges()


static func attributes_of(node: Node) -> Dictionary:
	var marker := marker_of(node)
	return _dictionary(node, ATTRIBUTES).merged(marker.attributes if marker else {})


## From each relation's name to its targets. One that cannot be found is null.
static func relations_of(node: Node) -> Dictionary:
	var relations := {}
	var marker := marker_of(node)
	for name: Variant in marker.relations if marker else {}:
		relations[name] = targets(marker, marker.relations[name])
	var own := _dictionary(node, RELATIONS)
	for name: Variant in own:
		relations[name] = targets(node, own[name])
	return relations


## The nodes that `value` names: a node, a path from `origin`, or an array of them.
static func targets(origin: Node, value: Variant) -> Array[Node]:
	var found: Array[Node] = []
	for target: Variant in value if typeof(value) == TYPE_ARRAY else [value]:
		if typeof(target) in [TYPE_NODE_PATH, TYPE_STRING, TYPE_STRING_NAME]:
			var path := NodePath(str(target))
			var can_look := origin.is_inside_tree() or not path.is_absolute()
			target = origin.get_node_or_null(path) if can_look else null
		if is_instance_valid(target) and target is Node:
			found.append(target)
		else:
			found.append(null)  # `has(null)` does not find the null that a function returns.
	return found


## What is wrong with `node`'s metadata.
static func mistakes(node: Node) -> PackedStringArray:
	var found := PackedStringArray()
	if node.has_meta(FATE) and not fate_named(node.get_meta(FATE)):
		found.append("%s is '%s', not one of %s" % [FATE, node.get_meta(FATE), ", ".join(FATES)])
	for key: StringName in [ATTRIBUTES, RELATIONS]:
		if node.has_meta(key) and node.get_meta(key) is not Dictionary:
			found.append("%s must be a Dictionary" % key)
	return found


static func _dictionary(node: Node, key: StringName) -> Dictionary:
	var value: Variant = node.get_meta(key, {})
	# A copy without types, which would refuse the other's keys in a merge.
	return {}.merged(value) if value is Dictionary else {}
