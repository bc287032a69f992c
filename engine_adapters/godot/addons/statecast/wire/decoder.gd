@tool
extends RefCounted
## Protobuf decoding into dictionaries. A field that was not sent has no key.
##
## GDScript's integers are signed, so a uint64 from 2**63 up reads as negative.

const ScEncoder := preload("encoder.gd")
const ScSchema := preload("schema.gd")

const _WIRE_TYPES := {
	"uint32": ScEncoder.VARINT,
	"uint64": ScEncoder.VARINT,
	"int64": ScEncoder.VARINT,
	"bool": ScEncoder.VARINT,
	"enum": ScEncoder.VARINT,
	"float": ScEncoder.FIXED32,
	"double": ScEncoder.FIXED64,
}

var _bytes: PackedByteArray
var _at := 0
var _failed := false


## Returns a Dictionary, or null if the bytes are malformed.
static func decode(type: String, bytes: PackedByteArray) -> Variant:
	var decoder := new()
	decoder._bytes = bytes
	var message := decoder._read_message(type, {}, bytes.size())
	return null if decoder._failed else message


func _read_message(type: String, message: Dictionary, end: int) -> Dictionary:
	var fields: Dictionary = ScSchema.MESSAGES[type]
	while _at < end and not _failed:
		var tag := _read_varint(end)
		if tag < 8:
			_failed = true
		elif not (fields.has(tag >> 3) and _read_field(fields, tag, message, end)):
			_skip(tag & 7, end)
	return message


## False for a field that arrives as another wire type than its own, which counts as unknown.
func _read_field(fields: Dictionary, tag: int, message: Dictionary, end: int) -> bool:
	var field: Array = fields[tag >> 3]
	var key: String = field[0]
	var type: String = field[1]
	var label: int = field[2] if field.size() > 2 else ScSchema.PLAIN
	if tag & 7 != _WIRE_TYPES.get(type, ScEncoder.SIZED):
		if label != ScSchema.REPEATED or tag & 7 != ScEncoder.SIZED:
			return false
		var packed_end := _read_end(end)
		while _at < packed_end and not _failed:
			message.get_or_add(key, []).append(_read_value(type, null, packed_end))
	elif label == ScSchema.REPEATED:
		message.get_or_add(key, []).append(_read_value(type, null, end))
	else:
		if label == ScSchema.ONEOF:
			for other: Array in fields.values():
				if other[0] != key and other.size() > 2 and other[2] == ScSchema.ONEOF:
					message.erase(other[0])
		message[key] = _read_value(type, message.get(key), end)
	return true


## A message that comes twice is merged into its `earlier` value.
func _read_value(type: String, earlier: Variant, end: int) -> Variant:
	var value: Variant
	match type:
		"uint64", "int64", "enum":
			value = _read_varint(end)
		"uint32":
			value = _read_varint(end) & 0xFFFF_FFFF
		"bool":
			value = _read_varint(end) != 0
		"float":
			value = _bytes.decode_float(_at - 4) if _advance(4, end) else 0.0
		"double":
			value = _bytes.decode_double(_at - 8) if _advance(8, end) else 0.0
		"string":
			value = _read_bytes(end).get_string_from_utf8()
		"bytes":
			value = _read_bytes(end)
		_:
			value = _read_message(type, {} if earlier == null else earlier, _read_end(end))
	return value


func _skip(wire_type: int, end: int) -> void:
	match wire_type:
		ScEncoder.VARINT:
			_read_varint(end)
		ScEncoder.FIXED64:
			_advance(8, end)
		ScEncoder.SIZED:
			_at = _read_end(end)
		ScEncoder.FIXED32:
			_advance(4, end)
		_:
			_failed = true


func _read_bytes(end: int) -> PackedByteArray:
	var last := _read_end(end)
	var first := _at
	_at = last
	return _bytes.slice(first, last)


## Reads a length, and returns where what it measures ends.
func _read_end(end: int) -> int:
	var size := _read_varint(end)
	_failed = _failed or size < 0 or size > end - _at
	return _at if _failed else _at + size


func _read_varint(end: int) -> int:
	var value := 0
	for shift in range(0, 70, 7):
		if not _advance(1, end):
			return 0
		var byte := _bytes[_at - 1]
		value |= (byte & 0x7F) << shift
		if byte < 0x80:
			return value
	_failed = true
	return 0


func _advance(count: int, end: int) -> bool:
	_failed = _failed or count > end - _at
	if not _failed:
		_at += count
	return not _failed
