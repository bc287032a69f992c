@tool
extends EditorDebuggerPlugin
## The editor's end of what a running game's informant says.

## `status` is empty when the game has ended.
signal status_changed(status: Dictionary)
signal listed(listing: Dictionary)

## Of the game that is followed, which is the first when several run.
var _session := -1


func is_running() -> bool:
	return _session >= 0


func ask_for_listing() -> void:
	get_session(_session).send_message("statecast:list")


func _has_capture(capture: String) -> bool:
	return capture == "statecast"


func _setup_session(session_id: int) -> void:
	get_session(session_id).stopped.connect(_on_stopped.bind(session_id))


func _capture(message: String, data: Array, session_id: int) -> bool:
	if not is_running():
		_session = session_id
	if session_id == _session and message == "statecast:status":
		status_changed.emit(data[0])
	elif session_id == _session and message == "statecast:listing":
		listed.emit(data[0])
	return true


func _on_stopped(session_id: int) -> void:
	if session_id == _session:
		_session = -1
		status_changed.emit({})
