@tool
extends EditorPlugin
## Runs GDScript that a test sends, inside the editor: one line of JSON each way.

var _peer := StreamPeerTCP.new()
var _request := PackedByteArray()


func _ready() -> void:
	if OS.has_environment("PLAYGROUND_PORT"):
		_peer.connect_to_host("127.0.0.1", OS.get_environment("PLAYGROUND_PORT").to_int())


func _process(_delta: float) -> void:
	_peer.poll()
	if _peer.get_status() == StreamPeerTCP.STATUS_CONNECTED and _peer.get_available_bytes() > 0:
		_request.append_array(_peer.get_data(_peer.get_available_bytes())[1])
		if _request[-1] == 10:
			var body: String = JSON.parse_string(_request.get_string_from_utf8())
			_request.clear()
			_answer(body)


func _answer(body: String) -> void:
	var script := GDScript.new()
	script.source_code = '@tool\nextends "res://addons/remote/hands.gd"\nfunc run():\n'
	script.source_code += body.indent("    ")
	var reply := {}
	if script.reload() == OK:
		var runner: RefCounted = script.new()
		reply.value = await runner.run()
	_peer.put_data((JSON.stringify(reply) + "\n").to_utf8_buffer())
