extends Node3D
## Stands for one of the game's nodes that draws, and gives its parts.
##
## It is a hidden child of that node, because Godot tells only a node itself that it has moved,
## been hidden or left the tree. So things that stand still cost nothing.

signal moved(source: Node3D)
## It must be judged again: it may have entered or left the tree, or been shown, hidden or edited.
signal altered(source: Node3D)
signal dying(source: Node3D)

const ScEntity := preload("entity.gd")
const ScKinds := preload("kinds.gd")

var node: Node3D
var entity: ScEntity
## Whether it is in that entity because of a mark.
var is_grouped := false
## From ScFates.
var verdict := {}
## Empty unless the node is exported.
var parts: Array[ScPart] = []
## What `signature` gave when it was last judged.
var described := []
## The frame in which it was last found to have changed.
var changed_at := 0
## Its place among the rigid things that are being followed, or -1.
var slot := -1
## The last update in which it stood still, and the update and physics frame since which it has.
var still_at := -2
var still_since: Vector2i

var _watched: Array[Resource] = []


class ScPart:
	## 0 until the tracker gives it one.
	var id: int
	var kind: int
	var mesh: Mesh
	var node_from_mesh: Transform3D
	var mesh_from_box: Transform3D
	## The skin's joint that moves it, or -1.
	var joint := -1
	## From 1; 0 is none.
	var bone := 0
	## Empty: the kind's.
	var color: PackedFloat32Array
	## The pose that the service has, if it has one.
	var sent: Variant


func _init() -> void:
	physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_TRANSFORM_CHANGED:
			moved.emit(self)
		NOTIFICATION_ENTER_TREE, NOTIFICATION_EXIT_TREE, NOTIFICATION_VISIBILITY_CHANGED:
			altered.emit(self)
		NOTIFICATION_PREDELETE:
			dying.emit(self)


## Whether `moved` is emitted when the node moves. Godot passes over a top-level child altogether.
## It cannot start to listen while the node's scale is zero, as Godot then inverts its transform.
func listen(is_listening: bool) -> void:
	if top_level != is_listening:
		return
	set_notify_transform(false)
	top_level = not is_listening
	transform = Transform3D.IDENTITY
	set_notify_transform(is_listening)


## Values that differ whenever it must be judged and described again. No signal reports them.
func signature() -> Array:
	return [node.get(&"layers"), node.get(&"cast_shadow")]


## Has it described again, whatever its signature says.
func expire() -> void:
	described = []
	altered.emit(self)


## The resources whose `changed` signal should expire it.
func resources() -> Array[Resource]:
	return []


## Connects to the present `resources`.
func watch() -> void:
	var wanted := resources()
	if wanted != _watched:
		for resource in _watched:
			resource.changed.disconnect(expire)
		_watched = wanted
		for resource in _watched:
			resource.changed.connect(expire)


## Makes the parts. One that was there before keeps its id.
func describe(_kinds: ScKinds) -> Array[ScPart]:
	return []


## Whether its mesh changes too often for each state of it to be a kind.
func is_restless() -> bool:
	return false


## Whether it is one part that moves only with its node.
func is_rigid() -> bool:
	return false


## Called when it has stopped moving.
func settle() -> void:
	pass


## Where a part's mesh is in the node's own space, in this frame.
func node_from_mesh(part: ScPart) -> Transform3D:
	return part.node_from_mesh


## Makes the next `collect` give every part.
func forget_poses() -> void:
	for part in parts:
		part.sent = null


## Appends the id and `world_from_box` of each part that has moved since the last call.
func collect(ids: PackedInt32Array, poses: Array) -> void:
	_collect(parts, node.get_global_transform_interpolated(), ids, poses)


func _collect(
	some: Array[ScPart], world_from_node: Transform3D, ids: PackedInt32Array, poses: Array
) -> void:
	for part in some:
		var world_from_box := world_from_node * node_from_mesh(part) * part.mesh_from_box
		if world_from_box != part.sent:
			part.sent = world_from_box
			ids.append(part.id)
			poses.append(world_from_box)


## The pieces of a signature that any geometry has.
static func _settings_of(geometry: GeometryInstance3D) -> Array:
	return [
		geometry.layers,
		geometry.cast_shadow,
		geometry.transparency,
		geometry.material_override,
		geometry.material_overlay,
		geometry.visibility_range_begin,
		geometry.visibility_range_end,
	]


static func _note_material(signature_so_far: Array, material: Material) -> void:
	signature_so_far.append(material)
	var standard := material as BaseMaterial3D
	if standard:
		signature_so_far.append_array(
			[standard.albedo_color, standard.albedo_texture, standard.transparency]
		)


## Gives new parts the ids of the old ones in the same places.
func _inherit_ids(made: Array[ScPart]) -> Array[ScPart]:
	for index in mini(made.size(), parts.size()):
		made[index].id = parts[index].id
	return made
