extends RefCounted
## Keeps the link pointed at the right service: one named from outside, the game's own, or the one
## that a script or the project names.

signal failed(message: String)

const ScControls := preload("../scene/controls.gd")
const ScLink := preload("../wire/link.gd")
const ScLocalService := preload("local_service.gd")
const ScSettings := preload("../settings.gd")

const _ANY_PORT := "tcp://127.0.0.1:*"
const _STARTING_MSEC := 30_000

## While false, there is no connection.
var is_wanted := false:
	set(value):
		is_wanted = value
		_redial()
var endpoint := "":
	set(value):
		endpoint = value
		_redial()
var token := "":
	set(value):
		token = value
		_redial()
var features: Array[String] = []

var _host: Node
var _link: ScLink
var _service: ScLocalService
var _service_token := ""
## The address and token in use.
var _dialed := PackedStringArray()


func _init(host: Node, link: ScLink) -> void:
	_host = host
	_link = link


## Whoever names an address from outside, as `statecast play` does, brings the service too.
func start_service() -> void:
	if _service or ScSettings.outside_endpoint():
		return
	_service = ScLocalService.new(_host)
	_service_token = Crypto.new().generate_random_bytes(16).hex_encode()
	_service.listening.connect(_redial)
	_service.ended.connect(_on_service_ended)
	_service.start(_ANY_PORT, _service_token)
	_redial()


func stop_service() -> void:
	var service := _service
	if service:
		_service = null
		service.ended.disconnect(_on_service_ended)
		_redial()  # First, so that the goodbye finds it listening.
		service.stop()


## Blocks while the game's own service is starting.
func wait_for_service() -> void:
	if _service:
		var service := _service  # Its failure would otherwise free it in mid-call.
		service.wait(_STARTING_MSEC)


## An address and its token. Nothing, while there is nobody to call.
func _target() -> PackedStringArray:
	var outside := ScSettings.outside_endpoint()
	var outside_token := OS.get_environment("STATECAST_TOKEN")
	if not is_wanted:
		return []
	if outside:
		return [outside, outside_token if outside_token else token]
	if _service:
		return [_service.endpoint, _service_token] if _service.endpoint else []
	var address: String = endpoint if endpoint else ScSettings.read(ScSettings.ENDPOINT)
	return [address, token if token else outside_token]


func _redial() -> void:
	var target := _target()
	if target == _dialed:
		return
	_dialed = target
	_link.stop()
	if target.is_empty():
		return
	var address := ScLink.parse_endpoint(target[0])
	if address.is_empty():
		_fail(ScLink.bad_endpoint(target[0]))
		return
	var hello := {
		"adapter": "Godot %s" % Engine.get_version_info().string,
		"features": features,
		"actions": ScControls.actions(),
	}
	_link.start(address[0], address[1], target[1], hello)


func _on_service_ended(failure: String) -> void:
	_service = null
	_fail("the service has ended" + (": " + failure if failure else ""))
	_redial()


func _fail(message: String) -> void:
	push_error("Statecast: " + message)
	failed.emit(message)
