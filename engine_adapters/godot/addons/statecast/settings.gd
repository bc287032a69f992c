@tool
extends RefCounted
## The add-on's project settings, and what overrides them at run time.

const ENDPOINT := "statecast/endpoint"
const COMMAND := "statecast/service/command"
const LOOK := "statecast/service/look"
const ARGUMENTS := "statecast/service/arguments"
const START_WITH_GAME := "statecast/service/start_with_game"
const BAKE_MINUTES := "statecast/bake/minutes"
const BAKE_SCENE := "statecast/bake/scene"
const BAKE_INCLUDE := "statecast/bake/include"
const NATIVE_EFFECTS := "statecast/display/native_effects"
const JPEG_QUALITY := "statecast/display/jpeg_quality"
const DEBUG_KEY := "statecast/debug/key"
const DEBUG_IN_RELEASE := "statecast/debug/in_release"

## For each: its default, and its hint and hint string for the inspector.
const _TABLE := {
	ENDPOINT: ["tcp://127.0.0.1:5757", PROPERTY_HINT_NONE, ""],
	COMMAND: ["statecast", PROPERTY_HINT_GLOBAL_FILE, ""],
	LOOK: ["res://statecast/game.look", PROPERTY_HINT_SAVE_FILE, "*.look"],
	ARGUMENTS: [[], PROPERTY_HINT_NONE, ""],
	START_WITH_GAME: [false, PROPERTY_HINT_NONE, ""],
	BAKE_MINUTES: [12.0, PROPERTY_HINT_RANGE, "0.5,60,0.5,or_greater"],
	BAKE_SCENE: ["", PROPERTY_HINT_FILE, "*.tscn,*.scn"],
	BAKE_INCLUDE: [[], PROPERTY_HINT_TYPE_STRING, "4/13:*.tscn,*.scn"],  # Strings that are files.
	NATIVE_EFFECTS: [true, PROPERTY_HINT_NONE, ""],
	JPEG_QUALITY: [0, PROPERTY_HINT_RANGE, "0,100"],
	DEBUG_KEY: ["F3", PROPERTY_HINT_NONE, ""],
	DEBUG_IN_RELEASE: [false, PROPERTY_HINT_NONE, ""],
}
const _ENDPOINT_ARGUMENT := "--statecast-endpoint="


## A setting, with its feature overrides such as `command.windows`.
static func read(setting: String) -> Variant:
	var default: Variant = default_of(setting)
	if not ProjectSettings.has_setting(setting):
		return default
	return type_convert(ProjectSettings.get_setting_with_override(setting), typeof(default))


static func default_of(setting: String) -> Variant:
	var default: Variant = _TABLE[setting][0]
	return PackedStringArray() if default is Array else default


## The address of a game that chooses none itself.
static func endpoint() -> String:
	return outside_endpoint() if outside_endpoint() else read(ENDPOINT)


## The address that whoever started the game gave, or nothing.
static func outside_endpoint() -> String:
	for argument in OS.get_cmdline_user_args():
		if argument.begins_with(_ENDPOINT_ARGUMENT):
			return argument.trim_prefix(_ENDPOINT_ARGUMENT)
	return OS.get_environment("STATECAST_ENDPOINT")


## The editor stores a chosen file as its uid.
static func path_of(file: String) -> String:
	var id := ResourceUID.text_to_id(file)
	return ResourceUID.get_id_path(id) if ResourceUID.has_id(id) else file


## Shows the settings in the editor. One that keeps its default is not written to project.godot.
static func register() -> void:
	for setting: String in _TABLE:
		var default: Variant = default_of(setting)
		if not ProjectSettings.has_setting(setting):
			ProjectSettings.set_setting(setting, default)
		ProjectSettings.set_initial_value(setting, default)
		ProjectSettings.set_as_basic(setting, true)
		var info := {"name": setting, "type": typeof(default)}
		info.merge({"hint": _TABLE[setting][1], "hint_string": _TABLE[setting][2]})
		ProjectSettings.add_property_info(info)


## Removes them all. Returns those that had been changed, as lines of project.godot.
static func unregister() -> PackedStringArray:
	var changed := PackedStringArray()
	for property in ProjectSettings.get_property_list():
		var setting: String = property.name
		if setting.begins_with("statecast/"):
			var value: Variant = ProjectSettings.get_setting(setting)
			if setting not in _TABLE or var_to_str(value) != var_to_str(default_of(setting)):
				changed.append("%s=%s" % [setting.trim_prefix("statecast/"), var_to_str(value)])
			ProjectSettings.set_setting(setting, null)
	return changed
