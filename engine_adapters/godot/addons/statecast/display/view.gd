extends RefCounted
## One viewport's side of live play: its orders, and the frame that it shows.

const ScRoster := preload("effects/roster.gd")
const ScLayers := preload("../layers.gd")
const ScLens := preload("../scene/lens.gd")
const ScOrders := preload("orders.gd")
const ScPixels := preload("../wire/pixels.gd")
const ScScreen := preload("screen.gd")
const ScSettings := preload("../settings.gd")
const ScViewports := preload("viewports.gd")

const _MOST_SIDE := 8192.0
const _MOST_PIXELS := 7680.0 * 4320.0
## A camera that moves this far in a tick has jumped.
const _CUT_METRES := 10.0
## How many ticks a frame may be behind. An older one is not shown.
const _MOMENTS_KEPT := 4096

var id: int
## Null in a tick in which the viewport has none.
var camera: Camera3D
var camera_seen_at := 0
var orders := ScOrders.new()
var is_timed := false
## Of the frame on screen. Null before the first.
var shown: ScMoment
## Seconds from that frame's tick to its showing.
var latency := 0.0

var _effects: ScRoster
var _screen: ScScreen
var _moments: Array[ScMoment] = []
var _arrived: ScMoment
var _camera_id := 0
var _camera_position: Vector3


## What a frame of one tick needs beside its pixels, and then those too.
class ScMoment:
	var tick: int
	var usec := Time.get_ticks_usec()
	var lens: ScLens
	## The same at the viewport's size, at which effects are drawn.
	var full_lens: ScLens
	var poses: Dictionary[ScRoster.ScEffect, Transform3D]
	var size: Vector2i
	var color: PackedByteArray
	var depth: PackedByteArray
	## The service's milliseconds, by stage.
	var stages := {}


func _init(view_id: int, viewport: Viewport, effects: ScRoster) -> void:
	id = view_id
	_effects = effects
	_screen = ScScreen.new(viewport, ScLayers.of_view(id))


## The wire's `View` for this tick, which orders a frame if there is room.
func write(tick: int, render_scale: float, is_cut: bool) -> Dictionary:
	var full_size := ScViewports.picture_size(camera.get_viewport())
	var size := Vector2(full_size) * render_scale
	size *= minf(1.0, minf(_MOST_SIDE / maxf(size.x, size.y), sqrt(_MOST_PIXELS / size.x / size.y)))
	var moment := ScMoment.new()
	moment.tick = tick
	moment.lens = ScLens.of_node(camera, Vector2i(size).maxi(1))
	moment.full_lens = ScLens.of_node(camera, full_size)
	moment.poses = _effects.poses
	_effects.run_particles(moment.lens)
	_moments.append(moment)
	if _moments.size() > _MOMENTS_KEPT:
		_moments.pop_front()

	var position := moment.lens.world_from_camera.origin
	is_cut = is_cut or camera.get_instance_id() != _camera_id
	is_cut = is_cut or position.distance_to(_camera_position) > _CUT_METRES
	_camera_id = camera.get_instance_id()
	_camera_position = position
	var is_ordered := orders.count() < ScOrders.MOST
	if is_ordered:
		orders.place(tick)
	var view := {"id": id, "camera": moment.lens.to_message(), "draw": is_ordered, "cut": is_cut}
	view.jpeg_quality = clampi(ScSettings.read(ScSettings.JPEG_QUALITY), 0, 100)
	return view.merged({"depth": not _effects.is_empty(), "timed": is_timed, "any_size": true})


## Returns false if the pixels are not what the wire's `Frame` says.
func take(frame: Dictionary, attachments: Array) -> bool:
	var tick: int = frame.get("tick", 0)
	var header: Dictionary = frame.get("camera", {})
	var size := Vector2i(header.get("width", 0), header.get("height", 0))
	var is_legal := mini(size.x, size.y) > 0 and maxi(size.x, size.y) <= _MOST_SIDE
	var has_depth := ScPixels.has_depth(frame)
	var color := PackedByteArray()
	var depth := PackedByteArray()
	if is_legal and attachments.size() > int(has_depth):
		color = ScPixels.color_of(frame, attachments[0], size)
		depth = ScPixels.depth_of(frame, attachments[1], size) if has_depth else depth
	if color.is_empty() or has_depth == depth.is_empty():
		orders.cancel(tick)
		return false
	orders.fill(tick)
	var moment: ScMoment = null
	while _moments and _moments[0].tick <= tick:
		moment = _moments.pop_front()
	if moment:  # Else it was ordered by a viewport that had this id before.
		moment.tick = tick
		moment.size = size
		moment.color = color
		moment.depth = depth
		for stage: Dictionary in frame.get("stages", []):
			moment.stages[stage.get("name", "")] = stage.get("milliseconds", 0.0)
		_arrived = moment
	return true


func has_arrival() -> bool:
	return _arrived != null


func has_frame() -> bool:
	return shown != null or _arrived != null


## Of the frame that `show` would put on screen.
func newest() -> ScMoment:
	return _arrived if _arrived else shown


## Puts the newest frame on screen, with its effects. Returns whether it is a new one.
func show(is_wiped: bool) -> bool:
	var is_new := has_arrival()
	if is_new:
		shown = _arrived
		_arrived = null
		latency = (Time.get_ticks_usec() - shown.usec) / 1e6
		var started := Time.get_ticks_usec()
		_screen.set_pixels(shown.size, shown.color)
		_screen.draw_effects(_effects, shown.poses.keys(), shown.full_lens, camera, shown.depth)
		if is_timed:
			shown.stages.show = (Time.get_ticks_usec() - started) / 1e3
	_screen.show(ScViewports.picture_size(camera.get_viewport()), is_wiped)
	return is_new


func hide() -> void:
	_screen.hide()
