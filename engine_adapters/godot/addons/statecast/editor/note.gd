@tool
extends HBoxContainer
## An icon of the editor's and some wrapped text. With no text it takes no room.

var text: String:
	get:
		return _label.text

var _icon := TextureRect.new()
var _label := Label.new()


func _init(note_name: String) -> void:
	name = note_name
	visible = false
	_icon.stretch_mode = TextureRect.STRETCH_KEEP_CENTERED
	_label.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	_label.size_flags_horizontal = SIZE_EXPAND_FILL
	# Wrapped to no width, before the first layout, it would make the dock taller than the screen.
	_label.custom_minimum_size.x = 180.0 * EditorInterface.get_editor_scale()
	add_child(_icon)
	add_child(_label)


func say(words: String, icon := "NodeInfo") -> void:
	visible = not words.is_empty()
	_label.text = words.left(1).to_upper() + words.substr(1)
	_icon.texture = EditorInterface.get_editor_theme().get_icon(icon, "EditorIcons")
