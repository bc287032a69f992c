extends RefCounted
## Builds one vertex-coloured mesh out of simple solids. Angles are Euler angles in radians.

static var paint := _make_paint()

## The bone that the next solids follow, or -1 in a mesh with no skeleton.
var bone := -1
## Moves the next solids.
var frame := Transform3D.IDENTITY

var _tool := SurfaceTool.new()


func _init() -> void:
	_tool.begin(Mesh.PRIMITIVE_TRIANGLES)


## An ellipsoid. Its colour runs from [param under] at the bottom to [param top].
func ball(at: Vector3, radii: Vector3, top: Color, under := top, turn := Vector3.ZERO) -> void:
	var sphere := SphereMesh.new()
	sphere.radial_segments = 16 if radii.length() > 0.25 else 8
	@warning_ignore("integer_division")
	sphere.rings = sphere.radial_segments / 2 - 1
	_add(sphere, at, radii * 2.0, turn, top, under)


## A cone cut off at [param taper] times its radius. [param at] is its middle.
func cone(
	at: Vector3, size: Vector3, taper: float, top: Color, under := top, turn := Vector3.ZERO
) -> void:
	var cylinder := CylinderMesh.new()
	cylinder.height = 1.0
	cylinder.top_radius = 0.5 * taper
	cylinder.radial_segments = 16 if size.x > 0.5 else 8
	cylinder.rings = 0
	_add(cylinder, at, size, turn, top, under)


func box(at: Vector3, size: Vector3, top: Color, under := top, turn := Vector3.ZERO) -> void:
	_add(BoxMesh.new(), at, size, turn, top, under)


## A prism whose ridge runs along Z.
func gable(at: Vector3, size: Vector3, color: Color) -> void:
	_add(PrismMesh.new(), at, size, Vector3.ZERO, color, color)


## A flat triangle, clockwise from the front.
func facet(a: Vector3, b: Vector3, c: Vector3, color: Color) -> void:
	for corner: Vector3 in [a, b, c]:
		_vertex(corner, Plane(a, b, c).normal, color)


func finish(label: String) -> ArrayMesh:
	_tool.index()
	_tool.set_material(paint)
	var mesh := _tool.commit()
	mesh.resource_name = label
	return mesh


## [param solid] fills the cube from -0.5 to 0.5.
func _add(
	solid: PrimitiveMesh, at: Vector3, size: Vector3, turn: Vector3, top: Color, under: Color
) -> void:
	var place := Transform3D(Basis.from_euler(turn) * Basis.from_scale(size), at)
	var place_normal := place.basis.inverse().transposed()
	var arrays := solid.get_mesh_arrays()
	var points: PackedVector3Array = arrays[Mesh.ARRAY_VERTEX]
	var normals: PackedVector3Array = arrays[Mesh.ARRAY_NORMAL]
	for index: int in arrays[Mesh.ARRAY_INDEX]:
		var point := points[index]
		_vertex(place * point, place_normal * normals[index], under.lerp(top, point.y + 0.5))


func _vertex(point: Vector3, normal: Vector3, color: Color) -> void:
	if bone >= 0:
		_tool.set_bones([bone, 0, 0, 0])
		_tool.set_weights([1.0, 0.0, 0.0, 0.0])
	_tool.set_color(color)
	_tool.set_normal((frame.basis * normal).normalized())
	_tool.add_vertex(frame * point)


static func _make_paint() -> StandardMaterial3D:
	var material := StandardMaterial3D.new()
	material.vertex_color_use_as_albedo = true
	material.vertex_color_is_srgb = true
	material.diffuse_mode = BaseMaterial3D.DIFFUSE_LAMBERT
	material.specular_mode = BaseMaterial3D.SPECULAR_DISABLED
	return material
