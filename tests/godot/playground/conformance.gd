extends SceneTree
## Runs the add-on's codec on the fixtures in the folder named after `--`, and prints its verdicts.

const Decoder := preload("res://addons/statecast/wire/decoder.gd")
const Encoder := preload("res://addons/statecast/wire/encoder.gd")
const Schema := preload("res://addons/statecast/wire/schema.gd")


func _initialize() -> void:
	var folder := OS.get_cmdline_user_args()[0]
	var verdicts := {}
	for file in DirAccess.get_files_at(folder):
		if file.ends_with(".json"):
			var path := folder.path_join(file.get_basename())
			var fixture: Dictionary = JSON.parse_string(
				FileAccess.get_file_as_string(path + ".json")
			)
			verdicts[file.get_basename()] = _judge(
				fixture, FileAccess.get_file_as_bytes(path + ".bin")
			)
	print(JSON.stringify({"verdicts": verdicts, "schema": Schema.MESSAGES}))
	quit()


func _judge(fixture: Dictionary, bytes: PackedByteArray) -> String:
	var decoded: Variant = Decoder.decode(fixture.type, bytes)
	if fixture.expect == "malformed":
		return "passed" if decoded == null else "accepted it"
	var message := _from_json(fixture.type, fixture.message)
	if decoded != message:
		return "decoded %s" % [decoded]
	if fixture.expect == "exact" and Encoder.encode(fixture.type, message) != bytes:
		return "encoded %s" % Encoder.encode(fixture.type, message).hex_encode()
	# A message has one field, its body, so no shorter piece of it is whole.
	for length in range(1, mini(bytes.size(), 400)) if fixture.expect == "exact" else []:
		if Decoder.decode(fixture.type, bytes.slice(0, length)) != null:
			return "accepted its first %d bytes" % length
	return "passed"


func _from_json(type: String, json: Dictionary) -> Dictionary:
	var message := {}
	for field: Array in Schema.MESSAGES[type].values():
		var value: Variant = json.get(field[0])
		if value is Array:
			message[field[0]] = value.map(_value_from_json.bind(field[1]))
		elif value != null:
			message[field[0]] = _value_from_json(value, field[1])
	return message


func _value_from_json(value: Variant, type: String) -> Variant:
	if value is Dictionary:
		return _from_json(type, value)
	if type == "bytes":
		return Marshalls.base64_to_raw(value)
	return int(value) if type in ["uint32", "uint64", "int64", "enum"] else value
