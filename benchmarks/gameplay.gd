extends SceneTree
## The game's side of gameplay.py: plays scripted input, and writes what changes in each tick.

const ScControls := preload("res://addons/statecast/scene/controls.gd")

## Lockstep has the first ticks wait for the service. The rest are played as they are live.
const _LOCKSTEP_TICKS := 3
const _PLAIN: Array[Variant.Type] = [
	TYPE_BOOL, TYPE_INT, TYPE_FLOAT, TYPE_STRING, TYPE_VECTOR2, TYPE_VECTOR3, TYPE_TRANSFORM3D
]

var _controls := ScControls.new()
var _statecast: Node
## Godot numbers the names that it makes up, from one counter that every node shares.
var _serial := RegEx.create_from_string(r"@(\w+)@\d+")
var _known := {}
var _numbers: Dictionary[int, int] = {}


func _initialize() -> void:
	var plan: Dictionary = JSON.parse_string(
		FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0])
	)
	_statecast = root.get_node("Statecast")
	_statecast.enabled = plan.is_on
	_statecast.lockstep = true
	change_scene_to_file(
		plan.scene if plan.scene else ProjectSettings.get_setting("application/run/main_scene")
	)
	_run(plan)


func _run(plan: Dictionary) -> void:
	var file := FileAccess.open(plan.output, FileAccess.WRITE)
	for tick: int in plan.inputs.size():
		await process_frame
		if tick == 0:
			seed(plan.seed)  # Again, for a game that has called `randomize`.
		_statecast.lockstep = tick < _LOCKSTEP_TICKS
		_controls.hold(plan.inputs[tick])
		var line := {"changes": _changes(), "is_showing": _statecast.is_showing()}
		file.store_line(JSON.stringify(line))
	file.close()
	quit()


## Each node whose state is not what it was, with the new one, or null if it has gone.
func _changes() -> Dictionary:
	var states := {}
	_read(root, states)
	var changes := {}
	for path: String in _known.merged(states):
		if _known.get(path) != states.get(path):
			changes[path] = states.get(path)
	_known = states
	return changes


func _read(parent: Node, states: Dictionary) -> void:
	for node in parent.get_children():
		if node != _statecast:
			var number: int = _numbers.get_or_add(node.get_instance_id(), _numbers.size())
			var path := _serial.sub(node.get_path(), "$1", true)
			states["%s #%d" % [path, number]] = _state_of(node)
			_read(node, states)


static func _state_of(node: Node) -> String:
	var state := {}
	if node is Node3D or node is Node2D:
		state = {"transform": node.transform, "visible": node.visible}
	if node is VisibleOnScreenNotifier3D:
		state.is_on_screen = node.is_on_screen()
	var script: Script = node.get_script()
	for property: Dictionary in script.get_script_property_list() if script else []:
		if typeof(node.get(property.name)) in _PLAIN:
			state[property.name] = node.get(property.name)
	return var_to_str(state).replace("\n", " ")
