extends RefCounted
## Live play: sends each tick, orders frames, and chooses which picture the window shows.

signal frame_shown(tick: int)

const ScLens := preload("../scene/lens.gd")
const ScLink := preload("../wire/link.gd")
const ScNativePass := preload("native_pass.gd")
const ScOrders := preload("orders.gd")
const ScReporter := preload("../scene/reporter.gd")
const ScScreen := preload("screen.gd")

const _MOST_SIDE := 8192.0
const _MOST_PIXELS := 7680.0 * 4320.0
## A connection that owes a frame for this long is given up.
const _GIVE_UP_MSEC := 30_000
## A camera that moves this far in a tick has jumped.
const _CUT_METRES := 10.0
## A frame outlives the camera by this long, which bridges the reloading of a scene.
const _CAMERALESS_MSEC := 250
## In software, a tick waits this long for a frame, and the HUD is redrawn at least this often.
const _TICK_USEC := 33_333
const _HUD_USEC := 100_000

var lockstep := false
var render_scale := 1.0

var _root: Window
var _link: ScLink
var _reporter: ScReporter
var _native: ScNativePass
var _screen := ScScreen.new()
var _orders := ScOrders.new()
var _is_software := _renders_in_software()
var _is_first := true
var _has_frame := false
## The newest frame that has come and is not yet on screen, as [tick, size, pixels].
var _arrived := []
var _camera_id := 0
var _camera_position: Vector3
var _camera_seen_at := 0
var _ticked_at := 0
var _drawn_at := 0


func _init(host: Node, link: ScLink, reporter: ScReporter, native: ScNativePass) -> void:
	_root = host.get_tree().root
	_link = link
	_reporter = reporter
	_native = native
	host.add_child(_screen, false, Node.INTERNAL_MODE_BACK)


static func _renders_in_software() -> bool:
	if RenderingServer.get_video_adapter_type() == RenderingDevice.DEVICE_TYPE_CPU:
		return true
	# OpenGL gives no type.
	var adapter := RenderingServer.get_video_adapter_name().to_lower()
	return "llvmpipe" in adapter or "swiftshader" in adapter or "basic render" in adapter


func is_showing() -> bool:
	return _screen.visible


## Forgets every frame and order, and gives the window back to the game.
func reset() -> void:
	_orders = ScOrders.new()
	_arrived = []
	_has_frame = false
	_camera_id = 0
	_screen.visible = false
	_native.switch_on()


## Call it once a tick, just before the renderer draws.
func tick(settings: Dictionary) -> void:
	var camera: Camera3D = null if _root.disable_3d else _root.get_camera_3d()
	if _link.is_open:
		var update := _reporter.write(camera, settings)
		update.views = [_view(camera)] if camera else []
		_link.send({"update": update})
		_wait()
		if _orders.waited_msec() > _GIVE_UP_MSEC:
			_link.complain("the service has stopped drawing")
			_link.reconnect()
	_is_first = false
	_present(camera != null)


func take_frame(frame: Dictionary, attachments: Array) -> void:
	var camera: Dictionary = frame.get("camera", {})
	var size := Vector2i(camera.get("width", 0), camera.get("height", 0))
	var is_legal := mini(size.x, size.y) > 0 and maxi(size.x, size.y) <= _MOST_SIDE
	if is_legal and attachments and attachments[0].size() == size.x * size.y * 3:
		_orders.fill(frame.get("tick", 0))
		_arrived = [frame.get("tick", 0), size, attachments[0]]
	else:
		_link.complain("a frame's pixels do not match its size")
		_orders.cancel(frame.get("tick", 0))


func take_error(error: Dictionary) -> void:
	_orders.cancel(error.get("tick", 0))


func _view(camera: Camera3D) -> Dictionary:
	var size := Vector2(ScNativePass.picture_size(_root)) * render_scale
	size *= minf(1.0, minf(_MOST_SIDE / maxf(size.x, size.y), sqrt(_MOST_PIXELS / size.x / size.y)))
	var lens: ScLens = ScLens.of_node(camera, Vector2i(size).maxi(1))
	var position := lens.world_from_camera.origin
	var is_cut := camera.get_instance_id() != _camera_id
	is_cut = is_cut or position.distance_to(_camera_position) > _CUT_METRES
	_camera_id = camera.get_instance_id()
	_camera_position = position
	var is_ordered := _orders.count() < ScOrders.MOST
	if is_ordered:
		_orders.place(_reporter.tick)
	return {"camera": lens.to_message(), "draw": is_ordered, "cut": is_cut}


func _wait() -> void:
	while _link.is_open and _usec_to_wait() > 0:
		_link.poll(_usec_to_wait())
	_ticked_at = Time.get_ticks_usec()


func _usec_to_wait() -> int:
	if _orders.count() == 0 and (lockstep or _is_first):
		return 0
	if lockstep:
		return 1000 * (_GIVE_UP_MSEC + 1 - _orders.waited_msec())
	if _is_first:  # It spares compiling the shaders of a picture that would be seen once.
		return 1000 * _orders.msec_until_overdue()
	# A tick that draws nothing has no vertical sync to hold it back.
	if _is_software and is_showing() and _arrived.is_empty():
		return _ticked_at + _TICK_USEC - Time.get_ticks_usec()
	return 0


func _present(has_camera: bool) -> void:
	if has_camera:
		_camera_seen_at = Time.get_ticks_msec()
	var arrived := _arrived
	_arrived = []
	if arrived:
		_screen.set_pixels(arrived[1], arrived[2])
		_has_frame = true
	if Time.get_ticks_msec() - _camera_seen_at > _CAMERALESS_MSEC:
		_has_frame = false
	_screen.visible = has_camera and _has_frame and (lockstep or _orders.msec_until_overdue() > 0)
	if not _screen.visible:
		_native.switch_on()
		return

	# In software, drawing the same frame again would take the renderer's own cores.
	var is_recent := Time.get_ticks_usec() - _drawn_at < _HUD_USEC
	var is_held := _is_software and arrived.is_empty() and is_recent
	_native.hold_window(is_held)
	_native.switch_off()
	if not is_held:
		_drawn_at = Time.get_ticks_usec()
	if arrived:
		frame_shown.emit(arrived[0])
