extends RefCounted
## Switches the window's own 3D picture off, and on again, without the game's noticing.
##
## Everything is done in the RenderingServer, so no property of any node changes. On-screen
## notifiers only work while some camera looks at them: a view of a few pixels, which follows the
## game's camera and sees nothing else, stands in for it.

const ScCensus := preload("../scene/census.gd")
const ScLayers := preload("../layers.gd")
const ScLens := preload("../scene/lens.gd")
const ScOffscreen := preload("offscreen.gd")

const _LOOKOUT_SIDE := 48

var _root: Window
var _census: ScCensus
var _lookout := ScOffscreen.new()
var _lookout_size := Vector2i(2, 2)
var _lookout_aspect := 1.0
var _is_off := false
var _is_window_held := false


## The size in pixels of the window's 3D picture, which stretch modes and black bars both affect.
static func picture_size(root: Window) -> Vector2i:
	var size := root.get_visible_rect().size * root.get_stretch_transform().get_scale()
	return Vector2i(size.round()).maxi(1)


func _init(host: Node, census: ScCensus) -> void:
	_root = host.get_tree().root
	_census = census
	_lookout.make_plain()
	host.add_child(_lookout, false, Node.INTERNAL_MODE_BACK)


## Call it before every frame that the renderer draws, until `switch_on`. GPU particles, like
## notifiers, stop when nothing looks at them, unless `runs_particles`.
func switch_off(runs_particles := false) -> void:
	_is_off = true
	RenderingServer.viewport_set_disable_3d(_root.get_viewport_rid(), true)
	var camera := _root.get_camera_3d()
	if camera == null or _root.disable_3d or not (runs_particles or _census.notifiers):
		return
	if runs_particles:
		for emitter in _census.emitters:
			var mask := emitter.layers | ScLayers.WATCHED
			RenderingServer.instance_set_layer_mask(emitter.get_instance(), mask)
	# The game may have set any of these masks since the last frame, and nothing would say so.
	for notifier in _census.notifiers:
		var mask := ScLayers.WATCHED if notifier.layers & camera.cull_mask else 0
		if not _is_window_held:
			mask |= notifier.layers & ~ScLayers.RESERVED
		RenderingServer.instance_set_layer_mask(notifier.get_instance(), mask)
	_fit_lookout(picture_size(_root).aspect())
	_lookout.order(ScLens.of_node(camera, _lookout_size), ScLayers.WATCHED)


func switch_on() -> void:
	hold_window(false)
	if _is_off:
		_is_off = false
		RenderingServer.viewport_set_disable_3d(_root.get_viewport_rid(), _root.disable_3d)
		for notifier in _census.notifiers:
			RenderingServer.instance_set_layer_mask(notifier.get_instance(), notifier.layers)


## While it is held, the window keeps its last picture, HUD and all, and no camera but the game's
## own is noticed by notifiers.
func hold_window(is_held: bool) -> void:
	if is_held != _is_window_held:
		_is_window_held = is_held
		var mode := RenderingServer.VIEWPORT_UPDATE_WHEN_VISIBLE
		if is_held:
			mode = RenderingServer.VIEWPORT_UPDATE_DISABLED
		RenderingServer.viewport_set_update_mode(_root.get_viewport_rid(), mode)


## The frustum's shape comes from the view's size, so finds the small size nearest to `aspect`.
func _fit_lookout(aspect: float) -> void:
	if aspect == _lookout_aspect:
		return
	_lookout_aspect = aspect
	for height in range(2, _LOOKOUT_SIDE):
		var size := Vector2i(maxi(2, roundi(height * aspect)), height)
		if absf(size.aspect() - aspect) < absf(_lookout_size.aspect() - aspect):
			_lookout_size = size
