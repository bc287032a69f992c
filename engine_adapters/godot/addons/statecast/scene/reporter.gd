extends RefCounted
## Writes the wire's `Update`s: all that the service does not yet know of the game.

const ScCensus := preload("census.gd")
const ScControls := preload("controls.gd")
const ScKinds := preload("kinds.gd")
const ScLighting := preload("lighting.gd")
const ScTracker := preload("tracker.gd")

## A game that keeps making meshes would grow the table of kinds for ever, so it is started afresh
## once it has doubled and grown by this many.
const _SPARE_KINDS := 1024

var tick := 0
var time := 0.0
var census: ScCensus
var tracker: ScTracker
var controls := ScControls.new()

var _kinds := ScKinds.new()
var _lighting: ScLighting
var _is_full := true
var _most_kinds := _SPARE_KINDS
var _sent := {}


func _init(tree: SceneTree) -> void:
	census = ScCensus.new(tree)
	tracker = ScTracker.new(census, _kinds)
	_lighting = ScLighting.new(census, _kinds)


## Counts a frame of the game, which took `seconds`.
func advance(seconds: float) -> void:
	tick += 1
	time += seconds
	census.refresh()


## Makes the next update a full one.
func restart() -> void:
	_is_full = true
	_sent.clear()
	_kinds.forget()
	tracker.restart()


## The next update, without its views. `camera` may be null.
func write(camera: Camera3D, settings: Dictionary) -> Dictionary:
	if _kinds.count() > _most_kinds:
		restart()
	var update := {"tick": tick, "time": time, "full": _is_full}
	tracker.write(update, camera.cull_mask if camera else 0xFFFFF)
	if _is_full:
		_most_kinds = 2 * _kinds.count() + _SPARE_KINDS
	_is_full = false
	if camera:
		_write_if_changed(update, "environment", _lighting.read(camera))
	_write_if_changed(update, "input", controls.read())
	_write_if_changed(update, "settings", settings)
	return update


func _write_if_changed(update: Dictionary, field: String, value: Dictionary) -> void:
	if not _sent.has(field) or _sent[field] != value:
		_sent[field] = value
		update[field] = value
