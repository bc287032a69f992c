@tool
extends RefCounted
## Protobuf encoding of dictionaries, whose keys are the field names of wire.proto.

enum { VARINT = 0, FIXED64 = 1, SIZED = 2, FIXED32 = 5 }

const ScSchema := preload("schema.gd")


## Fields go in order and defaults are left out, so the bytes equal those of other codecs.
static func encode(type: String, message: Dictionary) -> PackedByteArray:
	var out := PackedByteArray()
	var fields: Dictionary = ScSchema.MESSAGES[type]
	for number: int in fields:
		var field: Array = fields[number]
		var value: Variant = message.get(field[0])
		if value == null:
			continue
		var label: int = field[2] if field.size() > 2 else ScSchema.PLAIN
		if label == ScSchema.REPEATED:
			_put_repeated(out, number, field[1], value)
		elif label == ScSchema.ONEOF or not _is_default(value):
			_put(out, number, field[1], value)
	return out


static func _is_default(value: Variant) -> bool:
	if value is float:
		return value == 0.0 and 1.0 / value > 0.0  # Minus zero is not the default.
	return value is not Dictionary and not value


static func _put_repeated(out: PackedByteArray, number: int, type: String, values: Variant) -> void:
	if values.is_empty():
		return
	if type == "float":
		_put_sized(out, number, PackedFloat32Array(values).to_byte_array())
	elif type == "uint32":
		var packed := PackedByteArray()
		for value: int in values:
			_put_varint(packed, value)
		_put_sized(out, number, packed)
	else:
		for value: Variant in values:
			_put(out, number, type, value)


static func _put(out: PackedByteArray, number: int, type: String, value: Variant) -> void:
	match type:
		"uint32", "uint64", "int64", "bool", "enum":
			_put_varint(out, number << 3 | VARINT)
			_put_varint(out, int(value))
		"float":
			_put_varint(out, number << 3 | FIXED32)
			out.append_array(PackedFloat32Array([value]).to_byte_array())
		"double":
			_put_varint(out, number << 3 | FIXED64)
			out.append_array(PackedFloat64Array([value]).to_byte_array())
		"string":
			_put_sized(out, number, String(value).to_utf8_buffer())
		"bytes":
			_put_sized(out, number, value)
		_:
			_put_sized(out, number, encode(type, value))


static func _put_sized(out: PackedByteArray, number: int, bytes: PackedByteArray) -> void:
	_put_varint(out, number << 3 | SIZED)
	_put_varint(out, bytes.size())
	out.append_array(bytes)


static func _put_varint(out: PackedByteArray, value: int) -> void:
	while value < 0 or value > 0x7F:
		out.append(value & 0x7F | 0x80)
		value = (value >> 7) & 0x01FF_FFFF_FFFF_FFFF  # The shift alone would keep the sign.
	out.append(value)
