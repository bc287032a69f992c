extends RefCounted
## The game's input actions: which are held, and holding them on a command's behalf.

## Of Godot's built-in actions, the ones that games play with.
const _BUILT_IN: Array[StringName] = [
	&"ui_left", &"ui_right", &"ui_up", &"ui_down", &"ui_accept", &"ui_select"
]
const _MOUSE_AXES: Array[String] = ["mouse/x", "mouse/y"]
## A game can add actions as it runs, so they are listed again once in this many frames.
const _LISTED_FRAMES := 30
## The service's limit.
const _MOST := 1024

var _watched: Array[StringName] = []
var _listed_at := -_LISTED_FRAMES
var _mouse_motion := Vector2.ZERO
var _new_mouse_motion := Vector2.ZERO
var _held := {}


## The actions that the game defines, or the built-in ones if it defines none.
static func actions() -> Array[StringName]:
	var own := InputMap.get_actions().filter(
		func(action: StringName) -> bool: return not action.begins_with("ui_")
	)
	return Array(own, TYPE_STRING_NAME, &"", null) if own else _BUILT_IN.duplicate()


## The wire's `Input` for this tick. An action that was pressed and released within it counts.
func read() -> Dictionary:
	if Engine.get_process_frames() - _listed_at >= _LISTED_FRAMES:
		_listed_at = Engine.get_process_frames()
		_watched = actions()
		_watched.append_array(
			_BUILT_IN.filter(func(own: StringName) -> bool: return own not in _watched)
		)
	var held: Array[Dictionary] = []
	for action in _watched:
		if not InputMap.has_action(action):
			continue
		if Input.is_action_pressed(action):
			held.append({"name": action, "strength": Input.get_action_strength(action)})
		elif Input.is_action_just_pressed(action):
			held.append({"name": action, "strength": 1.0})
	for axis in 2:
		if _mouse_motion[axis] != 0.0:
			held.append({"name": _MOUSE_AXES[axis], "strength": _mouse_motion[axis]})
	return {"actions": held.slice(0, _MOST)}


## Counts the motion of a captured mouse, with which games turn the camera.
func notice(event: InputEvent) -> void:
	if event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		_new_mouse_motion += event.screen_relative


## Call it once a tick, before `read`.
func advance() -> void:
	_mouse_motion = _new_mouse_motion
	_new_mouse_motion = Vector2.ZERO


## From the next frame on, holds the actions of `strengths` and releases the ones held before.
func hold(strengths: Dictionary) -> void:
	# Events that are not buffered would count as pressed in this frame, which is already over.
	var was_buffered := Input.use_accumulated_input
	Input.use_accumulated_input = true
	for action: String in _held.merged(strengths):
		var strength: float = strengths.get(action, 0.0)
		if strength != _held.get(action, 0.0):
			var event := InputEventAction.new()
			event.action = action
			event.pressed = strength > 0.0
			event.strength = strength
			Input.parse_input_event(event)
	Input.use_accumulated_input = was_buffered
	_held = strengths
