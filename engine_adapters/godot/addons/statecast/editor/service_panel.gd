@tool
extends VBoxContainer
## The dock's top: whether a service answers, how the game fares, and a button to start the service.

const ScLink := preload("../wire/link.gd")
const ScLocalService := preload("../service/local_service.gd")
const ScNote := preload("note.gd")
const ScSettings := preload("../settings.gd")

## Where to look for a service.
var endpoint := ""

var _service := ScLocalService.new(self)
var _link := ScLink.new()
var _dialed := ""
var _refusal := ""
var _must_restart := false

var _status := ScNote.new("ServiceStatus")
var _game := ScNote.new("GameStatus")
var _failure := ScNote.new("ServiceFailure")
var _button := Button.new()


func _init() -> void:
	_button.name = "ServiceButton"
	_button.tooltip_text = "Runs `statecast serve`, as Project Settings > Statecast describes it."
	_button.pressed.connect(_on_pressed)
	for child: Control in [_status, _game, _button, _failure]:
		add_child(child)
	_service.ended.connect(_on_ended)
	_link.complained.connect(func(text: String) -> void: _refusal = text)


func _process(_delta: float) -> void:
	# The dock is a client that greets and says no more, for as long as somebody looks at it.
	_dial(endpoint if is_visible_in_tree() else "")
	if _link.is_started():
		_link.poll()
	if is_visible_in_tree():
		_show_status()


func _exit_tree() -> void:
	_dial("")


func show_game(status: Dictionary) -> void:
	if status.is_empty():
		_game.say("")
	elif status.showing:
		var figures := [roundi(status.rate), roundi(1000.0 * status.latency)]
		_game.say("The game shows %d frames a second, %d ms late" % figures, "StatusSuccess")
	elif not status.enabled:
		_game.say("The game has switched the pass off", "NodeInfo")
	else:
		var reason := "no frames come" if status.connected else "it has no service"
		_game.say("The game draws itself: " + reason, "StatusWarning")


## A service reads its look once, when it starts.
func restart_if_running() -> void:
	if _service.is_running() and not _service.is_stopping():
		_must_restart = true
		_service.stop()


func _dial(target: String) -> void:
	if target == _dialed:
		return
	_dialed = target
	_refusal = ""
	_link.stop()
	var address := ScLink.parse_endpoint(target)
	if address:
		var token := OS.get_environment("STATECAST_TOKEN")
		_link.start(address[0], address[1], token, {"adapter": "Godot editor"})


func _show_status() -> void:
	_button.text = "Stop service" if _service.is_running() else "Start service"
	_button.disabled = _service.is_stopping() or (_link.is_open and not _service.is_running())
	if _link.is_open:
		var looks := ", ".join(_link.welcome.get("looks", ["none baked"]))
		var renderers := ", ".join(_link.welcome.get("renderers", []))
		var text := "Connected to %s\nRenderers: %s\nLooks: %s" % [_dialed, renderers, looks]
		_status.say(text, "StatusSuccess")
		_refusal = ""
	elif _refusal:
		_status.say("Refused by %s: %s" % [_dialed, _refusal], "StatusError")
	elif _service.is_running():
		var verb := "stopping" if _service.is_stopping() else "starting"
		_status.say("The service is " + verb, "Time")
	else:
		_status.say("No service at " + _dialed, "NodeInfo")


func _on_pressed() -> void:
	if _service.is_running():
		_service.stop()
	else:
		_start()


func _start() -> void:
	_failure.say("")
	_service.start(ScSettings.endpoint(), OS.get_environment("STATECAST_TOKEN"))


func _on_ended(failure: String) -> void:
	_failure.say(failure, "StatusError")
	if _must_restart:
		_must_restart = false
		_start()
