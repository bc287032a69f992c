extends Camera3D
## Circles the fox. While the fox strolls, it drifts round to show its face and the island behind.

const Fox := preload("res://fox/fox.gd")
const Ground := preload("res://world/ground.gd")

const DISTANCE := 5.5
const TURN_SPEED := 2.0
const STROLL_LEAD := 0.75  # Radians from straight outwards, towards where the fox is going.
const STROLL_PITCH := 0.13

@export var fox: Fox

var _yaw := 0.0
var _pitch := STROLL_PITCH
var _focus := Vector3.ZERO


func _ready() -> void:
	_yaw = _stroll_yaw()
	_focus = fox.position
	_place()


func _physics_process(delta: float) -> void:
	var turn := Input.get_vector("camera_left", "camera_right", "camera_up", "camera_down")
	if turn:
		_yaw -= turn.x * TURN_SPEED * delta
		_pitch = clampf(_pitch + turn.y * TURN_SPEED * 0.5 * delta, 0.05, 1.2)
	elif fox.strolling:
		_yaw = lerp_angle(_yaw, _stroll_yaw(), 1.6 * delta)
		_pitch = lerpf(_pitch, STROLL_PITCH, delta)
	var feet := fox.position
	feet.y = lerpf(Ground.height(feet.x, feet.z), feet.y, 0.3)  # A jump only nudges the view.
	_focus = _focus.lerp(feet, 7.0 * delta)
	_place()


func _stroll_yaw() -> float:
	return Ground.bearing(fox.position) + STROLL_LEAD


func _place() -> void:
	var target := _focus + Vector3.UP * 1.8
	var eye := target + Basis.from_euler(Vector3(-_pitch, _yaw, 0)).z * DISTANCE
	eye.y = maxf(eye.y, Ground.height(eye.x, eye.z) + 0.6)
	look_at_from_position(eye, target)
