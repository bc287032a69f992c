extends RefCounted
## Godot's visibility ranges: which level of detail is shown at the cameras' distance.
##
## All views share one state, so the nearest camera decides. Where Godot fades between two levels,
## they change places in the middle of the fade.

enum { TOO_FAR = -1, WITHIN, TOO_NEAR }

const _PARENT_DEPTH := 16

var eyes := PackedVector3Array()

## The instance ids of the nodes that were last found within their range.
var _within: Dictionary[int, bool] = {}


## From the nearest of `cameras`.
static func distance_to(point: Vector3, cameras: PackedVector3Array) -> float:
	var distance := INF
	for camera in cameras:
		distance = minf(distance, camera.distance_to(point))
	return distance


static func is_ranged(node: Node3D) -> bool:
	return (
		node is GeometryInstance3D
		and (
			node.visibility_range_begin > 0.0
			or node.visibility_range_end > 0.0
			or parent_of(node) != null
		)
	)


## The coarser level that takes a node's place. Nodes inherit it.
static func parent_of(node: Node3D) -> GeometryInstance3D:
	var ancestor := node
	while ancestor and ancestor.visibility_parent.is_empty():
		ancestor = ancestor.get_parent() as Node3D
	var parent := ancestor.get_node_or_null(ancestor.visibility_parent) if ancestor else null
	return parent as GeometryInstance3D if parent != node else null


## Has the renderer draw a node at any distance. Returns what undoes that.
static func lift(node: GeometryInstance3D) -> Callable:
	var instance := node.get_instance()
	RenderingServer.instance_set_visibility_parent(instance, RID())
	RenderingServer.instance_geometry_set_visibility_range(
		instance, 0.0, 0.0, 0.0, 0.0, RenderingServer.VISIBILITY_RANGE_FADE_DISABLED
	)
	return func() -> void:
		node.visibility_range_end = node.visibility_range_end  # Its setter sends the whole range.
		if parent_of(node):
			RenderingServer.instance_set_visibility_parent(instance, parent_of(node).get_instance())


func shows(node: GeometryInstance3D) -> bool:
	if eyes.is_empty():
		return node.visibility_range_begin == 0.0
	var parent := parent_of(node)
	for level in _PARENT_DEPTH:
		if parent == null:
			break
		if _place(parent) != TOO_NEAR:
			return false
		parent = parent_of(parent)
	return _place(node) == WITHIN


func forget(node_id: int) -> void:
	_within.erase(node_id)


func _place(node: GeometryInstance3D) -> int:
	var bounds := node.custom_aabb if node.custom_aabb else node.get_aabb()
	var distance := distance_to(node.global_transform * bounds.get_center(), eyes)
	# With no fade, the margins are a hysteresis.
	var slack := 0.0
	if node.visibility_range_fade_mode == GeometryInstance3D.VISIBILITY_RANGE_FADE_DISABLED:
		slack = 1.0 if _within.has(node.get_instance_id()) else -1.0
	var begin := node.visibility_range_begin
	var end := node.visibility_range_end
	_within.erase(node.get_instance_id())
	if end > 0.0 and distance > end + slack * node.visibility_range_end_margin:
		return TOO_FAR
	if begin > 0.0 and distance < begin - slack * node.visibility_range_begin_margin:
		return TOO_NEAR
	_within[node.get_instance_id()] = true
	return WITHIN
