extends RefCounted
## What a script has chosen of the service, as the wire's `Settings`.

const _MOST_OPTIONS := 1024
const _NAME_CHARACTERS := 1024
const _TEXT_CHARACTERS := 65_536
const _FIELDS := {
	TYPE_BOOL: "flag",
	TYPE_INT: "integer",
	TYPE_FLOAT: "number",
	TYPE_STRING: "text",
	TYPE_STRING_NAME: "text",
}

var is_recording := false:
	set(value):
		_must_end_recording = _must_end_recording or (_is_recording_sent and not value)
		is_recording = value

## Each as the wire's `Attribute`, by name.
var _options: Dictionary[String, Dictionary] = {}
var _is_recording_sent := false
## A stop is sent even if a start follows it in the same tick.
var _must_end_recording := false


## Null removes it. Returns why it cannot be set, or nothing.
func set_option(name: String, value: Variant) -> String:
	if value == null:
		_options.erase(name)
		return ""
	var field: String = _FIELDS.get(typeof(value), "")
	if name.is_empty() or name.length() > _NAME_CHARACTERS:
		return "an option's name has 1 to %d characters, not %d" % [_NAME_CHARACTERS, name.length()]
	if field.is_empty():
		var type := type_string(typeof(value))
		return "the option '%s' takes a bool, an int, a float or a String, not %s" % [name, type]
	if field == "text" and value.length() > _TEXT_CHARACTERS:
		return "the option '%s' is past the limit of %d characters" % [name, _TEXT_CHARACTERS]
	if name not in _options and _options.size() == _MOST_OPTIONS:
		return "the option '%s' is past the limit of %d options" % [name, _MOST_OPTIONS]
	_options[name] = {"name": name, field: value}
	return ""


## Call it once a tick.
func write(renderer: String, look: String, lockstep: bool) -> Dictionary:
	_is_recording_sent = is_recording and not _must_end_recording
	_must_end_recording = false
	return {
		"renderer": renderer,
		"look": look,
		"lockstep": lockstep,
		"options": _options.values(),
		"record": _is_recording_sent,
	}
