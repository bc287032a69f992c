@tool
extends RefCounted
## One TCP connection that speaks ZMTP 3.1 as a DEALER with no security. It never blocks.

const MESSAGE_BYTES := 256 << 20
const MESSAGE_PARTS := 16

const _GREETING_BYTES := 64
const _MORE := 1
const _LONG := 2
const _COMMAND := 4
const _WRITE_BYTES := 1 << 20

## True once the peer has finished its handshake.
var is_ready := false
var is_broken := false

var _peer := StreamPeerTCP.new()
var _has_greeted := false
var _was_greeted := false
var _unsent := PackedByteArray()
var _unsent_from := 0
var _header := PackedByteArray()
## A stream copies blocks, where `append_array` copies a byte at a time.
var _body := StreamPeerBuffer.new()
var _parts: Array[PackedByteArray] = []
var _parts_bytes := 0


func _init(host: String, port: int) -> void:
	var address := host if host.is_valid_ip_address() else IP.resolve_hostname(host, IP.TYPE_IPV4)
	is_broken = address.is_empty() or _peer.connect_to_host(address, port) != OK


func close() -> void:
	_peer.disconnect_from_host()


## Queues a message, an array of PackedByteArray, for `exchange` to write.
func send(parts: Array) -> void:
	for index in parts.size():
		_queue_frame(parts[index], _MORE if index < parts.size() - 1 else 0)
	is_broken = is_broken or _unsent.size() > MESSAGE_BYTES  # The peer has stopped reading.


## Writes and reads what it can, and returns the messages that are now whole.
func exchange() -> Array[Array]:
	var messages: Array[Array] = []
	_peer.poll()
	var status := _peer.get_status()
	if status == StreamPeerTCP.STATUS_CONNECTED:
		if not _has_greeted:
			_greet()
		_write()
		_read(messages)
	elif status != StreamPeerTCP.STATUS_CONNECTING:
		is_broken = true
	return messages


## Whether a message is half way in or out, so that more is about to move.
func is_busy() -> bool:
	return not (_unsent.is_empty() and _header.is_empty())


func _greet() -> void:
	_has_greeted = true
	_peer.set_no_delay(true)
	_unsent = PackedByteArray([0xFF, 0, 0, 0, 0, 0, 0, 0, 0, 0x7F, 3, 1])
	_unsent.append_array("NULL".to_ascii_buffer())
	_unsent.resize(_GREETING_BYTES)
	var properties := (
		_short_text("Socket-Type") + PackedByteArray([0, 0, 0]) + _short_text("DEALER")
	)
	_queue_frame(_short_text("READY") + properties, _COMMAND)


static func _short_text(text: String) -> PackedByteArray:
	return PackedByteArray([text.length()]) + text.to_ascii_buffer()


func _queue_frame(body: PackedByteArray, flags: int) -> void:
	if body.size() < 256:
		_unsent.append_array([flags, body.size()])
	else:
		var size := PackedInt64Array([body.size()]).to_byte_array()
		size.reverse()
		_unsent.append(flags | _LONG)
		_unsent.append_array(size)
	_unsent.append_array(body)


func _write() -> void:
	while _unsent_from < _unsent.size():
		var result := _peer.put_partial_data(
			_unsent.slice(_unsent_from, _unsent_from + _WRITE_BYTES)
		)
		is_broken = is_broken or result[0] != OK
		if is_broken or result[1] == 0:
			return
		_unsent_from += result[1]
	_unsent.clear()
	_unsent_from = 0


func _read(messages: Array[Array]) -> void:
	if not _was_greeted:
		if not _fill(_header, _GREETING_BYTES):
			return
		_was_greeted = true
		is_broken = _header[0] != 0xFF or _header[9] != 0x7F or _header[10] < 3
		_header.clear()
	while not is_broken and _fill(_header, 2) and _fill(_header, 9 if _header[0] & _LONG else 2):
		var size := _body_size()
		if size < 0 or size > MESSAGE_BYTES - _parts_bytes or _parts.size() == MESSAGE_PARTS:
			is_broken = true
		elif _fill_body(size):
			_take_frame(_header[0], _body.data_array, messages)
			_header.clear()
			_body = StreamPeerBuffer.new()
		else:
			return


func _body_size() -> int:
	var size := 0
	for index in range(1, _header.size()):
		size = size << 8 | _header[index]
	return size


## Reads until `buffer` holds `size` bytes, or nothing more has arrived.
func _fill(buffer: PackedByteArray, size: int) -> bool:
	while buffer.size() < size and not is_broken:
		var count := mini(size - buffer.size(), _peer.get_available_bytes())
		if count <= 0:
			return false
		var result := _peer.get_partial_data(count)
		is_broken = result[0] != OK
		buffer.append_array(result[1])
	return not is_broken


func _fill_body(size: int) -> bool:
	while _body.get_size() < size and not is_broken:
		var count := mini(size - _body.get_size(), _peer.get_available_bytes())
		if count <= 0:
			return false
		var result := _peer.get_partial_data(count)
		is_broken = result[0] != OK
		if result[1].size() == size:
			_body.data_array = result[1]
		else:
			_body.put_data(result[1])
	return not is_broken


func _take_frame(flags: int, body: PackedByteArray, messages: Array[Array]) -> void:
	if flags & _COMMAND:
		_obey(body)
		return
	_parts.append(body)
	_parts_bytes += body.size()
	if not flags & _MORE:
		messages.append(_parts)
		_parts = []
		_parts_bytes = 0


func _obey(command: PackedByteArray) -> void:
	match command.slice(1, 1 + command[0]).get_string_from_ascii() if command else "":
		"READY":
			is_ready = true
		"PING":  # After the name come a 2-byte time to live, and the bytes to echo.
			_queue_frame(_short_text("PONG") + command.slice(mini(7, command.size())), _COMMAND)
		"ERROR":
			is_broken = true
