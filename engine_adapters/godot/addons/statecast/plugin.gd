@tool
extends EditorPlugin
## Adds the autoload, the project settings and the dock, and takes them all away again.

const ScChecks := preload("editor/checks.gd")
const ScDock := preload("editor/dock.gd")
const ScExporter := preload("editor/exporter.gd")
const ScGameWatch := preload("editor/game_watch.gd")
const ScSettings := preload("settings.gd")

var _exporter := ScExporter.new()
var _watch: ScGameWatch
var _dock: ScDock


func _enter_tree() -> void:
	ScSettings.register()
	add_export_plugin(_exporter)
	if DisplayServer.get_name() != "headless":  # An import or an export has nobody to show it to.
		_watch = ScGameWatch.new()
		_dock = ScDock.new(_watch)
		add_debugger_plugin(_watch)
		add_control_to_dock(DOCK_SLOT_RIGHT_UL, _dock)
		scene_changed.connect(_dock.survey.unbind(1))
		scene_saved.connect(_dock.survey.unbind(1))


func _exit_tree() -> void:
	remove_export_plugin(_exporter)
	if _dock:
		remove_control_from_docks(_dock)
		remove_debugger_plugin(_watch)
		_dock.free()


func _enable_plugin() -> void:
	if not ProjectSettings.has_setting(ScChecks.AUTOLOAD_SETTING):
		add_autoload_singleton(ScChecks.AUTOLOAD, ScChecks.SCRIPT)


func _disable_plugin() -> void:
	if ScChecks.has_autoload():
		remove_autoload_singleton(ScChecks.AUTOLOAD)
	var changed := ScSettings.unregister()
	if changed:
		print("Statecast: these project settings were removed:\n[statecast]\n", "\n".join(changed))
