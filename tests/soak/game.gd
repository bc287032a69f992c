extends Node
## The soak's Godot game. It prints `state TICK SUM` for each tick, and then what its window shows.

var random := RandomNumberGenerator.new()

var _crates: Array[MeshInstance3D] = []
var _mesh := BoxMesh.new()
var _statecast: Node


func _ready() -> void:
	_statecast = get_node("/root/Statecast")
	RenderingServer.frame_post_draw.connect(_look)


func _process(_delta: float) -> void:
	if _crates.size() > 8 and random.randf() < 0.3:
		_crates.pop_at(random.randi() % _crates.size()).free()
	if _crates.size() < 12 and random.randf() < 0.3:
		_crates.append(MeshInstance3D.new())
		_crates[-1].mesh = _mesh
		_crates[-1].physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
		_crates[-1].position = _somewhere()
		add_child(_crates[-1])
	if _crates:
		_crates[random.randi() % _crates.size()].position = _somewhere()
	var sum := 0
	for crate in _crates:
		var place := Vector3i(crate.position)
		var key := place.x + 101 * place.y + 10007 * place.z
		sum += key * key + 1
	print("state %d %d" % [_statecast.get_tick() + 1, sum % 262139])


## Behind the camera, so that the game's own picture is all sky.
func _somewhere() -> Vector3:
	return Vector3(random.randi_range(-40, 40), random.randi_range(-40, 40), 5)


func _look() -> void:
	var color := get_viewport().get_texture().get_image().get_pixel(160, 90)
	var shown: Dictionary = _statecast.get_shown_frame()
	if shown:
		var sum := 0
		for level: int in [color.r8, color.g8, color.b8]:
			sum = 64 * sum + roundi((level - 40) / 3.0)
		print("frame %d %d 0" % [shown.tick, sum])
	else:
		print("own " + color.to_html(false))
