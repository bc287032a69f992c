extends RefCounted
## Runs a game that was started for capture: obeys commands, or photographs real play.
##
## Between commands it keeps the main thread, so nothing in the game can move, not even what
## ignores pausing.

const ScExtras := preload("extras.gd")
const ScLens := preload("../scene/lens.gd")
const ScLink := preload("../wire/link.gd")
const ScNativePass := preload("../display/native_pass.gd")
const ScReporter := preload("../scene/reporter.gd")
const ScStudio := preload("studio.gd")
const ScViewports := preload("../display/viewports.gd")

## With nobody to give commands for this long, the game quits.
const _ABANDONED_MSEC := 10_000
const _WAIT_USEC := 200_000
## An interval of a whole number of ticks must not be missed by the last bit of a float.
const _ROUNDING := 0.9999

var _tree: SceneTree
var _link: ScLink
var _reporter: ScReporter
var _native: ScNativePass
var _studio: ScStudio
var _extras := ScExtras.new()
var _commands: Array[Dictionary] = []
var _step_id := 0
var _ticks_left := 0
## Running particles makes a step several times slower, so it waits until a picture shows them.
var _wants_effects := false
var _is_quitting := false
var _photographed_at := -INF


func _init(host: Node, link: ScLink, reporter: ScReporter, native: ScNativePass) -> void:
	_tree = host.get_tree()
	_link = link
	_reporter = reporter
	_native = native
	reporter.prepare_for_capture()
	_studio = ScStudio.new(host, reporter, native)
	host.add_child(_extras, false, Node.INTERNAL_MODE_BACK)


func take_command(command: Dictionary) -> void:
	_commands.append(command)


## Call it once a tick, just before the renderer draws.
func tick() -> void:
	_native.viewports.refresh()
	if _ticks_left > 0:
		_ticks_left -= 1
		if _ticks_left == 0:
			_send_update(true)
			_link.send({"done": {"command": _step_id}})
	_stand_still()
	if _interval() > 0.0:
		_photograph_play()
	else:
		_native.switch_off(_native.viewports.cameras, true)
		if _wants_effects:
			_studio.effects.follow()
			for emitter in _reporter.census.emitters:
				RenderingServer.particles_request_process(emitter.get_base())


func _interval() -> float:
	return _link.welcome.get("capture_interval", 0.0)


func _stand_still() -> void:
	var active_at := Time.get_ticks_msec()
	while _ticks_left == 0 and _interval() <= 0.0 and not _is_quitting:
		var idle := Time.get_ticks_msec() - active_at
		if _commands:
			_obey(_commands.pop_front())
			active_at = Time.get_ticks_msec()
		elif not _link.is_open and idle > _ABANDONED_MSEC:
			push_error("Statecast: started for capture, but no service is giving commands")
			_quit(1)
		else:
			_link.poll(_WAIT_USEC)


func _obey(command: Dictionary) -> void:
	var id: int = command.get("id", 0)
	var refusal := ""
	if command.has("step"):
		refusal = _begin_step(id, command.step)
		if _ticks_left > 0:
			return
	elif command.has("capture"):
		refusal = _studio.refusal(command.capture)
	elif command.has("include"):
		refusal = _extras.include(command.include.get("scenes", []))
	elif command.has("quit"):
		_quit(0)
	else:
		refusal = "this add-on does not know the command"
	_send_update(false)
	if command.has("capture") and refusal.is_empty():
		_send_picture(id, command.capture)
	else:
		_link.send({"done": {"command": id, "error": refusal}})


func _begin_step(id: int, step: Dictionary) -> String:
	var strengths := {}
	for action: Dictionary in step.get("input", {}).get("actions", []):
		if not InputMap.has_action(action.get("name", "")):
			return "the game has no action named '%s'" % action.get("name", "")
		strengths[action.name] = action.get("strength", 0.0)
	_reporter.controls.hold(strengths)
	_step_id = id
	_ticks_left = step.get("ticks", 0)
	return ""


func _photograph_play() -> void:
	var is_due := _reporter.time - _photographed_at >= _interval() * _ROUNDING
	if _link.is_open:
		_send_update(is_due)
		for view in _native.viewports.cameras.size() if is_due else 0:
			var size := ScViewports.picture_size(_native.viewports.cameras[view].get_viewport())
			var camera := {"width": size.x, "height": size.y}
			var capture := {"view": view, "camera": camera, "color": true, "depth": true}
			if _studio.refusal(capture).is_empty():
				_photographed_at = _reporter.time
				_send_picture(0, capture)
	_native.switch_on()


## A picture may follow, and must not show a swap that the tracker has yet to come upon.
func _send_update(must_audit: bool) -> void:
	if must_audit:
		_reporter.tracker.audit_all()
	var cameras := _native.viewports.cameras
	_reporter.cameras = cameras
	var update := _reporter.write(cameras[0] if cameras else null, {})
	update.views = []
	for camera in cameras:
		var lens: ScLens = ScLens.of_node(camera, ScViewports.picture_size(camera.get_viewport()))
		update.views.append({"id": update.views.size(), "camera": lens.to_message()})
	_link.send({"update": update})


func _send_picture(id: int, capture: Dictionary) -> void:
	_wants_effects = _wants_effects or capture.get("effects", false) or capture.has("underlay")
	var result := _studio.take(capture)
	_link.send(
		{"captured": result[0].merged({"command": id, "tick": _reporter.tick})}, result.slice(1)
	)


func _quit(exit_code: int) -> void:
	_is_quitting = true
	_tree.quit(exit_code)
