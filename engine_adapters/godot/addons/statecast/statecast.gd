extends Node
## The autoload `Statecast`: sends the game's state to a service, and shows the frames it draws.
##
## With no service the game shows its own picture. It all goes on while the tree is paused.

## A new frame is about to be drawn to the window. `tick` is the tick that it shows.
signal frame_shown(tick: int)

# Every script and class of the add-on is named Sc…, because in a type a game's own `class_name`
# or autoload of the same name would win.
const ScControls := preload("scene/controls.gd")
const ScDirector := preload("capture/director.gd")
const ScLink := preload("wire/link.gd")
const ScNativePass := preload("display/native_pass.gd")
const ScPlayback := preload("display/playback.gd")
const ScReporter := preload("scene/reporter.gd")

const _DEFAULT_ENDPOINT := "tcp://127.0.0.1:5757"
## The first tick waits this long for the service, and longer in lockstep, which draws every tick.
const _GREETING_MSEC := 100
const _LOCKSTEP_GREETING_MSEC := 5000

## While false, the game draws itself and nothing is sent.
var enabled := true:
	set = _set_enabled
## One of the renderers that the service was started with. Empty is its default.
var renderer := "":
	set(value):
		renderer = value
		_link.retry_if_refused()
## One of the looks that the service was started with. Empty is its default.
var look := "":
	set(value):
		look = value
		_link.retry_if_refused()
## Waits for each tick's frame, as `--fixed-fps` and `--write-movie` need.
var lockstep := _is_set("STATECAST_LOCKSTEP")
## The size of a frame, as a fraction of the window's.
var render_scale := 1.0:
	set(value):
		render_scale = clampf(value, 0.05, 2.0)

var _is_for_capture := _is_set("STATECAST_CAPTURE")
var _last_tick := OS.get_environment("STATECAST_TICKS").to_int()
var _link := ScLink.new()
var _reporter: ScReporter
var _native: ScNativePass
var _playback: ScPlayback
var _director: ScDirector
var _is_ticking := false


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	if OS.get_environment("STATECAST_SEED").is_valid_int():
		seed(OS.get_environment("STATECAST_SEED").to_int())


func _ready() -> void:
	if DisplayServer.get_name() != "headless":  # There nothing is drawn, so nothing is replaced.
		_reporter = ScReporter.new(get_tree())
		_native = ScNativePass.new(self, _reporter.census)
		_playback = ScPlayback.new(self, _link, _reporter, _native)
		_playback.frame_shown.connect(frame_shown.emit)
		_link.welcomed.connect(_reporter.restart)
		_link.lost.connect(_playback.reset)
		_link.received.connect(_on_received)
		if _is_for_capture:
			_director = ScDirector.new(self, _link, _reporter, _native)
		# The one moment when tweens, animation and interpolation have all had their turn.
		RenderingServer.frame_pre_draw.connect(_on_frame_pre_draw)
		_set_enabled(enabled)


func _exit_tree() -> void:
	_link.stop()


## Whether the window shows the service's frames, rather than the game's own picture.
func is_showing() -> bool:
	return _playback != null and _playback.is_showing()


## The number of the latest tick. There is one for each of the engine's frames, from 1.
func get_tick() -> int:
	return _reporter.tick if _reporter else 0


static func _is_set(variable: String) -> bool:
	return OS.get_environment(variable) not in ["", "0"]


func _set_enabled(value: bool) -> void:
	enabled = value
	if not enabled:
		_link.stop()
	elif _reporter and not _link.is_started():
		_connect_to_service()


func _connect_to_service() -> void:
	var endpoint := OS.get_environment("STATECAST_ENDPOINT")
	if endpoint.is_empty():
		endpoint = ProjectSettings.get_setting("statecast/endpoint", _DEFAULT_ENDPOINT)
	var address := ScLink.parse_endpoint(endpoint)
	if address.is_empty():
		push_error("Statecast: the endpoint '%s' is not like %s" % [endpoint, _DEFAULT_ENDPOINT])
		return
	var hello := {
		"adapter": "Godot %s" % Engine.get_version_info().string,
		"features": ["capture"] if _is_for_capture else [],
		"actions": ScControls.actions(),
	}
	_link.start(address[0], address[1], OS.get_environment("STATECAST_TOKEN"), hello)


func _on_frame_pre_draw() -> void:
	if _is_ticking:  # A capture draws frames of its own.
		return
	_is_ticking = true
	_reporter.advance(get_process_delta_time())
	if _link.is_started() and (_last_tick <= 0 or _reporter.tick <= _last_tick):
		_link.poll()
		if _reporter.tick == 1:
			_link.wait_for_welcome(_LOCKSTEP_GREETING_MSEC if lockstep else _GREETING_MSEC)
		if _director:
			_director.tick()
		else:
			_playback.lockstep = lockstep
			_playback.render_scale = render_scale
			_playback.tick({"renderer": renderer, "look": look, "lockstep": lockstep})
	if _reporter.tick == _last_tick:
		get_tree().quit()
	_is_ticking = false


func _on_received(body: String, message: Dictionary, attachments: Array) -> void:
	if body == "frame":
		_playback.take_frame(message, attachments)
	elif body == "error":
		_link.complain(message.get("message", "the service reported an error"))
		_playback.take_error(message)
	elif body == "command" and _director:
		_director.take_command(message)
	elif body == "command":
		var refusal := "the game was not started for capture"
		_link.send({"done": {"command": message.get("id", 0), "error": refusal}})
