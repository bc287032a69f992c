@tool
extends EditorExportPlugin
## Puts into an exported pack what Godot would leave out, because no scene depends on it.

const ScLocalService := preload("../service/local_service.gd")
const ScSettings := preload("../settings.gd")

const _ADDON := "res://addons/statecast"
const _CHOSEN_FILES: Array[int] = [
	EditorExportPreset.EXPORT_SELECTED_SCENES, EditorExportPreset.EXPORT_SELECTED_RESOURCES
]


func _get_name() -> String:
	return "Statecast"


func _export_begin(_features: PackedStringArray, _debug: bool, _path: String, _flags: int) -> void:
	var look: String = ScSettings.read(ScSettings.LOOK)
	if look.begins_with("res://") and ScLocalService.has_look():
		_add(look)
	if get_export_preset().get_export_filter() in _CHOSEN_FILES:
		_add_code(_ADDON)  # Godot does not follow a script's preloads.


func _add_code(folder: String) -> void:
	for file in DirAccess.get_files_at(folder):
		if file.get_extension() in ["gd", "gdshader", "gdshaderinc"]:
			_add(folder.path_join(file))
	for subfolder in DirAccess.get_directories_at(folder):
		_add_code(folder.path_join(subfolder))


func _add(path: String) -> void:
	add_file(path, FileAccess.get_file_as_bytes(path), false)
