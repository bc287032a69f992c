extends RefCounted
## Live play: sends each tick, orders frames, and chooses which picture each viewport shows.

## For the first view alone, when there are several.
signal frame_shown(tick: int)
signal showing_changed(is_showing: bool)

const ScDebug := preload("debug.gd")
const ScRoster := preload("effects/roster.gd")
const ScLayers := preload("../layers.gd")
const ScLink := preload("../wire/link.gd")
const ScNativePass := preload("native_pass.gd")
const ScReporter := preload("../scene/reporter.gd")
const ScView := preload("view.gd")
const ScViewports := preload("viewports.gd")

## A connection that owes a frame for this long is given up.
const _GIVE_UP_MSEC := 30_000
## A view outlives its camera by this long, which bridges the reloading of a scene.
const _CAMERALESS_MSEC := 250
## In software, a tick waits this long for frames, and the HUD is redrawn at least this often.
const _TICK_USEC := 33_333
const _HUD_USEC := 100_000

var lockstep := false
var render_scale := 1.0
var is_timed := false

var _link: ScLink
var _reporter: ScReporter
var _native: ScNativePass
var _effects: ScRoster
var _debug: ScDebug
var _is_software := ScViewports.are_drawn_in_software()
var _is_first := true
var _is_cut := false
## By the instance id of the viewport.
var _views: Dictionary[int, ScView] = {}
## Those that have a camera in this tick, and those of them that show a frame.
var _active: Array[ScView] = []
var _showing: Array[ScView] = []
var _ticked_at := 0
var _drawn_at := 0


func _init(host: Node, link: ScLink, reporter: ScReporter, native: ScNativePass) -> void:
	_link = link
	_reporter = reporter
	_native = native
	_effects = ScRoster.new(reporter)
	_debug = ScDebug.new(link)
	host.add_child(_debug, false, Node.INTERNAL_MODE_BACK)


func is_showing() -> bool:
	return not _showing.is_empty()


## Has the renderer forget its history in the next tick, in every view.
func mark_cut() -> void:
	_is_cut = true


## The first view's frame on screen, or nothing. `latency` is from its tick to its showing.
func shown_frame() -> Dictionary:
	if _showing.is_empty() or _showing[0].shown == null:
		return {}
	var shown := _showing[0].shown
	return {
		"tick": shown.tick,
		"view_ticks": _showing.map(func(view: ScView) -> int: return view.shown.tick),
		"transform": shown.lens.world_from_camera,
		"projection": shown.lens.clip_from_camera(),
		"size": shown.size,
		"latency": _showing[0].latency,
		"stages": shown.stages,
	}


## Forgets every frame and order, and gives the viewports back to the game.
func reset() -> void:
	for view: ScView in _views.values():
		view.hide()
	_views = {}
	_active = []
	_effects.strike()
	_native.switch_on()
	_set_showing([])


## Call it once a tick, just before the renderer draws.
func tick(settings: Dictionary) -> void:
	if _link.is_open:
		_find_views()
		var cameras := _native.viewports.cameras
		_reporter.cameras = cameras
		var update := _reporter.write(cameras[0] if cameras else null, _debug.overrule(settings))
		_effects.follow()
		update.views = []
		for view in _active:
			view.is_timed = is_timed
			update.views.append(view.write(_reporter.tick, render_scale, _is_cut))
		_is_cut = false
		_link.send({"update": update})
		_wait()
		if _active.any(
			func(view: ScView) -> bool: return view.orders.waited_msec() > _GIVE_UP_MSEC
		):
			_link.complain("the service has stopped drawing")
			_link.reconnect()
	_is_first = false
	_present()


func take_frame(frame: Dictionary, attachments: Array) -> void:
	for view: ScView in _views.values():
		if view.id == frame.get("view", 0) and not view.take(frame, attachments):
			_link.complain("a frame's pixels do not match its size")


func take_error(error: Dictionary) -> void:
	for view: ScView in _views.values():
		view.orders.cancel(error.get("tick", 0))


func _find_views() -> void:
	_native.viewports.refresh()
	var now := Time.get_ticks_msec()
	for view in _active:
		view.camera = null
	var cameras := _native.viewports.cameras
	var keys := cameras.map(
		func(camera: Node) -> int: return camera.get_viewport().get_instance_id()
	)
	var is_crowded := _views.size() + keys.size() > ScLayers.MOST_VIEWS
	for key: int in _views.keys():
		var is_stale := now - _views[key].camera_seen_at > _CAMERALESS_MSEC
		if key not in keys and (is_stale or is_crowded or not is_instance_id_valid(key)):
			_views[key].hide()
			_views.erase(key)
	_active = []
	for index in cameras.size():
		if not _views.has(keys[index]):
			_views[keys[index]] = ScView.new(_free_id(), cameras[index].get_viewport(), _effects)
		var view := _views[keys[index]]
		view.camera = cameras[index]
		view.camera_seen_at = now
		_active.append(view)


func _free_id() -> int:
	var taken := _views.values().map(func(view: ScView) -> int: return view.id)
	var id := 0
	while id in taken:
		id += 1
	return id


func _wait() -> void:
	while _link.is_open and _usec_to_wait() > 0:
		_link.poll(_usec_to_wait())
	_ticked_at = Time.get_ticks_usec()


func _usec_to_wait() -> int:
	for view in _active:
		if lockstep or _is_first:
			if view.orders.count() == 0:
				continue
			if lockstep:
				return 1000 * (_GIVE_UP_MSEC + 1 - view.orders.waited_msec())
			# It spares compiling the shaders of a picture that would be seen once.
			return 1000 * view.orders.msec_until_overdue()
		# A tick that draws nothing has no vertical sync to hold it back.
		if _is_software and view in _showing and not view.has_arrival():
			return _ticked_at + _TICK_USEC - Time.get_ticks_usec()
	return 0


func _present() -> void:
	var showing: Array[ScView] = []
	var cameras: Array[Camera3D] = []
	for view in _active:
		if view.has_frame() and (lockstep or view.orders.msec_until_overdue() > 0):
			showing.append(view)
			cameras.append(view.camera)
	for view in _showing:
		if view not in showing:
			view.hide()
	var is_wiped := _debug.page == "wipe"
	if is_wiped:
		cameras = []
	_effects.displace(_shown_poses(showing))

	# In software, drawing the same frame again would take the renderer's own cores.
	var is_held := (
		_is_software
		and not is_wiped
		and showing == _showing
		and showing.size() == _active.size()
		and Time.get_ticks_usec() - _drawn_at < _HUD_USEC
		and not showing.all(func(view: ScView) -> bool: return view.has_arrival())
	)
	_native.switch_off(cameras, is_held)
	if is_held:
		return
	_drawn_at = Time.get_ticks_usec()
	var are_new := showing.map(func(view: ScView) -> bool: return view.show(is_wiped))
	if are_new.has(true) or showing.is_empty():
		_effects.commit()
	_set_showing(showing)
	if is_showing() and are_new[0]:  # Whoever hears of the change may have switched the pass off.
		_debug.count_frame(showing[0].latency)
		frame_shown.emit(showing[0].shown.tick)


## Where effects were in the frames' ticks. If those differ, each goes by its nearest camera's.
static func _shown_poses(views: Array[ScView]) -> Dictionary[ScRoster.ScEffect, Transform3D]:
	if views.size() == 1:
		return views[0].newest().poses
	var poses: Dictionary[ScRoster.ScEffect, Transform3D] = {}
	var distances := {}
	for view in views:
		var moment := view.newest()
		for effect in moment.poses:
			var distance := moment.poses[effect].origin.distance_to(
				moment.lens.world_from_camera.origin
			)
			if distance < distances.get(effect, INF):
				distances[effect] = distance
				poses[effect] = moment.poses[effect]
	return poses


func _set_showing(showing: Array[ScView]) -> void:
	var was_showing := is_showing()
	_showing = showing
	if is_showing() != was_showing:
		showing_changed.emit(is_showing())
