extends RefCounted
## What a script has chosen of the service, as the wire's `Settings`.

const ScAttributes := preload("../scene/attributes.gd")

var is_recording := false:
	set(value):
		_must_end_recording = _must_end_recording or (_is_recording_sent and not value)
		is_recording = value

var _options := {}
var _is_recording_sent := false
## A stop is sent even if a start follows it in the same tick.
var _must_end_recording := false


## Null removes it. Returns why it cannot be set, or nothing.
func set_option(name: String, value: Variant) -> String:
	var refusal := ScAttributes.refusal(name, value)
	if refusal:
		return refusal
	if value == null:
		_options.erase(name)
	elif name in _options or _options.size() < ScAttributes.MOST:
		_options[name] = value
	else:
		return "a renderer has at most %d options" % ScAttributes.MOST
	return ""


## Call it once a tick.
func write(renderer: String, look: String, lockstep: bool) -> Dictionary:
	_is_recording_sent = is_recording and not _must_end_recording
	_must_end_recording = false
	return {
		"renderer": renderer,
		"look": look,
		"lockstep": lockstep,
		"options": ScAttributes.messages(_options),
		"record": _is_recording_sent,
	}
