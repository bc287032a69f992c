@tool
extends EditorPlugin
## Registers the autoload while the plugin is enabled.

const AUTOLOAD := "Statecast"


func _enable_plugin() -> void:
	add_autoload_singleton(AUTOLOAD, "res://addons/statecast/statecast.gd")


func _disable_plugin() -> void:
	remove_autoload_singleton(AUTOLOAD)
