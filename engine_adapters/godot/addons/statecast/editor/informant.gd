extends Node
## In a game that runs under the editor's debugger, tells the dock how things stand.

const ScListing := preload("listing.gd")

const _PLUGIN := "res://addons/statecast/plugin.cfg"
const _REPORT_MSEC := 500

var _autoload: Node
var _frames := 0
var _reported_at := Time.get_ticks_msec()
var _listed_scene := 0
var _is_listing_wanted := false


## An editor without the plugin would warn of each message.
static func has_listener() -> bool:
	var plugins: PackedStringArray = ProjectSettings.get_setting("editor_plugins/enabled", [])
	return EngineDebugger.is_active() and _PLUGIN in plugins


func _init(autoload: Node) -> void:
	_autoload = autoload
	_autoload.frame_shown.connect(func(_tick: int) -> void: _frames += 1)


func _enter_tree() -> void:
	EngineDebugger.register_message_capture("statecast", _on_message)


func _exit_tree() -> void:
	EngineDebugger.unregister_message_capture("statecast")


func _process(_delta: float) -> void:
	if _is_listing_wanted:
		_send_listing()
	var msec := Time.get_ticks_msec() - _reported_at
	if msec < _REPORT_MSEC:
		return
	var status := {
		"enabled": _autoload.enabled,
		"connected": not _autoload.get_service().is_empty(),
		"showing": _autoload.is_showing(),
		"rate": 1000.0 * _frames / msec,
		"latency": _autoload.get_shown_frame().get("latency", 0.0),
	}
	EngineDebugger.send_message("statecast:status", [status])
	_reported_at += msec
	_frames = 0
	var scene := get_tree().current_scene
	if scene and scene.get_instance_id() != _listed_scene:
		_listed_scene = scene.get_instance_id()
		_send_listing()


## The debugger calls it between any two lines of any script, so it must not read the scene.
func _on_message(message: String, _data: Array) -> bool:
	_is_listing_wanted = _is_listing_wanted or message == "list"
	return message == "list"


func _send_listing() -> void:
	_is_listing_wanted = false
	EngineDebugger.send_message("statecast:listing", [ScListing.of(_autoload.get_inventory())])
