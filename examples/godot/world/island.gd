extends Node3D
## Lays out the island, the same in every run, and keeps its sails and clouds moving.

const Ground := preload("res://world/ground.gd")
const Props := preload("res://world/props.gd")

var _random := RandomNumberGenerator.new()
var _taken: Array[Vector3] = []  # X, Z and radius of whatever stands already.
var _sails := MeshInstance3D.new()
var _clouds: Array[MeshInstance3D] = []


func _ready() -> void:
	_random.seed = 11
	_place(Ground.make_mesh(), Vector3.ZERO).create_trimesh_collision()
	_build()
	_plant()
	_gather_clouds()


func _physics_process(delta: float) -> void:
	_sails.rotate_z(-0.7 * delta)
	for cloud in _clouds:
		cloud.transform = cloud.transform.rotated(Vector3.UP, 0.01 * delta)


func _build() -> void:
	var mill := _stand(Props.windmill(), Ground.MILL_HILL, 0.75, 1.0, 1.25)
	_sails.name = "Sails"
	_sails.mesh = Props.sails()
	_sails.position = Props.HUB
	mill.add_child(_sails)
	_stand(Props.cottage(), Ground.COTTAGE, 0.7, 1.0, 1.75)
	_taken.append(Vector3(Ground.COTTAGE.x + 2.0, Ground.COTTAGE.y + 2.0, 0.8))  # The way in.
	var fence := Props.fence()
	for angle: float in [1.33, 1.56, 1.79, 3.3, 3.53, 3.76]:
		var start := _beside_path(angle - 0.1, -1.35)
		var end := _beside_path(angle + 0.1, -1.35)
		_stand(fence, (start + end) / 2, -(end - start).angle(), 1.0, 0.0)


func _plant() -> void:
	var oak := Props.leafy_tree("oak", Color("8fd455"), Color("2f8a4f"))
	var cherry := Props.leafy_tree("cherry", Color("ffd0e0"), Color("e873a5"))
	var pine := Props.pine()
	_stand(cherry, Vector2(-5.3, 0.6), 0.0, 1.05, 0.3)
	_stand(oak, Vector2(3.6, -3.4), 1.0, 1.1, 0.3)
	_stand(pine, Vector2(0.9, -5.8), 0.0, 0.8, 0.5)
	# The rest of the trees keep to the rim, out of the camera's way.
	var kinds: Array[ArrayMesh] = [pine, oak, pine, pine, cherry, oak, pine]
	for tree in 24:
		var angle := TAU * (tree + _random.randf_range(-0.35, 0.35)) / 24
		var radius := Ground.rim_radius(angle) - _random.randf_range(0.7, 1.5)
		var spot := Vector2(sin(angle), cos(angle)) * radius
		_stand(kinds[tree % kinds.size()], spot, angle, _random.randf_range(0.85, 1.25), 0.3)
	_scatter(Props.bush(), 16, 0.6, true)
	_scatter(Props.rock(), 12, 0.5, true)
	_scatter(Props.mushroom(), 14, 0.3, false)
	_scatter(Props.flowers(), 34, 0.3, false)


func _gather_clouds() -> void:
	var mesh := Props.cloud()
	for index in 12:
		var angle := TAU * index / 12 + _random.randf_range(-0.15, 0.15)
		var at := Vector3(sin(angle), 0, cos(angle)) * _random.randf_range(30.0, 38.0)
		at.y = [9.0, 2.0, 12.0, 5.5][index % 4]
		var cloud := _place(mesh, at, angle, _random.randf_range(1.2, 2.0))
		cloud.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
		_clouds.append(cloud)


## Strews things near the path, where they are seen.
func _scatter(mesh: ArrayMesh, count: int, radius: float, solid: bool) -> void:
	for index in count:
		for attempt in 20:
			var angle := TAU * (index + _random.randf()) / count
			var offset := _random.randf_range(1.0 + radius, 5.0)
			var spot := _beside_path(angle, offset if _random.randf() < 0.45 else -offset)
			if _is_free(spot, radius):
				var size := _random.randf_range(0.75, 1.25)
				_stand(mesh, spot, _random.randf() * TAU, size, radius if solid else 0.0)
				break


func _beside_path(angle: float, outwards: float) -> Vector2:
	return Vector2(sin(angle), cos(angle)) * (Ground.path_radius(angle) + outwards)


func _is_free(spot: Vector2, radius: float) -> bool:
	for other in _taken:
		if spot.distance_to(Vector2(other.x, other.y)) < radius + other.z:
			return false
	return Ground.shore(spot) > 1.3


## With a [param radius], the fox cannot walk through it.
func _stand(
	mesh: ArrayMesh, spot: Vector2, yaw: float, size: float, radius: float
) -> MeshInstance3D:
	var prop := _place(mesh, Ground.under(spot), yaw, size)
	_taken.append(Vector3(spot.x, spot.y, maxf(radius * size + 0.2, 0.5)))
	if radius > 0.0:
		var shape := CylinderShape3D.new()
		shape.radius = radius
		shape.height = mesh.get_aabb().end.y * 2.0
		var body := StaticBody3D.new()
		body.shape_owner_add_shape(body.create_shape_owner(body), shape)
		prop.add_child(body)
	return prop


func _place(mesh: ArrayMesh, at: Vector3, yaw := 0.0, size := 1.0) -> MeshInstance3D:
	var prop := MeshInstance3D.new()
	prop.name = mesh.resource_name.capitalize()
	prop.mesh = mesh
	prop.transform = Transform3D(Basis(Vector3.UP, yaw).scaled(Vector3.ONE * size), at)
	add_child(prop, true)
	return prop
