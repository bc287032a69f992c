extends CanvasLayer
## The debug key, which steps through what the game can show of Statecast's work, and its caption.

const ScLink := preload("../wire/link.gd")
const ScSettings := preload("../settings.gd")

const _MAPS: Array[String] = ["entities", "identity", "semantic", "bones", "direction", "depth"]
const _PERIOD_USEC := 500_000

## Empty, "figures", "wipe" or the name of a map.
var page := ""

var _link: ScLink
var _label := Label.new()
var _figures := ""
var _counted_from := 0
var _ticks := 0
var _frames := 0
var _latency := 0.0


func _init(link: ScLink) -> void:
	_link = link
	layer = 128
	visible = false
	var plate := StyleBoxFlat.new()
	plate.bg_color = Color(0.0, 0.0, 0.0, 0.7)
	plate.set_content_margin_all(6.0)
	_label.add_theme_stylebox_override(&"normal", plate)
	_label.label_settings = LabelSettings.new()
	_label.label_settings.font = ThemeDB.fallback_font
	_label.auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
	add_child(_label)


## The game has had its turn, so a key that it uses stays its own.
func _unhandled_key_input(event: InputEvent) -> void:
	if not event.is_pressed() or event.is_echo() or not _is_allowed():
		return
	var key := OS.find_keycode_from_string(_key_name())
	var pressed: int = event.get_keycode_with_modifiers()
	if key != KEY_NONE and pressed in [key, key | KEY_MASK_SHIFT]:
		_turn(1 if pressed == key else -1)


func _ready() -> void:
	if _key_name() and OS.find_keycode_from_string(_key_name()) & KEY_CODE_MASK == 0:
		push_warning(
			"Statecast: %s is '%s', which is not like Ctrl+F3" % [ScSettings.DEBUG_KEY, _key_name()]
		)


func _process(_delta: float) -> void:
	if not visible:
		return
	_ticks += 1
	var seconds := (Time.get_ticks_usec() - _counted_from) / 1e6
	if seconds * 1e6 >= _PERIOD_USEC:
		_figures = "the game's own picture, %.0f a second" % (_ticks / seconds)
		if _frames > 0:
			var figures := [_frames / seconds, 1000.0 * _latency / _frames, _ticks / seconds]
			_figures = "%.0f frames a second, %.0f ms late; %.0f ticks a second" % figures
		_count_afresh()
	var title: String = {"figures": "Statecast", "wipe": "Godot | Statecast"}.get(
		page, page + " map"
	)
	_label.text = "%s: %s" % [title, _figures if _link.is_open else "no service"]
	# The caption keeps its size in pixels, however the game is stretched.
	var stretch := get_viewport().get_stretch_transform().get_scale().y
	_label.label_settings.font_size = roundi(maxf(12.0, get_window().size.y / 45.0) / stretch)
	_label.reset_size()
	var room := get_viewport().get_visible_rect().size
	scale = Vector2.ONE * minf(1.0, room.x / _label.size.x)
	offset.y = room.y - scale.y * _label.size.y


## Counts a frame that is shown `latency` seconds after its tick.
func count_frame(latency: float) -> void:
	_frames += 1
	_latency += latency


## The wire's `Settings` that give this page, if the game's are `settings`.
func overrule(settings: Dictionary) -> Dictionary:
	if page not in _MAPS or not _has_maps():
		return settings
	return settings.merged({"renderer": "maps", "options": [{"name": "map", "text": page}]}, true)


static func _key_name() -> String:
	return ScSettings.read(ScSettings.DEBUG_KEY).strip_edges()


static func _is_allowed() -> bool:
	return OS.is_debug_build() or ScSettings.read(ScSettings.DEBUG_IN_RELEASE)


func _has_maps() -> bool:
	return _link.is_open and "maps" in _link.welcome.get("renderers", [])


func _turn(step: int) -> void:
	var pages: Array[String] = ["", "figures", "wipe"]
	if _has_maps():
		pages.append_array(_MAPS)
	page = pages[posmod(pages.find(page) + step, pages.size())]
	visible = not page.is_empty()
	_figures = "..."
	_count_afresh()


func _count_afresh() -> void:
	_counted_from = Time.get_ticks_usec()
	_ticks = 0
	_frames = 0
	_latency = 0.0
