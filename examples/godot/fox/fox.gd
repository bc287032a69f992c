extends CharacterBody3D
## The player. Left alone, it strolls round the path and jumps for the high stars.

const Ground := preload("res://world/ground.gd")
const Rig := preload("res://fox/rig.gd")
const Stars := preload("res://world/stars.gd")

const RUN_SPEED := 4.6
const STROLL_SPEED := 3.0
const JUMP_SPEED := 6.8
const GRAVITY := 19.0
const PATIENCE := 5.0  # Seconds without input before it strolls.
const START_BEARING := -0.4

var strolling := true

var _waited := PATIENCE

@onready var _rig: Rig = $Rig


func _ready() -> void:
	position = Ground.at(START_BEARING, Ground.path_radius(START_BEARING))
	rotation.y = START_BEARING + PI / 2


func _physics_process(delta: float) -> void:
	var stick := Input.get_vector("move_left", "move_right", "move_forward", "move_back")
	var jump := Input.is_action_pressed("jump")
	_waited = 0.0 if stick or jump else _waited + delta
	strolling = _waited >= PATIENCE
	var yaw := get_viewport().get_camera_3d().global_rotation.y
	var wish := Vector3(stick.x, 0, stick.y).rotated(Vector3.UP, yaw) * RUN_SPEED
	if strolling:
		wish = _along_path() * STROLL_SPEED
		jump = is_on_wall() or _nears_high_star()

	var run := Vector3(velocity.x, 0, velocity.z).move_toward(wish, 24.0 * delta)
	var rise := JUMP_SPEED if jump and is_on_floor() else velocity.y - GRAVITY * delta
	velocity = run + Vector3.UP * rise
	move_and_slide()
	_stay_on_island()
	if wish:
		rotation.y = lerp_angle(rotation.y, atan2(wish.x, wish.z), 10.0 * delta)
	# It glances at the viewer as it strolls.
	var glance := angle_difference(rotation.y, yaw) if strolling else 0.0
	_rig.animate(delta, run.length(), not is_on_floor(), clampf(glance * 0.5, -0.5, 0.5))


func _along_path() -> Vector3:
	var ahead := Ground.bearing(position) + 0.14
	return (Ground.at(ahead, Ground.path_radius(ahead)) - position).slide(Vector3.UP).normalized()


func _nears_high_star() -> bool:
	var slot := ceili(Ground.bearing(position) / TAU * Stars.COUNT)
	var gap := (Stars.spot(slot) - position).slide(Vector3.UP).length()
	return Stars.is_high(slot) and gap < 1.1 and gap > 0.7


func _stay_on_island() -> void:
	var limit := Ground.rim_radius(Ground.bearing(position)) - 0.6
	var spot := Vector2(position.x, position.z).limit_length(limit)
	position = Vector3(spot.x, position.y, spot.y)
