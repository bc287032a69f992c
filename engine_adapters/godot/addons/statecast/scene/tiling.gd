@tool
extends RefCounted
## Finds how often the texture of a floor or a wall repeats, so that a look need learn one tile.

const ScShape := preload("shape.gd")

## A slab is at most this thick for its width, and a tile at most this much of its box's 2.
const _THICKEST := 0.1
const _LONGEST := 1.0
const _SAMPLES := 512
## In tiles, and as a share of the slab's face.
const _SLACK := 0.02
const _IRREGULAR := 0.02


## The wire's `Proxy.periods`: zero along an axis with no repeat. Only a slab has any, because on
## hills the normals would not repeat with the texture.
static func periods_of(
	mesh: Mesh, materials: Array[Material], mesh_from_box: Transform3D, world_from_mesh: Basis
) -> Vector3:
	var material := materials[0] as BaseMaterial3D
	if materials.size() > 1 or not _repeats(material):
		return Vector3.ZERO
	var half := mesh_from_box.basis.get_scale()
	var metres := (half * world_from_mesh.get_scale()).abs()
	var thin := metres.min_axis_index()
	var axes: Array[int] = [(thin + 1) % 3, (thin + 2) % 3]
	var arrays := ScShape.triangles_of(mesh, 0)
	if arrays.is_empty() or metres[thin] > _THICKEST * minf(metres[axes[0]], metres[axes[1]]):
		return Vector3.ZERO
	if material.vertex_color_use_as_albedo and arrays[Mesh.ARRAY_COLOR]:
		return Vector3.ZERO
	var faces := _faces(arrays, thin, axes)
	if faces.is_empty():
		return Vector3.ZERO

	var periods := Vector3.ZERO
	var uv_from_mesh := _uv_map(arrays, faces, axes, material)
	for side in 2:
		var axis := axes[side]
		var rates := Vector3(uv_from_mesh[side].x, uv_from_mesh[side].y, 0.0)
		if material.uv1_triplanar:
			var along := world_from_mesh if material.uv1_world_triplanar else Basis.IDENTITY
			rates = along[axis] * material.uv1_scale
		rates = rates.abs()
		# A texture that lies askew repeats along neither axis.
		var rate := rates[rates.max_axis_index()]
		var is_square_on := (rates.length() - rate) <= 1e-6 * rate
		if is_square_on and rate * half[axis] * _LONGEST >= 1.0:
			periods[axis] = 1.0 / (rate * half[axis])
	return periods


static func _repeats(material: BaseMaterial3D) -> bool:
	return (
		material != null
		and material.albedo_texture != null
		and material.texture_repeat
		and not material.detail_enabled
		and not (material.ao_enabled and material.ao_on_uv2)
		and not (material.emission_enabled and material.emission_on_uv2)
	)


## A sample of the triangles that face up the thin axis, or down it if none does, as [area, a, b, c]
## with the largest first. There are none if much of the mesh slopes.
static func _faces(arrays: Array, thin: int, axes: Array[int]) -> Array[Array]:
	var vertices: PackedVector3Array = arrays[Mesh.ARRAY_VERTEX]
	var indices: PackedInt32Array = arrays[Mesh.ARRAY_INDEX]
	var up: Array[Array] = []
	var down: Array[Array] = []
	var level := 0.0
	var sloping := 0.0
	for at in range(0, indices.size(), 3 * ((indices.size() / 3 / _SAMPLES) | 1)):
		var corner := vertices[indices[at]]
		var normal := (vertices[indices[at + 2]] - corner).cross(vertices[indices[at + 1]] - corner)
		var area := absf(normal[thin])
		if Vector2(normal[axes[0]], normal[axes[1]]).length() >= 0.01 * area:
			sloping += area
		else:
			level += area
			var side := up if normal[thin] > 0.0 else down
			side.append([area, indices[at], indices[at + 1], indices[at + 2]])
	if sloping > _IRREGULAR * level:
		return []
	var faces := up if up else down
	faces.sort_custom(func(a: Array, b: Array) -> bool: return a[0] > b[0])
	return faces


## From a place on the slab to texture coordinates, or all zeros if its faces do not agree on that.
static func _uv_map(
	arrays: Array, faces: Array[Array], axes: Array[int], material: BaseMaterial3D
) -> Transform2D:
	var none := Transform2D(Vector2.ZERO, Vector2.ZERO, Vector2.ZERO)
	if not arrays[Mesh.ARRAY_TEX_UV]:
		return none
	var fitted := none
	var whole := 0.0
	var irregular := 0.0
	for face in faces:
		var places: Array[Vector2] = []
		var uvs: Array[Vector2] = []
		for index: int in face.slice(1):
			var vertex: Vector3 = arrays[Mesh.ARRAY_VERTEX][index]
			places.append(Vector2(vertex[axes[0]], vertex[axes[1]]))
			uvs.append(
				(
					arrays[Mesh.ARRAY_TEX_UV][index]
					* Vector2(material.uv1_scale.x, material.uv1_scale.y)
				)
			)
		if whole == 0.0:
			fitted = _frame_of(uvs) * _frame_of(places).affine_inverse()
		whole += face[0]
		# A face may be any whole number of tiles away, as when each quad has the whole texture.
		var tiles := (uvs[0] - fitted * places[0]).round()
		for corner in 3:
			if (uvs[corner] - tiles).distance_to(fitted * places[corner]) > _SLACK:
				irregular += face[0]
				break
	return fitted if irregular <= _IRREGULAR * whole else none


static func _frame_of(corners: Array[Vector2]) -> Transform2D:
	return Transform2D(corners[1] - corners[0], corners[2] - corners[0], corners[0])
