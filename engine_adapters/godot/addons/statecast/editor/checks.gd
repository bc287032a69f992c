@tool
extends RefCounted
## Finds mistakes in how a project is set up for Statecast.

const ScCommand := preload("../service/command.gd")
const ScLink := preload("../wire/link.gd")
const ScLocalService := preload("../service/local_service.gd")
const ScMarks := preload("../scene/marks.gd")
const ScSettings := preload("../settings.gd")

const AUTOLOAD := "Statecast"
const AUTOLOAD_SETTING := "autoload/" + AUTOLOAD
const SCRIPT := "res://addons/statecast/statecast.gd"

const _METADATA: Array[StringName] = [
	ScMarks.CATEGORY, ScMarks.ATTRIBUTES, ScMarks.RELATIONS, ScMarks.FATE
]
const _MOST_OF_NODES := 5


static func has_autoload() -> bool:
	var autoload: String = ProjectSettings.get_setting(AUTOLOAD_SETTING, "")
	return ScSettings.path_of(autoload.trim_prefix("*")) == SCRIPT


## Each says what is wrong, and what to do about it. `scene` may be null.
static func mistakes(scene: Node) -> PackedStringArray:
	var found := PackedStringArray()
	for mistake: String in [_of_autoload(), _of_endpoint(), _of_look()] + _of_scenes():
		if mistake:
			found.append(mistake)
	if ScCommand.find_program().is_empty():
		found.append(ScCommand.not_found())
	if scene:
		found.append_array(_of_nodes(scene).slice(0, _MOST_OF_NODES))
	return found


static func _of_autoload() -> String:
	var autoload: String = ProjectSettings.get_setting(AUTOLOAD_SETTING, "")
	if autoload.is_empty():
		return "the autoload is missing, so nothing is sent: disable the plugin and enable it again"
	if not has_autoload():
		return "another autoload is named Statecast: rename it, then enable the plugin again"
	if not autoload.begins_with("*"):
		return "scripts cannot name the autoload Statecast: make it a global variable, in Globals"
	return ""


static func _of_endpoint() -> String:
	var endpoint := ScSettings.endpoint()
	var address := ScLink.parse_endpoint(endpoint)
	if address.is_empty():
		return "%s: correct %s" % [ScLink.bad_endpoint(endpoint), ScSettings.ENDPOINT]
	return ""


static func _of_look() -> String:
	var look: String = ScSettings.read(ScSettings.LOOK)
	if ScLocalService.needs_look() and not ScLocalService.has_look():
		return "there is no look at %s: bake it, or correct %s" % [look, ScSettings.LOOK]
	return ""


static func _of_scenes() -> Array[String]:
	var found: Array[String] = []
	var start: String = ScSettings.read(ScSettings.BAKE_SCENE)
	if not start and not ProjectSettings.get_setting("application/run/main_scene", ""):
		found.append("a bake has no scene to start from: set a main scene, or " + ScSettings.BAKE_SCENE)
	var included: PackedStringArray = ScSettings.read(ScSettings.BAKE_INCLUDE)
	for scene in included + PackedStringArray([start]):
		var path := ScSettings.path_of(scene)
		if path and not FileAccess.file_exists(path):
			var setting := ScSettings.BAKE_SCENE if scene == start else ScSettings.BAKE_INCLUDE
			found.append("there is no scene %s: correct %s" % [path, setting])
	return found


## Metadata and groups have no node of their own to carry a warning, as a StatecastEntity does.
static func _of_nodes(scene: Node) -> PackedStringArray:
	var found := PackedStringArray()
	var groups: Array = ScMarks.FATE_GROUPS.keys() + [ScMarks.ENTITY_GROUP]
	for node: Node in [scene] + scene.find_children("*"):
		var own := ScMarks.mistakes(node)
		own += _misspelt("group", node.get_groups(), groups)
		own += _misspelt("metadata", node.get_meta_list(), _METADATA)
		for mistake in own:
			found.append("in the node %s, %s" % [node.name, mistake])
	return found


static func _misspelt(what: String, used: Array, known: Array) -> PackedStringArray:
	var found := PackedStringArray()
	for word: StringName in used:
		if word.to_lower().begins_with("statecast") and word not in known:
			found.append("the %s %s is not one of %s" % [what, word, ", ".join(known)])
	return found
