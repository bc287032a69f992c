extends Node
## The autoload `Statecast`: sends the game's state to a service, and shows the frames it draws.
##
## With no service the game shows its own picture. It all goes on while the tree is paused.

## A new frame is about to be drawn to the window. `tick` is the tick that it shows.
signal frame_shown(tick: int)
# The others are deferred, so that a handler may do anything: none runs in the middle of a tick.
## A service has welcomed the game.
signal connected
## The connection has ended. Unless the pass was switched off, the add-on tries again by itself.
signal disconnected
## The service's frames have replaced the game's own picture, or the game has fallen back to it.
signal showing_changed(showing: bool)
## The service, a recording or the set-up has a fault. It has been logged too.
signal failed(message: String)

# Every script and class of the add-on is named Sc…, because in a type a game's own `class_name`
# or autoload of the same name would win.
const ScChoices := preload("wire/choices.gd")
const ScDialer := preload("service/dialer.gd")
const ScDirector := preload("capture/director.gd")
const ScInformant := preload("editor/informant.gd")
const ScLink := preload("wire/link.gd")
const ScNativePass := preload("display/native_pass.gd")
const ScPlayback := preload("display/playback.gd")
const ScReporter := preload("scene/reporter.gd")
const ScSettings := preload("settings.gd")

## The first tick waits this long for the service, and longer in lockstep, which draws every tick.
const _GREETING_MSEC := 100
const _LOCKSTEP_GREETING_MSEC := 5000

## While false, the game draws itself and nothing is sent.
var enabled := true:
	set(value):
		enabled = value
		_dialer.is_wanted = _playback != null and (enabled or _is_for_capture)
## The service's address, if not the project setting. One given from outside the game overrides it.
var endpoint := "":
	set(value):
		endpoint = value
		_dialer.endpoint = value
## The service's token, if not STATECAST_TOKEN.
var token := "":
	set(value):
		token = value
		_dialer.token = value
## One of the renderers that the service was started with. Empty is its default.
var renderer := "":
	set(value):
		if value != renderer:
			renderer = value
			_link.retry_if_refused()
## One of the looks that the service was started with. Empty is its default.
var look := "":
	set(value):
		if value != look:
			look = value
			_link.retry_if_refused()
## The renderer's option `prompt`. Empty is the service's.
var prompt := "":
	set(value):
		if set_option("prompt", value if value else null):
			prompt = value
## The renderer's option `seed`. Below zero is the service's.
var seed := -1:
	set(value):
		if set_option("seed", value if value >= 0 else null):
			seed = value
## Waits for each tick's frame, as `--fixed-fps` and `--write-movie` need.
var lockstep := _is_set("STATECAST_LOCKSTEP")
## The size of a frame, as a fraction of the window's.
var render_scale := 1.0:
	set(value):
		render_scale = clampf(value, 0.05, 2.0)
## Asks the service for each frame's `stages`.
var timed := false

var _is_for_capture := _is_set("STATECAST_CAPTURE")
var _last_tick := OS.get_environment("STATECAST_TICKS").to_int()
var _link := ScLink.new()
var _dialer := ScDialer.new(self, _link)
var _choices := ScChoices.new()
var _reporter: ScReporter
var _native: ScNativePass
var _playback: ScPlayback
var _director: ScDirector
var _is_ticking := false


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	if OS.get_environment("STATECAST_SEED").is_valid_int():
		seed(OS.get_environment("STATECAST_SEED").to_int())
	_link.welcomed.connect(connected.emit, CONNECT_DEFERRED)
	_link.lost.connect(disconnected.emit, CONNECT_DEFERRED)
	_link.complained.connect(failed.emit, CONNECT_DEFERRED)
	_dialer.failed.connect(failed.emit, CONNECT_DEFERRED)


func _ready() -> void:
	if not _has_scene():
		return
	_native = ScNativePass.new(self, _reporter.census)
	_playback = ScPlayback.new(self, _link, _reporter, _native)
	_playback.frame_shown.connect(frame_shown.emit)
	_playback.showing_changed.connect(showing_changed.emit, CONNECT_DEFERRED)
	_link.welcomed.connect(_reporter.restart)
	_link.lost.connect(_playback.reset)
	_link.received.connect(_on_received)
	if _is_for_capture:
		_director = ScDirector.new(self, _link, _reporter, _native)
		_dialer.features = ["capture"]
	if ScInformant.has_listener():
		add_child(ScInformant.new(self), false, INTERNAL_MODE_BACK)
	# The one moment when tweens, animation and interpolation have all had their turn.
	RenderingServer.frame_pre_draw.connect(_on_frame_pre_draw)
	if ScSettings.read(ScSettings.START_WITH_GAME):
		start_service()
	_dialer.is_wanted = enabled or _is_for_capture


func _exit_tree() -> void:
	_dialer.is_wanted = false


## Whether the window shows the service's frames, rather than the game's own picture.
func is_showing() -> bool:
	return _playback != null and _playback.is_showing()


## The number of the latest tick. There is one for each of the engine's frames, from 1.
func get_tick() -> int:
	return _reporter.tick if _reporter else 0


## The frame on screen: `tick`, `transform`, `projection`, `size`, `latency` in seconds, and while
## `timed` its `stages` in milliseconds. It is empty while the game shows its own picture.
func get_shown_frame() -> Dictionary:
	return _playback.shown_frame() if _playback else {}


## Has the renderer forget what it has drawn, as it should when the story jumps.
func mark_cut() -> void:
	if _playback:
		_playback.mark_cut()


## Sets an option of the renderer to a bool, an int, a float or a String. Null removes it.
func set_option(option: String, value: Variant) -> bool:
	var refusal := _choices.set_option(option, value)
	if refusal:
		push_error("Statecast.set_option: " + refusal)
	return refusal.is_empty()


## What the service offers: `renderers`, `looks` and `can_record`. Empty while there is none.
func get_service() -> Dictionary:
	if not _link.is_open:
		return {}
	return {
		"renderers": PackedStringArray(_link.welcome.get("renderers", [])),
		"looks": PackedStringArray(_link.welcome.get("looks", [])),
		"can_record": "record" in _link.welcome.get("features", []),
	}


## Runs the service that the project's settings describe, and connects to it once it is ready.
func start_service() -> void:
	if _has_scene():
		_dialer.start_service()


## Ends the service that `start_service` began. It also ends when the game does.
func stop_service() -> void:
	_dialer.stop_service()


## Has the service write the state and the player's input to a new file, from this tick on.
func start_recording() -> void:
	_choices.is_recording = true


func stop_recording() -> void:
	_choices.is_recording = false


## Whether a recording was started, has a service, and has neither stopped nor failed.
func is_recording() -> bool:
	return _choices.is_recording and _link.is_open


## Makes one entity of `node` and all below it, and says what it is, such as "soldier".
func set_category(node: Node, category: String) -> void:
	if _has_scene():
		_reporter.set_category(node, category)


## Gives the entity of `node` a bool, an int, a float or a String. Null removes it.
func set_attribute(node: Node, attribute: String, value: Variant) -> void:
	if _has_scene():
		_reporter.set_attribute(node, attribute, value)


## Relates the entity of `node` to those of other nodes. With no targets it is removed.
func set_relation(node: Node, relation: String, targets: Array) -> void:
	if _has_scene():
		_reporter.set_relation(node, relation, targets)


## Has `node` and all below it "exported", drawn "native" or "skipped". Empty is automatic.
func set_fate(node: Node, fate: String) -> void:
	if _has_scene():
		_reporter.set_fate(node, fate)


## Tells the renderer of something that happens in this tick, to the entity of `node` or to none.
func emit_event(event: String, node: Node = null, attributes: Dictionary = {}) -> void:
	if _has_scene():
		_reporter.emit_event(event, node, attributes)


## The id that the entity of `node` has in the identity map and in recordings.
func get_entity_id(node: Node) -> int:
	return _reporter.entity_id(node) if _has_scene() else 0


## Everything that is drawn, each as `path`, `type`, `fate` and `reason`.
func get_inventory() -> Array[Dictionary]:
	var nothing: Array[Dictionary] = []
	return _reporter.inventory() if _has_scene() else nothing


static func _is_set(variable: String) -> bool:
	return OS.get_environment(variable) not in ["", "0"]


## Starts to follow the scene at first need, which may be in an earlier autoload's `_ready`. A
## headless game draws nothing, so nothing is followed.
func _has_scene() -> bool:
	if _reporter == null and is_inside_tree() and DisplayServer.get_name() != "headless":
		_reporter = ScReporter.new(get_tree())
	return _reporter != null


func _on_frame_pre_draw() -> void:
	if _is_ticking:  # A capture draws frames of its own.
		return
	_is_ticking = true
	_reporter.advance(get_process_delta_time())
	if _reporter.tick == 1 and lockstep:
		_dialer.wait_for_service()
	if _link.is_started() and (_last_tick <= 0 or _reporter.tick <= _last_tick):
		_link.poll()
		if _reporter.tick == 1:
			_link.wait_for_welcome(_LOCKSTEP_GREETING_MSEC if lockstep else _GREETING_MSEC)
		if _director:
			_director.tick()
		else:
			_playback.lockstep = lockstep
			_playback.render_scale = render_scale
			_playback.is_timed = timed
			_playback.tick(_choices.write(renderer, look, lockstep))
	if _reporter.tick == _last_tick:
		get_tree().quit()
	_is_ticking = false


func _on_received(body: String, message: Dictionary, attachments: Array) -> void:
	if body == "frame":
		_playback.take_frame(message, attachments)
	elif body == "error" and message.get("recording", false):
		stop_recording()
		_link.complain(message.get("message", "the recording has failed"), true)
	elif body == "error":
		_link.complain(message.get("message", "the service reported an error"))
		_playback.take_error(message)
	elif body == "command" and _director:
		_director.take_command(message)
	elif body == "command":
		var refusal := "the game was not started for capture"
		_link.send({"done": {"command": message.get("id", 0), "error": refusal}})
