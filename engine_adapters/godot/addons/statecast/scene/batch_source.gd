extends "source.gd"
## A node that draws many copies of meshes, and gives no signal when they are edited.

## The parts that have moved within the node since the last `collect`.
var _stirred: Array[ScPart] = []
var _sent_from: Variant


## Looks for edits. Returns how many pieces it had to read.
func reread() -> int:
	return 0


## The mesh or MultiMesh that draws one part alone.
func copy_of(part: ScPart) -> Resource:
	return part.mesh


func forget_poses() -> void:
	super()
	_sent_from = null


func collect(ids: PackedInt32Array, poses: Array) -> void:
	var world_from_node := node.get_global_transform_interpolated()
	_collect(_stirred if world_from_node == _sent_from else parts, world_from_node, ids, poses)
	_sent_from = world_from_node
	_stirred = []
