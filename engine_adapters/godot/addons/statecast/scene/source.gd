extends Node3D
## Stands for one of the game's nodes that draws meshes, and gives its parts.
##
## It is a hidden child of that node, because Godot tells only a node itself that it has moved,
## been hidden or left the tree. So things that stand still cost nothing.

signal moved(source: Node3D)
## It has entered or left the tree, or been shown or hidden.
signal altered(source: Node3D)
signal dying(source: Node3D)

const ScEntity := preload("entity.gd")
const ScKinds := preload("kinds.gd")

var node: Node3D
var entity: ScEntity
## Empty while the node is not shown.
var parts: Array[ScPart] = []
## What `signature` gave when the parts were made.
var described := []
## The physics frame by which interpolation will have caught up with its last move.
var settles_at := 0


class ScPart:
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
	set_notify_transform(true)


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_TRANSFORM_CHANGED:
			moved.emit(self)
		NOTIFICATION_ENTER_TREE, NOTIFICATION_EXIT_TREE, NOTIFICATION_VISIBILITY_CHANGED:
			altered.emit(self)
		NOTIFICATION_PREDELETE:
			dying.emit(self)


## Whether a camera with `cull_mask` sees the node, from close by.
func is_shown(cull_mask: int) -> bool:
	var geometry := node as GeometryInstance3D
	if geometry == null:
		return node.is_visible_in_tree() and cull_mask & 1 != 0
	return (
		geometry.is_visible_in_tree()
		and geometry.layers & cull_mask != 0
		and geometry.cast_shadow != GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY
		and geometry.visibility_range_begin == 0.0
	)  # Else it is another's far level of detail.


## Values that differ whenever the parts must be made again. No signal reports most of them.
func signature(_kinds: ScKinds) -> Array:
	return []


## Makes the parts, without their ids.
func describe(_kinds: ScKinds) -> Array[ScPart]:
	return []


## Where a part's mesh is in the node's own space, in this frame.
func node_from_mesh(part: ScPart) -> Transform3D:
	return part.node_from_mesh
