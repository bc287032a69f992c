@tool
extends Node
## One run of the `statecast` program. It frees itself when the program ends.
##
## Godot can only kill a child outright, which would cut a recording short. So the program is given
## a leash: a file with Godot's process id. It ends in good order when either of them goes.

signal line_read(line: String)
## `failure` is empty if the program succeeded, or was stopped.
signal ended(failure: String)

const ScSettings := preload("../settings.gd")

const _READ_BYTES := 1 << 16
const _KEPT_LINES := 5
const _NEWLINE := 10

var is_stopping := false

var _pid := -1
var _leash := ""
var _pipes: Array[FileAccess] = []
var _unfinished: Array[PackedByteArray] = [PackedByteArray(), PackedByteArray()]
var _last_lines := PackedStringArray()


## The program as it is configured: a name to look for on PATH, or a path.
static func program_name() -> String:
	var outside := OS.get_environment("STATECAST_COMMAND")
	return outside if outside else ScSettings.read(ScSettings.COMMAND)


## The program's file, or nothing.
static func find_program() -> String:
	var program := program_name().strip_edges().replace("\\", "/")
	var is_windows := OS.get_name() == "Windows"
	var places: Array[String] = [real_path(program)]
	if "/" not in program:
		places.clear()
		for folder in OS.get_environment("PATH").split(";" if is_windows else ":", false):
			places.append(folder.path_join(program))
	for place in places:
		for suffix: String in [".exe", ""] if is_windows else [""]:
			if FileAccess.file_exists(place + suffix):
				return place + suffix
	return ""


static func not_found() -> String:
	var advice := "set %s, or STATECAST_COMMAND, to its path" % ScSettings.COMMAND
	return "the program '%s' was not found: %s" % [program_name(), advice]


## A path for another program. A relative one starts at the project, or at an exported executable.
static func real_path(path: String) -> String:
	if path.is_absolute_path() and not path.begins_with("res://"):
		return ProjectSettings.globalize_path(path)
	var folder := ProjectSettings.globalize_path("res://")
	if not folder.is_absolute_path():
		folder = OS.get_executable_path().get_base_dir()
	return folder.path_join(path.trim_prefix("res://"))


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS


func _process(_delta: float) -> void:
	poll()


func _exit_tree() -> void:
	stop()


## Returns why it cannot start, or nothing. `environment` is added to Godot's own.
func start(arguments: PackedStringArray, environment := {}) -> String:
	var program := find_program()
	if program.is_empty():
		return not_found()
	var unique := Crypto.new().generate_random_bytes(8).hex_encode()
	var leash := OS.get_temp_dir().path_join("statecast-%s.leash" % unique)
	var file := FileAccess.open(leash, FileAccess.WRITE)
	if file == null:
		return "cannot write %s: %s" % [leash, error_string(FileAccess.get_open_error())]
	file.store_line(str(OS.get_process_id()))
	file.close()
	_leash = leash

	var before := _swap_environment(environment.merged({"PYTHONUTF8": "1"}))
	arguments = PackedStringArray(["--leash", _leash]) + arguments
	var child := OS.execute_with_pipe(program, arguments, false)
	_swap_environment(before)
	if child.is_empty():
		stop()
		return "cannot run %s" % program
	_pid = child.pid
	_pipes = [child.stdio, child.stderr]
	return ""


## Asks the program to end. `ended` follows once it has.
func stop() -> void:
	is_stopping = true
	if _leash:
		DirAccess.remove_absolute(_leash)
		_leash = ""


## Emits the signals for whatever has happened. It never waits.
func poll() -> void:
	if _pid < 0:
		return
	var is_running := OS.is_process_running(_pid)  # First, so that its last words are read.
	for index in _pipes.size():
		_read(index)
	if is_running:
		return
	var code := OS.get_process_exit_code(_pid)
	var failure := "" if is_stopping or code == 0 else _failure(code)
	_pid = -1
	stop()
	queue_free()
	ended.emit(failure)


## A child inherits Godot's environment, and there is no other way to give it one.
static func _swap_environment(values: Dictionary) -> Dictionary:
	var before := {}
	for variable: String in values:
		before[variable] = OS.get_environment(variable) if OS.has_environment(variable) else null
		if values[variable] == null:
			OS.unset_environment(variable)
		else:
			OS.set_environment(variable, values[variable])
	return before


func _read(index: int) -> void:
	var bytes := _unfinished[index] + _pipes[index].get_buffer(_READ_BYTES)
	var whole := bytes.rfind(_NEWLINE) + 1 if bytes else 0
	_unfinished[index] = bytes.slice(whole)
	for line in bytes.slice(0, whole).get_string_from_utf8().replace("\r", "").split("\n", false):
		if line.begins_with("error: "):  # The program's own account, which may run on for lines.
			_last_lines.clear()
		elif _last_lines.size() >= _KEPT_LINES and not _has_account():
			_last_lines.remove_at(0)
		_last_lines.append(line)
		line_read.emit(line)


func _has_account() -> bool:
	return _last_lines.size() > 0 and _last_lines[0].begins_with("error: ")


func _failure(code: int) -> String:
	var output := "\n".join(_last_lines)
	if _has_account():
		return output.trim_prefix("error: ")
	return ("%s ended with exit code %d\n%s" % [program_name(), code, output]).strip_edges()
