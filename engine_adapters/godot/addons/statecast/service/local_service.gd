@tool
extends RefCounted
## The service that the project's settings describe, run as a child of the game or the editor.

signal listening
## It has ended, or could not start. `failure` is empty if it was stopped.
signal ended(failure: String)

const ScCommand := preload("command.gd")
const ScSettings := preload("../settings.gd")

const _RECORDINGS := "user://statecast/recordings"
const _UNPACKED := "user://statecast/looks"
const _LISTENING := "listening on "

## Where it listens. Empty until it does.
var endpoint := ""

var _host: Node
var _command: ScCommand


static func has_look() -> bool:
	return FileAccess.file_exists(_readable_look())


## Until the first bake there is no look at the default path, and the built-in one stands in.
static func needs_look() -> bool:
	return ScSettings.read(ScSettings.LOOK) not in ["", ScSettings.default_of(ScSettings.LOOK)]


## The look as Godot reads it, which for a res:// path may be inside a pack.
static func _readable_look() -> String:
	var look: String = ScSettings.read(ScSettings.LOOK)
	return look if look.begins_with("res://") else ScCommand.real_path(look)


func _init(host: Node) -> void:
	_host = host


func is_running() -> bool:
	return _command != null


func is_stopping() -> bool:
	return is_running() and _command.is_stopping


## `bind` may have the port `*`.
func start(bind: String, token: String) -> void:
	var arguments := PackedStringArray(["serve", "--bind", bind])
	arguments.append_array(["--record-dir", ProjectSettings.globalize_path(_RECORDINGS)])
	var look: String = ScSettings.read(ScSettings.LOOK)
	var failure := ""
	if has_look() or needs_look():
		var file := ScCommand.real_path(look)
		if has_look() and not FileAccess.file_exists(file):
			file = ProjectSettings.globalize_path(_UNPACKED.path_join(look.get_file()))
			failure = _unpack(look, file)
		arguments.append_array(["--look", file])
	arguments.append_array(ScSettings.read(ScSettings.ARGUMENTS))

	var command := ScCommand.new()
	if failure.is_empty():
		failure = command.start(arguments, {"STATECAST_TOKEN": token})
	if failure:
		command.free()
		ended.emit(failure)
		return
	_command = command
	_command.line_read.connect(_on_line_read)
	_command.ended.connect(_on_ended)
	_host.add_child(_command, false, Node.INTERNAL_MODE_BACK)


func stop() -> void:
	endpoint = ""
	if _command:
		_command.stop()


## Blocks until it listens or has ended, or for `msec`.
func wait(msec: int) -> void:
	var deadline := Time.get_ticks_msec() + msec
	while is_running() and endpoint.is_empty() and Time.get_ticks_msec() < deadline:
		OS.delay_msec(10)
		_command.poll()


## Copies a look out of the game's pack, where the service cannot read it. Returns why it could not.
static func _unpack(look: String, file: String) -> String:
	if FileAccess.file_exists(file) and FileAccess.get_md5(file) == FileAccess.get_md5(look):
		return ""
	DirAccess.make_dir_recursive_absolute(file.get_base_dir())
	var partial := "%s.%d" % [file, OS.get_process_id()]
	var output := FileAccess.open(partial, FileAccess.WRITE)
	var is_written := output != null and output.store_buffer(FileAccess.get_file_as_bytes(look))
	if output:
		output.close()
	if is_written and DirAccess.rename_absolute(partial, file) == OK:
		return ""
	DirAccess.remove_absolute(partial)
	return "cannot copy the look %s to %s" % [look, file]


func _on_line_read(line: String) -> void:
	if line.begins_with(_LISTENING) and not is_stopping():
		endpoint = line.trim_prefix(_LISTENING)
		listening.emit()
	elif not line.begins_with("error: "):  # That comes with `ended`.
		print("Statecast service: ", line)


func _on_ended(failure: String) -> void:
	_command = null
	endpoint = ""
	ended.emit(failure)
