@tool
extends VBoxContainer
## Runs `statecast bake` on this project, and shows how far it has come.

## The project's look has been written.
signal baked

const ScCommand := preload("../service/command.gd")
const ScLocalService := preload("../service/local_service.gd")
const ScNote := preload("note.gd")
const ScSettings := preload("../settings.gd")

## `statecast` imports the project only if it has a file that is newer than this one.
const _IMPORTED := "res://.godot/statecast_imported"

var _command: ScCommand
var _was_cancelled := false
var _summary := PackedStringArray()

var _bake := Button.new()
var _update := Button.new()
var _cancel := Button.new()
var _progress := ProgressBar.new()
var _status := ScNote.new("BakeStatus")


func _init() -> void:
	var row := HBoxContainer.new()
	add_child(row)
	_add_button(row, _bake, "Bake", _start.bind(false))
	_add_button(row, _update, "Update", _start.bind(true))
	_add_button(row, _cancel, "Cancel", _on_cancel_pressed)
	_update.tooltip_text = "Adds new and changed meshes to the look, and keeps the rest."
	_progress.name = "BakeProgress"
	_progress.max_value = 1.0
	_progress.step = 0.001
	add_child(_progress)
	add_child(_status)
	refresh()


func refresh() -> void:
	var figures := [ScSettings.read(ScSettings.LOOK), ScSettings.read(ScSettings.BAKE_MINUTES)]
	_bake.tooltip_text = "Saves the scenes, and learns %s from the game in %s minutes." % figures
	_bake.visible = _command == null
	_update.visible = _command == null
	_update.disabled = not ScLocalService.has_look()
	_cancel.visible = _command != null
	_cancel.disabled = _was_cancelled
	_progress.visible = _command != null


static func _arguments(output: String, is_update: bool) -> PackedStringArray:
	var arguments := PackedStringArray(["bake", ScCommand.real_path("res://"), "--progress-json"])
	arguments.append_array(["--output", output])
	arguments.append_array(["--minutes", str(ScSettings.read(ScSettings.BAKE_MINUTES))])
	if is_update:
		arguments.append("--update")
	if ScSettings.read(ScSettings.BAKE_SCENE):
		arguments.append_array(["--scene", ScSettings.path_of(ScSettings.read(ScSettings.BAKE_SCENE))])
	for scene: String in ScSettings.read(ScSettings.BAKE_INCLUDE):
		if scene:
			arguments.append_array(["--include", ScSettings.path_of(scene)])
	return arguments


## Godot is kept out of a folder that is made for the look: it would import the bake's pictures.
static func _make_folder(folder: String) -> void:
	if not DirAccess.dir_exists_absolute(folder):
		DirAccess.make_dir_recursive_absolute(folder)
		FileAccess.open(folder.path_join(".gdignore"), FileAccess.WRITE)


func _add_button(row: Control, button: Button, text: String, action: Callable) -> void:
	button.name = text + "Button"
	button.text = text
	button.size_flags_horizontal = SIZE_EXPAND_FILL
	button.pressed.connect(action)
	row.add_child(button)


func _start(is_update: bool) -> void:
	var look: String = ScSettings.read(ScSettings.LOOK)
	if look.is_empty():
		_status.say("the look has no file: set " + ScSettings.LOOK, "StatusError")
		return
	EditorInterface.save_all_scenes()  # As for a run: the game is read from the disk.
	ProjectSettings.save()
	if not EditorInterface.get_resource_filesystem().is_scanning():
		FileAccess.open(_IMPORTED, FileAccess.WRITE)  # It spares the bake a second editor.
	var output := ScCommand.real_path(look)
	_make_folder(output.get_base_dir())
	var godot := OS.get_environment("GODOT")
	var environment := {"GODOT": godot if godot else OS.get_executable_path()}
	var command := ScCommand.new()
	var failure := command.start(_arguments(output, is_update), environment)
	if failure:
		command.free()
		_status.say(failure, "StatusError")
		return
	_command = command
	_command.line_read.connect(_on_line_read)
	_command.ended.connect(_on_ended)
	add_child(_command)
	_summary.clear()
	_progress.value = 0.0
	_status.say("Starting", "Time")
	refresh()


func _on_cancel_pressed() -> void:
	_was_cancelled = true
	_command.stop()
	_status.say("Cancelling", "Time")
	refresh()


func _on_line_read(line: String) -> void:
	var json := JSON.new()
	if not (line.begins_with("{") and json.parse(line) == OK):
		print("Statecast bake: ", line)
		if _summary or line.begins_with("wrote "):
			_summary.append(line)
	elif not _was_cancelled:
		var note: String = json.data.get("note", "")
		_progress.value = json.data.get("done", 0.0)
		_status.say(json.data.get("stage", "") + (": " + note if note else ""), "Time")


func _on_ended(failure: String) -> void:
	var is_baked := failure.is_empty() and not _was_cancelled
	if is_baked:
		var text := "\n".join(_summary).replace(ScCommand.real_path("res://"), "res://")
		_status.say(text, "StatusSuccess")
	else:
		_status.say(failure if failure else "Cancelled", "StatusError" if failure else "NodeInfo")
	_command = null
	_was_cancelled = false
	refresh()
	if is_baked:
		baked.emit()
