extends Node
## Writes down the autoload's signals.


func listen(heard: Array) -> void:
	Statecast.connected.connect(_note.bind("", "connected", heard))
	Statecast.disconnected.connect(_note.bind("", "disconnected", heard))
	Statecast.showing_changed.connect(_note.bind("showing", heard))
	Statecast.failed.connect(_note.bind("failed", heard))


func _note(detail: Variant, signal_name: String, heard: Array) -> void:
	heard.append(("%s %s" % [signal_name, detail]).strip_edges())
