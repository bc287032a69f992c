extends SceneTree
## Sends each line of hex in the file named after `--` to the add-on's ZMTP reader, whole and in
## pieces, and prints the parts that it read, or null if the stream is broken.

const Zmtp := preload("res://addons/statecast/wire/zmtp.gd")

var _server := TCPServer.new()


func _initialize() -> void:
	_server.listen(0, "127.0.0.1")
	for line in FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0]).split("\n"):
		print(JSON.stringify([_read(line.hex_decode(), 1 << 20), _read(line.hex_decode(), 29)]))
	quit()


func _read(stream: PackedByteArray, piece: int) -> Variant:
	var reader := Zmtp.new("127.0.0.1", _server.get_local_port())
	while not reader._has_greeted:
		reader.exchange()
	var peer := _server.take_connection()
	peer.set_no_delay(true)
	var parts := ""
	for at in range(0, stream.size(), piece):
		peer.put_data(stream.slice(at, at + piece))
		while not reader.is_broken and reader._peer.get_available_bytes() == 0:
			OS.delay_usec(50)
		for message in reader.exchange():
			for part: PackedByteArray in message:
				parts += part.hex_encode()
	reader.close()
	return null if reader.is_broken else parts
