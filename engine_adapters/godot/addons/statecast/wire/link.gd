@tool
extends RefCounted
## The conversation with a service: the greeting, the token, and messages as dictionaries.

## The service has just welcomed this adapter, and knows nothing of its scene.
signal welcomed
## The service has gone, or has forgotten this adapter.
signal lost
## A "frame", "command" or "error", with the parts that followed it.
signal received(body: String, message: Dictionary, attachments: Array)
## A fault has been logged.
signal complained(text: String)

const ScDecoder := preload("decoder.gd")
const ScEncoder := preload("encoder.gd")
const ScSocket := preload("socket.gd")

const PROTOCOL := 1

const _GREETING_MSEC := 5000

var is_open := false
## The service's last `Welcome`.
var welcome := {}

var _socket: ScSocket
var _hello: Dictionary
var _token: String
var _connection := 0
var _greeted_at := -1
var _last_complaint := ""


## Returns [host, port], or nothing if `endpoint` is not of the form tcp://host:port.
static func parse_endpoint(endpoint: String) -> Array:
	var pattern := RegEx.create_from_string(r"(?i)^tcp://(?:\[(.+)\]|([^:/]+)):(\d{1,5})$")
	var found := pattern.search(endpoint.strip_edges())
	if found == null or int(found.get_string(3)) < 1 or int(found.get_string(3)) > 65535:
		return []
	return [found.get_string(1) + found.get_string(2), int(found.get_string(3))]


static func bad_endpoint(endpoint: String) -> String:
	return "the endpoint '%s' is not like tcp://127.0.0.1:5757" % endpoint


## Starts to connect, and goes on trying until `stop`.
func start(host: String, port: int, token: String, hello: Dictionary) -> void:
	_token = token
	_last_complaint = ""
	_hello = hello.merged({"protocol": PROTOCOL})
	_socket = ScSocket.new(host, port)


func stop() -> void:
	if is_open:
		send({"goodbye": {}})
	if _socket:
		_socket.close()
	_socket = null
	_connection = 0
	_greeted_at = -1
	_lose()


func is_started() -> bool:
	return _socket != null


## Polls until the service's welcome has come, or for `msec`.
func wait_for_welcome(msec: int) -> void:
	var deadline := Time.get_ticks_msec() + msec
	while not is_open and Time.get_ticks_msec() < deadline:
		poll(1000 * (deadline - Time.get_ticks_msec()))


## Sends a `ClientMessage`.
func send(message: Dictionary, attachments: Array = []) -> void:
	_socket.send(_connection, [ScEncoder.encode("ClientMessage", message)] + attachments)


## Gives up on this connection, and tries another.
func reconnect() -> void:
	_socket.drop(_connection)
	_connection = 0
	_greeted_at = -1
	_lose()


## Greets a service again that had refused this adapter.
func retry_if_refused() -> void:
	_last_complaint = ""
	if not is_open and _greeted_at < 0:
		_greet()


## Emits the signals for whatever has arrived. If nothing has, it first waits up to `usec`.
func poll(usec := 0) -> void:
	_socket.wait(usec)
	for arrival in _socket.receive():
		var parts: Array = arrival[1]
		if parts.is_empty():
			_connection = arrival[0]
			_greet()
		elif arrival[0] == _connection:
			_take(parts)
	if _greeted_at >= 0 and Time.get_ticks_msec() - _greeted_at > _GREETING_MSEC:
		reconnect()


## Logs a fault. Most come back on every tick, so a repeat is dropped unless it `is_news`.
func complain(text: String, is_news := false) -> void:
	if is_news or text != _last_complaint:
		_last_complaint = text
		push_warning("Statecast: " + text)
		complained.emit(text)


func _greet() -> void:
	_lose()
	_greeted_at = -1
	if _connection != 0:
		_greeted_at = Time.get_ticks_msec()
		send({"hello": _hello})


func _lose() -> void:
	if is_open:
		is_open = false
		lost.emit()


func _take(parts: Array) -> void:
	var message: Variant = ScDecoder.decode("ServiceMessage", parts[0])
	if message == null:
		complain("the service sent a malformed message")
	elif message.has("challenge"):
		_prove(message.challenge.get("nonce", PackedByteArray()))
	elif message.has("welcome"):
		welcome = message.welcome
		is_open = true
		_greeted_at = -1
		welcomed.emit()
	elif message.has("error") and message.error.get("fatal", false):
		complain(message.error.get("message", "the service refused this game"))
		_greeted_at = -1  # Stay silent until the connection ends: the next service may differ.
		_lose()
	elif not is_open and not message.has("error"):
		return  # It answers something from before the greeting.
	elif message.has("resync"):
		_greet()
	else:
		for body: String in message:
			received.emit(body, message[body], parts.slice(1))


func _prove(nonce: PackedByteArray) -> void:
	if _token.is_empty() or nonce.is_empty():
		complain("the service asks for a token: set STATECAST_TOKEN")
		_greeted_at = -1
		return
	var mac := Crypto.new().hmac_digest(HashingContext.HASH_SHA256, _token.to_utf8_buffer(), nonce)
	send({"proof": {"mac": mac}})
