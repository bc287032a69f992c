extends RefCounted
## The shape and colours of the island: hills, a path round them, a pond and a rocky underside.
##
## A bearing is an angle round the island's middle, from +Z towards +X.

const Sculpt := preload("res://sculpt.gd")

const MILL_HILL := Vector2(-1.4, -2.4)
const POND := Vector2(-2.2, 3.9)
const COTTAGE := Vector2(3.9, 1.0)
const WATER_LEVEL := -0.25

const _SPOKES := 144
const _INNER_RINGS := 34  # From the middle to the path. Rings follow it, so its edges are clean.
const _OUTER_RINGS := 22
# Below the rim: how far in, how far down, and the colour.
const _CLIFF: Array[Array] = [
	[1.012, 0.3, Color("6fb548")],
	[1.005, 0.6, Color("4f9a45")],
	[0.98, 0.7, Color("8a5f45")],
	[0.97, 1.8, Color("c08f62")],
	[0.9, 3.2, Color("b0805e")],
	[0.74, 5.0, Color("94786e")],
	[0.42, 7.0, Color("7d7280")],
	[0.0, 8.5, Color("6a6880")],
]


static func bearing(point: Vector3) -> float:
	return atan2(point.x, point.z)


static func path_radius(angle: float) -> float:
	return 8.5 + 0.45 * sin(2.0 * angle + 0.6) + 0.35 * sin(3.0 * angle - 1.0)


static func rim_radius(angle: float) -> float:
	return 17.2 + 0.6 * sin(3.0 * angle + 1.0) + 0.35 * sin(7.0 * angle)


## The point on the ground at a bearing and a distance from the middle.
static func at(angle: float, radius: float) -> Vector3:
	return under(Vector2(sin(angle), cos(angle)) * radius)


static func under(spot: Vector2) -> Vector3:
	return Vector3(spot.x, height(spot.x, spot.y), spot.y)


static func height(x: float, z: float) -> float:
	var spot := Vector2(x, z)
	var level := 0.35 + 0.3 * sin(x * 0.45 + 1.0) * cos(z * 0.38) + 0.12 * sin(x * 0.7 + z * 0.9)
	level += 1.0 * smoothstep(6.5, 1.2, spot.distance_to(MILL_HILL))
	level += 2.3 * smoothstep(6.5, 0.0, spot.distance_to(Vector2(-11.5, -8.5)))
	level += 1.7 * smoothstep(6.0, 0.0, spot.distance_to(Vector2(7.0, -12.5)))
	level += 1.0 * smoothstep(5.0, 0.0, spot.distance_to(Vector2(-13.5, 5.0)))
	level = lerpf(level, 0.55, smoothstep(3.6, 2.0, spot.distance_to(COTTAGE)))
	return lerpf(level, WATER_LEVEL, smoothstep(2.2, 1.0, shore(spot)))


## Under 1 in the pond, and about 1.4 where its sand ends.
static func shore(spot: Vector2) -> float:
	var offset := (spot - POND) / Vector2(2.3, 1.7)
	return offset.length() * (1.0 + 0.08 * sin(3.0 * offset.angle()))


static func make_mesh() -> ArrayMesh:
	var tool := SurfaceTool.new()
	tool.begin(Mesh.PRIMITIVE_TRIANGLES)
	var top_rings := _INNER_RINGS + _OUTER_RINGS + 1
	for ring in top_rings + _CLIFF.size():
		for spoke in _SPOKES:
			var angle := TAU * spoke / _SPOKES
			if ring < top_rings:
				var point := at(angle, _ring_radius(ring, angle))
				tool.set_color(_color(point))
				tool.add_vertex(point)
			else:
				_add_cliff(tool, angle, _CLIFF[ring - top_rings])
			if ring > 0:
				var here := ring * _SPOKES + spoke
				var next := ring * _SPOKES + (spoke + 1) % _SPOKES
				for index: int in [
					here - _SPOKES, next, here, here - _SPOKES, next - _SPOKES, next
				]:
					tool.add_index(index)
	tool.generate_normals()
	tool.set_material(Sculpt.paint)
	var mesh := tool.commit()
	mesh.resource_name = "ground"
	return mesh


static func _ring_radius(ring: int, angle: float) -> float:
	if ring <= _INNER_RINGS:
		return path_radius(angle) * ring / _INNER_RINGS
	var along := float(ring - _INNER_RINGS) / _OUTER_RINGS
	return lerpf(path_radius(angle), rim_radius(angle), along * (0.5 + 0.5 * along))


static func _add_cliff(tool: SurfaceTool, angle: float, layer: Array) -> void:
	var inset: float = layer[0]
	var drop: float = layer[1]
	var rim := at(angle, rim_radius(angle))
	var crag := 1.0 + 0.006 * drop * (sin(13.0 * angle + drop) + sin(23.0 * angle - 2.0 * drop))
	tool.set_color(layer[2])
	tool.add_vertex(rim * inset * Vector3(crag, 1.0, crag) + Vector3.DOWN * drop)


static func _color(point: Vector3) -> Color:
	var spot := Vector2(point.x, point.z)
	var patches := sin(spot.x * 0.9 + 2.0 * sin(spot.y * 0.6)) * sin(spot.y * 0.8 + spot.x * 0.3)
	var sunny := clampf(0.35 + 0.3 * patches + 0.2 * point.y, 0.0, 1.0)
	var color := Color("5fb04e").lerp(Color("a6d457"), sunny)

	var angle := bearing(point)
	var off_path := absf(spot.length() - path_radius(angle)) + 0.07 * sin(17.0 * angle)
	var door := Geometry2D.get_closest_point_to_segment(spot, COTTAGE, COTTAGE + Vector2(3.2, 3.2))
	off_path = minf(off_path, spot.distance_to(door) + 0.3)
	var earth := Color("ecd09a").lerp(Color("dab57e"), smoothstep(0.2, 0.8, off_path))
	color = color.lerp(earth, smoothstep(0.98, 0.72, off_path))

	var wet := shore(spot)
	color = color.lerp(Color("f3e2ae"), smoothstep(1.55, 1.2, wet))
	var water := Color("2f9fd6").lerp(Color("86e2e0"), smoothstep(0.3, 1.0, wet))
	return color.lerp(water, smoothstep(1.08, 0.96, wet))
