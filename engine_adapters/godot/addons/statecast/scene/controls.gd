extends RefCounted
## The game's input actions: which are held, and holding them on a command's behalf.

## Of Godot's built-in actions, the ones that games play with.
const _BUILT_IN: Array[StringName] = [
	&"ui_left", &"ui_right", &"ui_up", &"ui_down", &"ui_accept", &"ui_select"
]

var _watched := actions()
var _held := {}


## The actions that the game defines, or the built-in ones if it defines none.
static func actions() -> Array[StringName]:
	var own := InputMap.get_actions().filter(
		func(action: StringName) -> bool: return not action.begins_with("ui_")
	)
	return Array(own, TYPE_STRING_NAME, &"", null) if own else _BUILT_IN.duplicate()


func _init() -> void:
	for action in _BUILT_IN:
		if action not in _watched:
			_watched.append(action)


## The wire's `Input` for this moment.
func read() -> Dictionary:
	var held: Array[Dictionary] = []
	for action in _watched:
		if InputMap.has_action(action) and Input.is_action_pressed(action):
			held.append({"name": action, "strength": Input.get_action_strength(action)})
	return {"actions": held}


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
