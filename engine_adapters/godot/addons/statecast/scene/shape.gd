extends RefCounted
## What is worked out once about a mesh: its digest, its boxes and its triangles.

const ScFingerprint := preload("fingerprint.gd")

## The least half-size of a box, in the mesh's units, so that a flat mesh has box coordinates.
const THINNEST := 0.0005
const PROXY_TRIANGLES := 1_000_000

## A room faces inwards, and is this many metres long on every axis.
const _ROOM_METRES := 2.0
const _HASHED_ARRAYS: Array[int] = [
	Mesh.ARRAY_VERTEX, Mesh.ARRAY_COLOR, Mesh.ARRAY_TEX_UV, Mesh.ARRAY_INDEX
]
const _VOLUME_SAMPLES := 2048

var digest: String
var mesh_from_box: Transform3D
## For each joint of a skin that moves any vertex, the box of those vertices.
var mesh_from_joint_box: Dictionary[int, Transform3D] = {}
## False once the mesh has changed.
var is_current := true

var _triangle_count := 0
var _faces_inwards := false


static func box_of(bounds: AABB) -> Transform3D:
	return Transform3D(Basis.from_scale((bounds.size / 2.0).maxf(THINNEST)), bounds.get_center())


## The arrays of a surface, with an index array even if it has none. Lines and points give none.
static func triangles_of(mesh: Mesh, surface: int) -> Array:
	if mesh is ArrayMesh and mesh.surface_get_primitive_type(surface) != Mesh.PRIMITIVE_TRIANGLES:
		return []
	var arrays := mesh.surface_get_arrays(surface)
	if arrays.is_empty() or arrays[Mesh.ARRAY_VERTEX] is not PackedVector3Array:
		return []
	if not arrays[Mesh.ARRAY_INDEX]:
		var count: int = arrays[Mesh.ARRAY_VERTEX].size()
		arrays[Mesh.ARRAY_INDEX] = PackedInt32Array(range(count - count % 3))
	return arrays


func _init(mesh: Mesh) -> void:
	mesh_from_box = box_of(mesh.get_aabb())
	var hashed: Array = [mesh_from_box]
	var outwardness := 0.0
	for surface in mesh.get_surface_count():
		var arrays := triangles_of(mesh, surface)
		if arrays:
			for index in _HASHED_ARRAYS:
				hashed.append(arrays[index])
			_triangle_count += arrays[Mesh.ARRAY_INDEX].size() / 3
			outwardness += _signed_volume(arrays[Mesh.ARRAY_VERTEX], arrays[Mesh.ARRAY_INDEX])
	digest = ScFingerprint.of_value(hashed)
	_faces_inwards = outwardness < -2.0  # The box itself holds 8.
	_find_joint_boxes(mesh)
	mesh.changed.connect(_on_mesh_changed, CONNECT_ONE_SHOT)


## Whether a box is too poor a stand-in for the mesh, when it is drawn at `scale`. Ground is a
## mesh that is over `ground_metres` long on two axes.
func needs_proxy(scale: Vector3, ground_metres: float) -> bool:
	var metres := (mesh_from_box.basis.get_scale() * scale).abs() * 2.0
	var sorted: Array[float] = [metres.x, metres.y, metres.z]
	sorted.sort()
	var is_room := _faces_inwards and sorted[0] >= _ROOM_METRES
	var is_ground := sorted[1] > ground_metres
	return (is_ground or is_room) and _triangle_count > 0 and _triangle_count <= PROXY_TRIANGLES


## The wire's `Proxy`.
func proxy(mesh: Mesh) -> Dictionary:
	var vertices := PackedFloat32Array()
	var triangles := PackedInt32Array()
	var box_from_mesh := mesh_from_box.affine_inverse()
	for surface in mesh.get_surface_count():
		var arrays := triangles_of(mesh, surface)
		if arrays:
			var first := vertices.size() / 3
			var indices: PackedInt32Array = arrays[Mesh.ARRAY_INDEX].duplicate()
			indices.reverse()  # Godot's front faces wind clockwise.
			for index in indices:
				triangles.append(first + index)
			for vertex: Vector3 in arrays[Mesh.ARRAY_VERTEX]:
				var inside := (box_from_mesh * vertex).clampf(-1.0, 1.0)
				vertices.append_array([inside.x, inside.y, inside.z])
	return {"vertices": vertices.to_byte_array(), "triangles": triangles.to_byte_array()}


func _on_mesh_changed() -> void:
	is_current = false


## In box coordinates, from a sample of the triangles. Godot's front faces wind clockwise.
func _signed_volume(vertices: PackedVector3Array, indices: PackedInt32Array) -> float:
	var inside := mesh_from_box.affine_inverse() * vertices
	var stride := 1 + indices.size() / 3 / _VOLUME_SAMPLES
	var volume := 0.0
	for at in range(0, indices.size() - 2, 3 * stride):
		volume += inside[indices[at]].dot(inside[indices[at + 2]].cross(inside[indices[at + 1]]))
	return volume * stride / 6.0


func _find_joint_boxes(mesh: Mesh) -> void:
	var bounds: Dictionary[int, AABB] = {}
	for surface in mesh.get_surface_count():
		if mesh is ArrayMesh and mesh.surface_get_format(surface) & Mesh.ARRAY_FORMAT_BONES:
			var boxes: Array = RenderingServer.mesh_get_surface(mesh.get_rid(), surface).get(
				"bone_aabbs", []
			)
			for joint in boxes.size():
				var box: AABB = boxes[joint]
				if box.size.x >= 0.0:  # An unused joint has a negative size.
					bounds[joint] = bounds[joint].merge(box) if bounds.has(joint) else box
	for joint in bounds:
		mesh_from_joint_box[joint] = box_of(bounds[joint])
